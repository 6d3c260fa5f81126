package query

import (
	"strings"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/preadmit/preadmit/analysis/internal/marker"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

var argumentValues = map[string][]string{
	"optionalOldSelf": {"true", "false"},
	"reason": {
		string(apiextensions.FieldValueInvalid), string(apiextensions.FieldValueForbidden),
		string(apiextensions.FieldValueRequired), string(apiextensions.FieldValueDuplicate),
	},
}

// completeArgument offers the names of a Go marker's arguments, and the values of those that have only a few.
func (q *Query) completeArgument(offset int) (items []Completion) {
	argument := marker.ArgumentAt(q.File, offset)
	if argument == nil {
		return nil
	}
	item := func(word string, kind Kind) Completion {
		return Completion{Label: word, Kind: kind, Filter: word, Edit: source.Edit{Span: argument.Word, Text: word}}
	}
	if argument.Of != "" {
		for _, value := range argumentValues[argument.Of] {
			items = append(items, item(value, Value))
		}
		return items
	}
	for _, name := range argument.Unused {
		offered := item(name, Field)
		if !strings.HasPrefix(q.File.Text[argument.Word.End:], "=") {
			offered.Edit.Text += "="
			if argumentValues[name] == nil {
				offered.Snippet = name + `="$0"`
			}
		}
		items = append(items, offered)
	}
	return items
}
