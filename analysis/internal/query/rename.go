package query

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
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
		return nil, fmt.Errorf("line %d is not YAML: fix it first", d.File.Position(doc.Err.Location.Span.Start).Line)
	}
	for _, e := range v.scope {
		if err := d.hiddenUse(v, e); err != nil {
			return nil, err
		}
	}
	if uses := d.unreadUses(v, v.name); len(uses) > 0 {
		return nil, fmt.Errorf("%s may use `%s`, %s: rename it by hand", d.placeOf(uses[0].at), v.name, uses[0].where)
	}
	return v, d.sharedName(v)
}

// hiddenUse says how an expression may read a variable where no mention shows it, or gives nil.
func (d *draft) hiddenUse(v *variable, e *expression) error {
	if (e.Root == nil || len(e.repaired.edits) > 0) && e.hasStrayWord(v.name) {
		return fmt.Errorf("the expression on line %d may read `%s`, and does not parse: fix it first", d.lineOf(e.Node), v.name)
	}
	if v.isLoop() {
		return nil
	}
	for n := range e.Root.All() {
		if !n.IsRoot("variables") {
			continue
		}
		read := n.Parent
		if read != nil && read.Kind == policy.Call {
			read = read.Parent // dyn(variables)
		}
		line := d.File.Position(e.span(n.Span).Start).Line
		if name, _, ok := variableReadBy(cmp.Or(read, n)); !ok {
			return fmt.Errorf("line %d uses `variables` as a whole, and so may read `%s`: rename it by hand", line, v.name)
		} else if source.IsPlaceholder(name) {
			return fmt.Errorf("a template decides which variable line %d reads: rename `%s` by hand", line, v.name)
		}
	}
	return nil
}

// hasStrayWord reports whether the text has a word that is no name in the tree. A quote that was closed for the user can hide one.
func (e *expression) hasStrayWord(word string) bool {
	stray := len(regexp.MustCompile(`\b`+regexp.QuoteMeta(word)+`\b`).FindAllString(e.Text, -1))
	for n := range e.Root.All() {
		if n.Name == word {
			stray--
		}
	}
	return stray > 0
}

// sharedName refuses a name whose text a YAML alias also makes something else, such as the name of the policy.
func (d *draft) sharedName(v *variable) (err error) {
	isName := func(node *source.Node) bool {
		return node != nil && node.Kind == source.Scalar &&
			slices.ContainsFunc(v.declared, func(name *source.Node) bool { return name.Span == node.Span })
	}
	for _, doc := range slices.Concat(d.file.Documents(), d.file.Alternatives()) {
		doc.Root.Walk(func(node *source.Node) bool {
			declares := node.Name == "name" && node.Parent.Parent != nil && node.Parent.Parent.Name == "variables"
			if err == nil && (isName(node.Key) || isName(node) && !declares) {
				err = fmt.Errorf("a YAML alias makes this name `%s` too, which would change with it: remove the alias first", node.Path())
			}
			return err == nil
		})
	}
	return err
}

// placeOf gives a line, and its file if that is another.
func (d *draft) placeOf(at source.Location) string {
	line := fmt.Sprint("line ", at.File.Position(at.Span.Start).Line)
	if at.File == d.File {
		return line
	}
	path, err := filepath.Rel(filepath.Dir(d.File.Path), at.File.Path)
	if err != nil {
		path = at.File.Path
	}
	return line + " of " + filepath.ToSlash(path)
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
	if uses := d.unreadUses(v, name); len(uses) > 0 {
		return nil, fmt.Errorf("%s may have a `%s` already, %s", d.placeOf(uses[0].at), name, uses[0].where)
	}
	var edits []source.Edit
	for _, declared := range v.declared {
		edits = append(edits, declared.SetText(name)...)
	}
	changes := map[*source.Node][]source.Edit{}
	for _, m := range v.mentions {
		changes[m.expr.Node] = append(changes[m.expr.Node], source.Edit{Span: m.expr.repaired.back(m.name), Text: name})
	}
	for scalar, inText := range changes {
		edits = append(edits, scalar.ReplaceAll(inText)...)
	}
	for i := range edits {
		edits[i].Span = d.back(edits[i].Span)
	}
	slices.SortFunc(edits, func(a, b source.Edit) int { return a.Span.Start - b.Span.Start })
	return slices.Compact(edits), nil
}

// conflict says why a variable cannot take a name, or gives nil.
func (d *draft) conflict(v *variable, name string) error {
	if !v.isLoop() {
		for _, e := range v.scope {
			if e.Is(policy.Variable) && e.Name == name {
				return fmt.Errorf("line %d declares a variable `%s` already", d.lineOf(nameOf(e.Site)), name)
			} else if slices.ContainsFunc(e.Host.Presets, func(preset *policy.Input) bool { return preset.Name == name }) {
				return fmt.Errorf("%s defines a variable `%s` itself", e.Host.Runner, name)
			}
		}
		return nil
	}
	for _, loop := range v.loops {
		if err := loopConflict(loop.node, name); err != nil {
			return err
		}
	}
	return nil
}

// loopConflict says why the variable that a node declares cannot take a name, or gives nil.
func loopConflict(loop *policy.Node, name string) error {
	for n := range loop.Parent.All() {
		scope := n.Scope()
		own := slices.Index(scope, loop)
		if own < 0 {
			continue
		}
		other := slices.IndexFunc(scope, func(declared *policy.Node) bool { return declared.Name == name })
		isInner := other >= 0 && other < own
		prefix, _, isQualified := strings.Cut(n.Name, ".")
		switch {
		case other >= 0 && scope[other].Parent == loop.Parent:
			return fmt.Errorf("this loop has a variable `%s` already", name)
		case isInner && n.Declaration() == loop:
			return fmt.Errorf("a loop inside this one has a variable `%s`, which would hide it", name)
		case !isInner && prefix == name && (n.Kind == policy.Ident || n.Kind == policy.Call && isQualified):
			return fmt.Errorf("the loop uses another `%s`, which this one would hide", name)
		}
	}
	return nil
}
