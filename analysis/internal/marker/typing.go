package marker

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/pattern"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// beforeArgument matches an XValidation up to the start of a name, or of the value of one.
var beforeArgument = pattern.Lazy(`^\s*//\s*\+kubebuilder:validation:(?:items:)?XValidation:` +
	`(?:\s*\w+=(?:"(?:\\.|[^"\\])*"|` + "`[^`]*`" + `|[\w.]+)\s*,)*\s*(?:(\w+)="?)?(\w*)$`)

// An Argument is one of an XValidation that is being typed.
type Argument struct {
	// Word is the name, or the value, around the cursor.
	Word source.Span
	// Of is the name if the word is a value. Else Unused lists the names that the marker lacks.
	Of     string
	Unused []string
}

// ArgumentAt reads a line that need not be a whole marker yet. It gives nil anywhere else.
func ArgumentAt(file *source.File, offset int) *Argument {
	line := file.LineAround(offset)
	match := beforeArgument().FindStringSubmatch(file.Text[line.Start:offset])
	if match == nil {
		return nil
	}
	word := source.Span{Start: offset - len(match[2]), End: offset + len(wordPattern().FindString(file.Text[offset:]))}
	others := file.Text[line.Start:word.Start] + file.Text[word.End:max(word.End, line.End)]
	isUsed := func(name string) bool { return strings.Contains(others, name+"=") }
	return &Argument{Word: word, Of: match[1], Unused: slices.DeleteFunc(slices.Clone(plainRule), isUsed)}
}
