package manifest

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/eval"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/pattern"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Head is the place that stands for a whole document: its name if it has one.
func Head(doc *source.Document) source.Location {
	if doc.Root == nil {
		return source.Location{File: doc.File, Span: doc.File.LineAround(doc.Err.Location.Span.Start)}
	}
	return cmp.Or(doc.NameNode(), doc.Root.At("metadata", "generateName"), doc.Root.Get("kind"), doc.Root).Head()
}

// mark gives the text to underline for a node of the manifest.
func (j *judge) mark(node *source.Node) source.Location {
	// What an alias repeats is written elsewhere, and may be right there.
	for outer := node; outer != nil; outer = outer.Parent {
		if _, isAlias := outer.Alias(); isAlias {
			node = outer
		}
	}
	if node == j.doc.Root {
		return Head(j.doc)
	}
	return node.Head()
}

// A place is a field of the object that the rules saw.
type place struct {
	path fieldpath.Path
	// node is the field in the manifest if isWritten, and else the nearest that would hold it.
	node      *source.Node
	isWritten bool
}

// holds reports whether another place is inside this one.
func (p place) holds(inner place) bool {
	return len(inner.path) > len(p.path) && p.path.Pointer().Covers(inner.path)
}

// seen is the object as the rules saw it, as far as the order of its lists goes.
func (j *judge) seen() map[string]any { return eval.Mutated(j.step) }

func (j *judge) place(path fieldpath.Path) place {
	node := j.doc.Root
	if len(path) == 2 && path[0] == "data" && node.At("stringData", path[1]) != nil { // The server moves a Secret's values.
		return place{path, node.At("stringData", path[1]), true}
	}
	for i, step := range path {
		next := node.At(step)
		if _, isIndex := step.(int); isIndex && len(j.step.Result.Mutations) > 0 {
			next = j.writtenItem(node, path[:i+1])
		}
		if next == nil {
			return place{path: path, node: node}
		}
		node = next
	}
	return place{path, node, true}
}

// writtenItem finds an item in a list that a mutation may have added to, or gives nil for one that was added.
func (j *judge) writtenItem(list *source.Node, path fieldpath.Path) *source.Node {
	item, _ := path.Pointer().Lookup(j.seen())
	fields, _ := item.(map[string]any)
	name, isNamed := fields["name"].(string)
	isIt := func(written *source.Node) bool {
		return isNamed && written.Get("name").Str() == name || !differ(written.Value(), item)
	}
	inPlace := list.At(path[len(path)-1])
	if inPlace != nil && isIt(inPlace) {
		return inPlace
	} else if i := slices.IndexFunc(list.Items(), isIt); i >= 0 {
		return list.Items()[i]
	}
	if all, _ := path[:len(path)-1].Pointer().Lookup(j.seen()); all != nil && reflect.ValueOf(all).Len() == len(list.Items()) {
		return inPlace
	}
	return nil
}

func differ(a, b any) bool { return !reflect.DeepEqual(a, b) }

// places finds the fields that a rule read. First come the values that are written, then the absent ones, and last what
// holds those or only tells kinds apart.
func (j *judge) places(paths []fieldpath.Path) []place {
	places := make([]place, len(paths))
	for i, path := range paths {
		places[i] = j.place(path)
	}
	rank := func(p place) int {
		switch {
		case len(p.path) == 0 || p.path[0] == "kind" || p.path[0] == "apiVersion":
			return 3
		case p.isWritten && slices.ContainsFunc(places, p.holds):
			return 2 // It is a guard for a field inside it.
		case !p.isWritten:
			return 1
		}
		return 0
	}
	var ranked [4][]place
	for _, p := range places {
		ranked[rank(p)] = append(ranked[rank(p)], p)
	}
	return slices.Concat(ranked[:]...)
}

// deciding gives the node on which a finding rests: one among those read that holds a variable, or else the marked one.
func (p place) deciding(read []place) *source.Node {
	for _, other := range read {
		if other.isWritten && isUnfilled(other.node) {
			return other.node
		}
	}
	return p.node
}

// placeholder matches a Go template that is quoted, and so is YAML too, envsubst's $NAME, and an expression of Chainsaw's.
var placeholder = pattern.Lazy(`\{\{-?\s*\(?[.$].*\}\}|\$[A-Z][A-Z0-9_]+\b|^\((\$|\w+\().*\)$`)

// isUnfilled reports whether some program has yet to fill in a value.
func isUnfilled(node *source.Node) bool {
	return node.Templated() || placeholder().MatchString(node.Str())
}
