package marker

import (
	"cmp"
	"go/token"
	"strconv"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/pattern"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// gofmt turns two single quotes in a type's comment into one curly quote, so an empty string of CEL gets double ones.
var emptyString = pattern.Lazy(`(^|[\s(\[{,:=?+])''($|[^'\w])`)

func safeFromGofmt(text string) string { return emptyString().ReplaceAllString(text, `$1""$2`) }

func quote(text string) string { return strconv.Quote(safeFromGofmt(text)) }

// without gives the Escape of a string that has no escapes.
func without(characters string) func(string) (string, bool) {
	return func(text string) (string, bool) {
		safe := safeFromGofmt(text)
		if !strings.ContainsAny(safe, characters+"\r\n") {
			return safe, true
		}
		return text, !strings.ContainsAny(text, characters+"\r\n")
	}
}

var (
	raw         = source.Quoting{Quote: quote, Escape: without("`")}
	bare        = source.Quoting{Quote: quote, Escape: without(" ,;}`\"")}
	interpreted = source.Quoting{Quote: quote, Escape: func(text string) (string, bool) {
		quoted := quote(text)
		return quoted[1 : len(quoted)-1], true
	}}
	// fieldName is for a rule of which only the names are written.
	fieldName = source.Quoting{Escape: func(text string) (string, bool) { return text, token.IsIdentifier(cmp.Or(text, "_") + "_") }}
)
