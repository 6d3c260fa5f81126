package schema

import (
	"fmt"
	"strings"
	"sync"

	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// rootDepth is the length of spec.versions[i].schema.openAPIV3Schema.
const rootDepth = 5

// A Step leads from one schema node of a CRD to one of its properties, or else to its items or values.
type Step struct {
	From       *source.Node
	IsProperty bool
	Name       string
}

// StepsTo lists the steps from the root of a CRD's schema to one of its nodes.
func StepsTo(node *source.Node) []Step {
	var steps []Step
	path := node.Steps()
	if len(path) < rootDepth {
		return nil
	}
	from := node.Doc.Root.At(path[:rootDepth]...)
	for path = path[rootDepth:]; len(path) > 0; {
		step, length := Step{From: from}, 1
		if path[0] == "properties" && len(path) > 1 {
			step.IsProperty, step.Name, length = true, fmt.Sprint(path[1]), 2
		}
		steps, from, path = append(steps, step), from.At(path[:length]...), path[length:]
	}
	return steps
}

// PathTo names the values that a schema node of a CRD describes: ".spec.hosts[]".
func PathTo(node *source.Node) string {
	var path strings.Builder
	for _, step := range StepsTo(node) {
		if step.IsProperty {
			path.WriteString("." + step.Name)
		} else {
			path.WriteString("[]")
		}
	}
	return path.String()
}

// RuleType is the type of `self` in the rules of a schema node of a CRD. It is nil if rules cannot see that node.
// The types of one version share a tree, unless the catalog is nil.
func (c *Catalog) RuleType(node *source.Node) *Type {
	steps := node.Steps()
	if len(steps) < rootDepth || steps[1] != "versions" {
		return nil
	}
	version := node.Doc.Root.At(steps[:3]...)
	build := sync.OnceValue(func() *Type { return versionRoot(node.Doc, version.Index, &tree{rules: true}) })
	if c != nil {
		known, _ := c.ruleRoots.LoadOrStore(version, build)
		build = known.(func() *Type)
	}
	t := build()
	for _, step := range StepsTo(node) {
		if step.IsProperty {
			t = t.Property(step.Name).Type()
		} else {
			t = t.Elem()
		}
	}
	if t == nil || t.Node != node {
		return nil
	}
	return t
}

// Unescape gives the name in JSON of a field as a CRD's rule spells it.
func Unescape(name string) string {
	if unescaped, ok := apiservercel.Unescape(name); ok {
		return unescaped
	}
	return name
}
