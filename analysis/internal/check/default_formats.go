package check

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/analysis/internal/release"
)

// formatsOfDefaults are the differences in the formats that a CRD's defaults are held to.
var formatsOfDefaults = []release.Difference{release.NameFormatsInDefaults, release.NumberFormats}

// A versionedError is one of the server's errors, with the versions that have one on its field.
type versionedError struct {
	*field.Error
	versions release.Set
	causes   []release.Difference
}

// byVersion validates a document. If a default is refused, it does so again without the formats that older versions pass over.
func byVersion(document map[string]any, validate func(map[string]any) field.ErrorList) (all []versionedError) {
	linked := validate(document)
	if !slices.ContainsFunc(linked, func(err *field.Error) bool { return strings.Contains(err.Field, ".default") }) {
		for _, err := range linked {
			all = append(all, versionedError{Error: err, versions: release.All})
		}
		return all
	}
	refusing := map[string]release.Set{}
	for behavior, versions := range release.All.Behaviors(formatsOfDefaults) {
		errs := linked
		if behavior != 0 {
			errs = slices.DeleteFunc(validate(withoutFormats(document, behavior).(map[string]any)), func(err *field.Error) bool {
				d, differs := release.OfSchemaError(err.Detail)
				return differs && behavior.Before(d)
			})
		}
		for _, err := range errs {
			if refusing[err.Field]&^versions == 0 {
				all = append(all, versionedError{Error: err})
			}
			refusing[err.Field] |= versions
		}
	}
	for i, err := range all {
		all[i].versions = refusing[err.Field]
		for _, d := range formatsOfDefaults {
			if all[i].versions == d.Newer() {
				all[i].causes = append(all[i].causes, d)
			}
		}
	}
	return all
}

// withoutFormats copies a value, less the formats that a behavior does not enforce.
func withoutFormats(value any, behavior release.Behavior) any {
	switch value := value.(type) {
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = withoutFormats(item, behavior)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(value))
		_, isSchema := value["type"].(string)
		for key, item := range value {
			format, _ := item.(string)
			isPassedOver := func(d release.Difference) bool { return behavior.Before(d) && d.HasFormat(format) }
			if isSchema && (key == "default" || key == "enum") {
				fields[key] = item
			} else if !isSchema || key != "format" || !slices.ContainsFunc(formatsOfDefaults, isPassedOver) {
				fields[key] = withoutFormats(item, behavior)
			}
		}
		return fields
	}
	return value
}
