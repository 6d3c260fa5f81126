package scaffold

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// anchors are the objects that a test file has named so far.
type anchors struct {
	named []namedObject
	taken map[string]bool
}

type namedObject struct {
	name  string
	value map[string]any
}

// anchorsIn lists those of a test document, and keeps clear of all their names.
func anchorsIn(doc *source.Document) *anchors {
	a := &anchors{taken: map[string]bool{}}
	doc.Root.Walk(func(n *source.Node) bool {
		if _, aliased := n.Alias(); aliased {
			return false
		}
		if span, ok := n.Anchor(); ok {
			name := strings.TrimPrefix(doc.File.Text[span.Start:span.End], "&")
			a.named = slices.DeleteFunc(a.named, func(earlier namedObject) bool { return earlier.name == name })
			if a.taken[name] = true; n.Get("apiVersion") != nil && n.Span.Start < doc.Root.Get("cases").Span.End {
				a.named = append(a.named, namedObject{name, n.Value().(map[string]any)})
			}
		}
		return true
	})
	return a
}

// refer gives an alias of an object. The first time it gives the spelling, with an anchor.
func (a *anchors) refer(object map[string]any, stem string, spelling any) any {
	for _, known := range a.named {
		if objectdiff.Equal(known.value, object) {
			return source.Alias(known.name)
		}
	}
	name := stem
	for n := 2; a.taken[name]; n++ {
		name = fmt.Sprint(stem, "-", n)
	}
	a.taken[name], a.named = true, append(a.named, namedObject{name, object})
	return source.Anchored{Name: name, Value: spelling}
}

// derive spells an object as a patch of its base, if that is of the same kind.
func (a *anchors) derive(object, base map[string]any) any {
	kind, _ := base["kind"].(string)
	if kind != object["kind"] {
		return source.InOrder(object, nil)
	}
	return derived(a.refer(base, strings.ToLower(kind), source.InOrder(base, nil)), base, object)
}

func derived(from any, base, object map[string]any) any {
	if objectdiff.Equal(base, object) {
		return from
	}
	return source.Ordered{{Key: "from", Value: from}, {Key: "patch", Value: patchBetween(base, object)}}
}

// patchBetween gives a merge patch, unless that would repeat so much of a list that a JSON patch reads better.
func patchBetween(base, object map[string]any) any {
	var merge map[string]any
	before, _ := json.Marshal(base) // The evaluator has encoded both.
	after, _ := json.Marshal(object)
	text, _ := jsonpatch.CreateMergePatch(before, after)
	_ = kubejson.Unmarshal(text, &merge)

	var plain, ordered []any
	for _, change := range objectdiff.Diff(base, object) {
		verb := map[objectdiff.Kind]string{objectdiff.Added: "add", objectdiff.Modified: "replace",
			objectdiff.Removed: "remove"}[change.Kind]
		operation := map[string]any{"op": verb, "path": change.Path.Pointer().String()}
		if change.Kind != objectdiff.Removed {
			operation["value"] = change.New
		}
		plain, ordered = append(plain, operation), append(ordered, source.InOrder(operation, nil))
	}
	patched, err := objectdiff.JSONPatch(base, plain)
	if err == nil && objectdiff.Equal(patched, object) && 3*size(ordered) < 2*size(merge) {
		return ordered
	}
	return source.InOrder(merge, nil)
}

func size(value any) int { return len(source.Format(value)) }
