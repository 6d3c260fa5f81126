package query

import (
	_ "embed"
	"fmt"
	"slices"
	"sort"
	"strings"
	"sync"
	"unicode"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/decls"
	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// The environment says which functions there are, and their types. It does not
// name their parameters, and explains few: this table does. A method starts with a dot.
//
//go:embed functions.tsv
var functionTable string

var functionDocs = sync.OnceValue(func() map[string]policy.Function {
	docs := map[string]policy.Function{}
	for line := range strings.Lines(functionTable) {
		columns := strings.Split(strings.TrimSpace(line), "\t")
		parameters := strings.FieldsFunc(columns[1], func(char rune) bool { return char == ',' })
		docs[columns[0]] = policy.Function{Parameters: parameters, Doc: columns[2]}
	}
	return docs
})

// A form is one way to call a function or a macro.
type form struct {
	name string
	// receiver is nil for what is not called as a method.
	receiver   *types.Type
	parameters []parameter
	result     string
	doc        string
	// overload is "" for a macro.
	overload string
}

type parameter struct {
	name string
	// typ is nil for a macro's, which is not a value.
	typ *types.Type
}

// formsIn lists the forms that a version of Kubernetes accepts in the expression, and whose names are wanted.
func (e *expression) formsIn(version int, wanted func(name string) bool) []form {
	return formsIn(e.Host, e.environment(version), func(name string) bool {
		return wanted(name) && (!e.Host.FollowsCluster() || release.SinceOf(name) <= version)
	})
}

// formsIn lists the forms in an environment whose names are wanted, by name.
func formsIn(host *policy.Host, env *cel.Env, wanted func(name string) bool) []form {
	var forms []form
	for name, function := range env.Functions() {
		// Operators and the helpers of macros have names that cannot be written.
		if !wanted(name) || function.IsDeclarationDisabled() || !unicode.IsLetter(rune(name[0])) || strings.Contains(name, "@") {
			continue
		}
		for _, overload := range function.OverloadDecls() {
			forms = append(forms, formOf(host, function, overload))
		}
	}
	for _, macro := range env.Macros() {
		if name := macroName(macro); wanted(name) {
			forms = append(forms, macroForms(macro)...)
		}
	}
	slices.SortStableFunc(forms, func(a, b form) int {
		if a.name != b.name {
			return strings.Compare(a.name, b.name)
		}
		return len(a.parameters) - len(b.parameters)
	})
	return forms
}

func formOf(host *policy.Host, function *decls.FunctionDecl, overload *decls.OverloadDecl) form {
	f := form{name: function.Name(), result: declaredName(overload.ResultType()), overload: overload.ID()}
	key, arguments := f.name, overload.ArgTypes()
	if overload.IsMemberFunction() {
		key, f.receiver, arguments = "."+key, arguments[0], arguments[1:]
	}
	doc, ok := host.OwnFunction(overload.ID())
	if !ok {
		doc, ok = functionDocs()[key]
	}
	if f.doc = doc.Doc; !ok {
		f.doc = prose(function.Description())
	}
	for i, typ := range arguments {
		f.parameters = append(f.parameters, parameter{typ: typ})
		if i < len(doc.Parameters) {
			f.parameters[i].name = doc.Parameters[i]
		}
	}
	return f
}

var declaredNames = strings.NewReplacer("<", "", ">", "", "net.", "", "kyverno.", "")

func declaredName(typ *types.Type) string { return declaredNames.Replace(flow.Type{CEL: typ}.String()) }

func (f form) isMacro() bool { return f.overload == "" }

// signature spells the form, as in `string.split(separator: string) → list(string)`.
func (f form) signature() Signature {
	s := Signature{Label: f.name + "(", Doc: f.doc}
	if f.receiver != nil {
		s.Label = declaredName(f.receiver) + "." + s.Label
	}
	for i, p := range f.parameters {
		if i > 0 {
			s.Label += ", "
		}
		text := p.name
		if p.typ != nil {
			text = strings.TrimPrefix(p.name+": "+declaredName(p.typ), ": ")
		}
		s.Parameters = append(s.Parameters, source.Span{Start: len(s.Label), End: len(s.Label) + len(text)})
		s.Label += text
	}
	s.Label += ") → " + f.result
	return s
}

// accepts reports whether a parameter takes any of a node's types. What is unknown may be anything.
func accepts(parameter *types.Type, info *flow.Info) bool {
	known := slices.DeleteFunc(slices.Clone(info.Types), func(typ flow.Type) bool {
		return typ.CEL.Kind() == types.DynKind || typ.CEL.Kind() == types.NullTypeKind
	})
	return len(known) == 0 || slices.ContainsFunc(known, func(typ flow.Type) bool { return flow.Accepts(parameter, typ.CEL) })
}

// formsOf lists the forms that a call may mean, and gives the index of the likeliest. The expression has been walked.
func (e *expression) formsOf(call *policy.Node) (forms []form, likeliest int) {
	forms = formsIn(e.Host, e.Env, func(name string) bool { return name == call.Name })
	forms = slices.DeleteFunc(forms, func(f form) bool { return (f.receiver == nil) != (call.Target == nil) })
	if call.Target != nil {
		fitting := slices.DeleteFunc(slices.Clone(forms), func(f form) bool { return !accepts(f.receiver, e.Info(call.Target)) })
		if len(fitting) > 0 {
			forms = fitting
		}
	}
	hasRoom := func(f form) bool { return len(f.parameters) >= len(call.Args) }
	fits := func(f form) bool {
		for i, p := range f.parameters[:min(len(f.parameters), len(call.Args))] {
			if p.typ != nil && !accepts(p.typ, e.Info(call.Args[i])) {
				return false
			}
		}
		return hasRoom(f)
	}
	if likeliest = slices.IndexFunc(forms, fits); likeliest < 0 {
		likeliest = max(slices.IndexFunc(forms, hasRoom), 0)
	}
	return forms, likeliest
}

// describeVersion tells which clusters accept a form, or gives "" where Kubernetes does not run the site.
func (e *expression) describeVersion(f form) string {
	if !e.Host.FollowsCluster() {
		return ""
	}
	const oldest = release.Oldest
	first := oldest + sort.Search(policy.Newest()+1-oldest, func(i int) bool {
		return slices.ContainsFunc(e.formsIn(oldest+i, func(name string) bool { return name == f.name }),
			func(other form) bool {
				return other.overload == f.overload && len(other.parameters) == len(f.parameters)
			})
	})
	switch {
	case first == oldest:
		return fmt.Sprintf("Since Kubernetes 1.%d or earlier.", first)
	case first > e.draft.Version:
		return fmt.Sprintf("Since Kubernetes 1.%d. **The target is 1.%d.**", first, e.draft.Version)
	}
	return fmt.Sprintf("Since Kubernetes 1.%d.", first)
}
