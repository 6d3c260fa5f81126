package query

import (
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// A macroRow describes a macro, of which the environment knows only the name and the number of arguments.
type macroRow struct {
	// receivers and parameters are lists of words.
	name, receivers, parameters, result, doc string
}

const (
	overItems = " Over a map, `x` is each key."
	overPairs = " `i` is the index or the key, and `x` the value."
)

var macroTable = []macroRow{
	{"has", "", "parent.field", "bool", "Whether a field is set, or a map has a key. It fails if the parent is absent."},
	{"all", "list map", "x condition", "bool", "Whether the condition holds for every item. It is true if there is none." + overItems},
	{"all", "list map", "i x condition", "bool", "Whether the condition holds for every item. It is true if there is none." + overPairs},
	{"exists", "list map", "x condition", "bool", "Whether the condition holds for at least one item." + overItems},
	{"exists", "list map", "i x condition", "bool", "Whether the condition holds for at least one item." + overPairs},
	{"exists_one", "list map", "x condition", "bool", "Whether the condition holds for exactly one item." + overItems},
	{"exists_one", "list map", "i x condition", "bool", "Whether the condition holds for exactly one item." + overPairs},
	{"existsOne", "list map", "i x condition", "bool", "Whether the condition holds for exactly one item." + overPairs},
	{"filter", "list map", "x condition", "list", "The items for which the condition holds." + overItems},
	{"map", "list map", "x result", "list", "The result for each item." + overItems},
	{"map", "list map", "x condition result", "list", "The result for each item for which the condition holds." + overItems},
	{"sortBy", "list", "x key", "list", "The items in the ascending order of their keys."},
	{"transformList", "list map", "i x result", "list", "The result for each item." + overPairs},
	{"transformList", "list map", "i x condition result", "list", "The result for each item for which the condition holds." + overPairs},
	{"transformMap", "list map", "i x result", "map", "A map from each `i` to its result." + overPairs},
	{
		"transformMap", "list map", "i x condition result", "map",
		"A map from each `i` for which the condition holds to its result." + overPairs,
	},
	{"transformMapEntry", "list map", "i x entry", "map", "The entries, each a map, joined into one. A repeated key fails." + overPairs},
	{
		"transformMapEntry", "list map", "i x condition entry", "map",
		"The entries for which the condition holds, joined into one map." + overPairs,
	},
	{"cel.bind", "", "name value result", "dyn", "The result, in which the name stands for the value. That is computed at most once."},
	{"orValue", "optional", "default", "dyn", "Its value, or else the default, which is always evaluated. Any other value stays."},
	{"math.least", "", "numbers", "dyn", "The least of some numbers, or of a list of them."},
	{"math.greatest", "", "numbers", "dyn", "The greatest of some numbers, or of a list of them."},
	{"proto.hasExt", "", "message extension", "bool", "Whether an extension field of a protocol buffer is set."},
	{"proto.getExt", "", "message extension", "dyn", "An extension field of a protocol buffer."},
	{"optMap", "optional", "x result", "optional", "An optional of the result for the value, or an empty one."},
	{"optFlatMap", "optional", "x result", "optional", "The result for the value, itself an optional, or an empty one."},
}

// isUnfinishedLoop reports whether a node is a call only because no macro of its name has that many arguments.
func isUnfinishedLoop(n *policy.Node) bool {
	return n.Kind == policy.Call && n.Target != nil && n.Name != "orValue" &&
		slices.ContainsFunc(macroTable, func(row macroRow) bool { return row.name == n.Name })
}

// macroName is the name as it is written. The parser takes the `cel` of cel.bind for a receiver.
func macroName(macro cel.Macro) string {
	for _, row := range macroTable {
		if _, method, _ := strings.Cut(row.name, "."); method == macro.Function() {
			return row.name
		}
	}
	return macro.Function()
}

// macroForms gives a form for each type of receiver.
func macroForms(macro cel.Macro) []form {
	key, value := types.NewTypeParamType("K"), types.NewTypeParamType("V")
	receivers := map[string]*types.Type{
		"list": types.NewListType(value), "map": types.NewMapType(key, value), "optional": types.NewOptionalType(value),
	}
	var forms []form
	for _, row := range macroTable {
		takesAny := macro.ArgCount() == 0
		if row.name != macroName(macro) || !takesAny && len(strings.Fields(row.parameters)) != macro.ArgCount() {
			continue
		}
		f := form{name: row.name, result: row.result, doc: row.doc}
		for name := range strings.FieldsSeq(row.parameters) {
			f.parameters = append(f.parameters, parameter{name: name})
		}
		for receiver := range strings.SplitSeq(row.receivers, " ") {
			f.receiver = receivers[receiver]
			forms = append(forms, f)
		}
	}
	return forms
}
