package query

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// reservedWords are those that CEL keeps from variables.
var reservedWords = strings.Fields(
	"as break const continue else false for function if import in let loop namespace null package return true var void while")

// PrepareRename gives the name at an offset, or tells the user why it cannot be renamed.
func (q *Query) PrepareRename(offset int) (source.Span, error) {
	d := q.draft()
	v, err := d.renamable(offset)
	if err != nil {
		return source.Span{}, err
	}
	for _, reference := range d.references(v) {
		if reference.Location.Span.Contains(offset) {
			return reference.Location.Span, nil
		}
	}
	return source.Span{}, errNoVariable // The cursor is on the quote around a name.
}

var errNoVariable = errors.New("only a policy's variable or a loop variable can be renamed")

func (d *draft) renamable(offset int) (*variable, error) {
	v := d.variable(offset)
	switch {
	case v == nil:
		return nil, errNoVariable
	case source.IsPlaceholder(v.name):
		return nil, errors.New("a template decides this variable's name")
	}
	if doc := d.File.DocumentAt(offset); doc != nil && doc.Err != nil {
		return nil, fmt.Errorf("line %d is not YAML: mend it first", d.File.Position(doc.Err.Location.Span.Start).Line)
	}
	for _, e := range v.scope {
		if e.Root == nil && strings.Contains(e.Text, v.name) {
			return nil, fmt.Errorf("the expression on line %d may read `%s`, and does not parse: mend it first", d.lineOf(e.Node), v.name)
		}
	}
	return v, nil
}

func (d *draft) lineOf(node *source.Node) int { return d.File.Position(d.back(node.Span).Start).Line }

// Rename gives the edits that rename the variable at an offset. It refuses a name that would change what any name means.
func (q *Query) Rename(offset int, name string) ([]source.Edit, error) {
	d := q.draft()
	v, err := d.renamable(offset)
	switch {
	case err != nil:
		return nil, err
	case name == v.name:
		return nil, nil
	case slices.Contains(reservedWords, name):
		return nil, fmt.Errorf("`%s` is a reserved word of CEL", name)
	case !isName(name) || name == "__result__":
		return nil, fmt.Errorf("%q cannot name a variable: use letters, digits and underscores, and start with no digit", name)
	}
	if err := d.conflict(v, name); err != nil {
		return nil, err
	}
	edits := v.declared.Replace(0, len(v.name), name)
	changes := map[*source.Node][]source.Edit{}
	for _, m := range v.mentions {
		changes[m.expr.Node] = append(changes[m.expr.Node], source.Edit{Span: m.expr.mended.back(m.node.NameSpan), Text: name})
	}
	for scalar, inText := range changes {
		edits = append(edits, scalar.ReplaceAll(inText)...)
	}
	for i := range edits {
		edits[i].Span = d.back(edits[i].Span)
	}
	slices.SortFunc(edits, func(a, b source.Edit) int { return a.Span.Start - b.Span.Start })
	return edits, nil
}

// conflict says why a variable cannot take a name, or gives nil.
func (d *draft) conflict(v *variable, name string) error {
	if v.loop == nil {
		for _, e := range v.scope {
			if e.Is(policy.Variable) && e.Name == name {
				return fmt.Errorf("line %d declares a variable `%s` already", d.lineOf(nameOf(e.Site)), name)
			} else if slices.ContainsFunc(e.Host.Presets, func(preset *policy.Input) bool { return preset.Name == name }) {
				return fmt.Errorf("%s defines a variable `%s` itself", e.Host.Runner, name)
			}
		}
		return nil
	}
	for n := range v.loop.Parent.All() {
		scope := n.Scope()
		own := slices.Index(scope, v.loop)
		if own < 0 {
			continue
		}
		other := slices.IndexFunc(scope, func(declared *policy.Node) bool { return declared.Name == name })
		isInner := other >= 0 && other < own
		prefix, _, isQualified := strings.Cut(n.Name, ".")
		switch {
		case other >= 0 && scope[other].Parent == v.loop.Parent:
			return fmt.Errorf("this loop has a variable `%s` already", name)
		case isInner && n.Declaration() == v.loop:
			return fmt.Errorf("a loop inside this one has a variable `%s`, which would hide it", name)
		case !isInner && prefix == name && (n.Kind == policy.Ident || n.Kind == policy.Call && isQualified):
			return fmt.Errorf("the loop uses another `%s`, which this one would hide", name)
		}
	}
	return nil
}
