package release

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/pattern"
)

// HasFormat reports whether the older releases do not enforce a format of a schema. The server ignores dashes in its name.
func (d Difference) HasFormat(format string) bool {
	bare := strings.NewReplacer("-", "").Replace
	return slices.ContainsFunc(table[d].Formats, func(listed string) bool { return bare(listed) == bare(format) })
}

var (
	textComplaint = pattern.Lazy(`in body must be of type ([\w-]+): "`)
	// A maximum beyond int64, or a fraction as multipleOf, fails on the older releases too.
	numberComplaint = pattern.Lazy(`(Checked|boundary) value must be of type \w+ with format (int32|float) in |Minimum boundary value must`)
)

// OfSchemaError finds the difference by which older releases accept what the linked one refuses in a custom resource.
func OfSchemaError(message string) (Difference, bool) {
	if match := textComplaint().FindStringSubmatch(message); match != nil {
		return NameFormats, NameFormats.HasFormat(match[1])
	}
	return NumberFormats, numberComplaint().MatchString(message)
}
