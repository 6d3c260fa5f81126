package query

import (
	"cmp"
	"context"
	"slices"

	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Definition finds where the name at an offset is defined. A built-in field or function is defined in no file.
func (q *Query) Definition(ctx context.Context, offset int) []Link {
	d := q.draft()
	var origin source.Span
	var targets []source.Location
	if e, n := d.wordAt(offset); n != nil {
		origin, targets = e.span(n.NameSpan), e.definitions(ctx, readOf(n))
	} else if node, inKey := d.nodeAt(d.repaired.forward(offset)); node != nil && node.Kind == source.Scalar && !inKey {
		origin, targets = d.back(node.Span), d.definitions(node)
	} else if inKey {
		origin, targets = d.back(node.Key.Span), d.fieldDefinition(node)
	}
	var links []Link
	for _, target := range distinct(targets) {
		links = append(links, Link{origin, d.locate(target)})
	}
	return links
}

func (e *expression) definitions(ctx context.Context, n *policy.Node) []source.Location {
	if declaration := n.Declaration(); declaration != nil {
		span := e.repaired.back(declaration.Span)
		return []source.Location{e.Node.LocationOf(span.Start, span.End)}
	}
	if variable := e.variable(n); variable != nil {
		return []source.Location{nameOf(variable.Site).Location()}
	}
	if n.Kind == policy.Call || n.Kind == policy.Macro {
		return nil
	}
	e.walk(ctx)
	info := e.Info(n)
	var nodes []*source.Node
	for _, field := range info.Fields {
		nodes = append(nodes, field.Node())
	}
	if n.Kind == policy.Ident || n.Kind == policy.Struct || e.Preset(n) != nil {
		for _, typ := range schemasOf(info) {
			nodes = append(nodes, typ.Node)
		}
	}
	var found []source.Location
	for _, node := range slices.Concat(nodes, info.Samples) {
		if node != nil && node.Parent == nil {
			found = append(found, headOf(node.Doc))
		} else if node != nil {
			found = append(found, cmp.Or(node.Key, node).Head())
		}
	}
	return found
}

// headOf is the place that stands for a document: its name if it has one.
func headOf(doc *source.Document) source.Location {
	if doc.Root == nil {
		return source.Location{File: doc.File, Span: source.Span{Start: doc.Span.Start, End: doc.Span.Start}}
	}
	return cmp.Or(doc.NameNode(), doc.Root.Get("kind"), doc.Root).Head()
}

// definitions finds what a scalar outside expressions refers to.
func (d *draft) definitions(node *source.Node) []source.Location {
	var found []source.Location
	for _, doc := range slices.Concat(d.referredToByPolicy(node), d.referredToByTest(node)) {
		if doc != nil {
			found = append(found, headOf(doc))
		}
	}
	return found
}

func (d *draft) referredToByPolicy(node *source.Node) []*source.Document {
	object, steps := d.objectAround(node)
	if object == nil || !hosts.All.Reads(object) {
		return nil
	}
	if reference, ok := model.PolicyRefWith("name", node); ok {
		return []*source.Document{reference.Policy(d.World)}
	}
	var resources []*schema.Resource
	var bound *model.Policy
	binding := model.BindingOf(object)
	if binding != nil {
		bound = binding.Policy(d.World)
	}
	switch rule, inRule := model.RuleAround(node); {
	case bound != nil && slices.Equal(steps, binding.PolicyName().Steps()):
		return []*source.Document{bound.Doc}
	case slices.Equal(steps, []any{"spec", "paramRef", "name"}):
		if kind, ok := bound.ParamKind(); ok {
			return []*source.Document{d.World.Named(kinds.Kind(kind.GroupKind()), node.Text)}
		}
	case slices.Equal(steps, []any{"spec", "paramKind", "kind"}):
		resources = append(resources,
			d.World.Catalog.ResourceOf(kubeschema.FromAPIVersionAndKind(node.Parent.Get("apiVersion").Str(), node.Text)))
	case inRule && node.Parent.Name == "resources":
		resources = slices.DeleteFunc(slices.Clone(d.matched(rule.Node, "")),
			func(r *schema.Resource) bool { return !r.Matches(node.Text) })
	}
	var docs []*source.Document
	for _, r := range resources {
		if r != nil {
			docs = append(docs, r.Source)
		}
	}
	return docs
}

func (d *draft) referredToByTest(node *source.Node) []*source.Document {
	if d.formatOf(node.Doc) == nil {
		return nil
	}
	var docs []*source.Document
	switch from := node.Parent.Get("from"); {
	case d.isPath(node):
		// One place in each file is enough.
		return slices.CompactFunc(d.documentsAt(node, "kind", "name"), func(a, b *source.Document) bool { return a.File == b.File })
	case from != nil && (node.Name == "kind" || node.Name == "name") && d.isText(node):
		return d.documentsAt(from, "kind", "name")
	case node == node.Doc.Root.Get("kind"):
		// A test need not name the adjacent file anywhere.
		for _, subject := range d.suiteOf(node.Doc).Subjects {
			docs = append(docs, source.Embedded(subject))
		}
		return docs
	}
	return slices.DeleteFunc(d.namedBy(node), func(doc *source.Document) bool { return doc.Name != node.Text })
}
