// Package scaffold writes a starting test file for the policies and CRDs of a file.
package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// Input says what to write a test for.
type Input struct {
	Environment suite.Environment
	File        *source.File
	Output      string // where the test file will be: a file, a folder that ends in a separator, or empty for the usual place
	Workspace   *workspace.Workspace
	World       *lookup.World
	// Kustomizations lists the folders of those that build File, nearest first.
	Kustomizations func() []string
}

// draft is a test file in the making.
type draft struct {
	Input
	documents
	catalog           *schema.Catalog
	subjects          []*source.Document // those of own that get cases
	policies, cluster []any
	made              map[identity]map[string]any // the objects in cluster that are in no file
	cases             []draftCase
}

// Test returns the place and the text of a test file that passes: each case expects what happens now.
func Test(ctx context.Context, in Input) (path, text string, err error) {
	d := &draft{Input: in, subjects: in.File.Documents(), made: map[identity]map[string]any{}}
	d.setOwn(d.subjects)
	if err := d.start(ctx); err != nil {
		return "", "", err
	}
	d.catalog = schema.NewCatalog(func() []*source.Document { return d.find(kinds.CRD) })
	hasPolicy := slices.ContainsFunc(d.subjects, isPolicy)
	for _, doc := range d.subjects {
		switch {
		case ctx.Err() != nil:
			return "", "", ctx.Err()
		case doc.Err != nil:
			return "", "", doc.Err
		case isPolicy(doc):
			d.addPolicy(model.PolicyOf(doc))
		case doc.GroupKind().IsCRD() && !hasPolicy:
			d.addDefinition(doc)
		}
	}
	if len(d.cases) == 0 {
		return "", "", errors.New("there is nothing to test: the file has no CRD, and no admission policy whose rules match a resource")
	}
	if err := d.expect(ctx); err != nil {
		return "", "", err
	}
	return d.Output, d.text(), nil
}

func isPolicy(doc *source.Document) bool { return doc.GroupKind().IsPolicy() }

// stem is "replicas" for replicas.yaml.
func (d *draft) stem() string {
	return strings.TrimSuffix(filepath.Base(d.File.Path), filepath.Ext(d.File.Path))
}

// start picks the test's place, and names what is under test.
func (d *draft) start(ctx context.Context) error {
	if err := d.place(); err != nil {
		return err
	}
	chart := d.chartOfTemplate(d.File.Path)
	if chart == "" || !slices.ContainsFunc(d.own, (*source.Document).Templated) {
		found := d.Environment.Reader(nil).Named(d.File)
		if len(found.Faults) > 0 {
			return found.Faults[0]
		}
		d.policies = []any{d.relative(d.File.Path)}
		if name, inFile := d.renamedPolicy(); name != "" {
			if err := d.startKustomized(ctx, name); inFile { // else the file can still be tested without that binding
				return err
			}
		}
		return nil
	}
	rendered, err := d.Environment.World.Helm(ctx, chart, "", d.Environment.Namespace)
	if err != nil {
		return fmt.Errorf("the file is a Helm template, so its chart must be rendered: %w", err)
	}
	d.setOwn(rendered.Documents())
	d.subjects, d.policies = d.own, []any{map[string]any{"chart": d.relative(chart)}}
	if !slices.ContainsFunc(d.own, func(doc *source.Document) bool { return doc.GroupKind().IsTestable() }) {
		return errors.New(
			"with its default values the chart renders no policy: write a test whose `policies` has {chart: PATH, values: FILE}")
	}
	return nil
}

func (d *draft) relative(path string) string {
	if relative, err := filepath.Rel(filepath.Dir(d.Output), path); err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}

// include adds a document to a list of entries: by its file, unless that would bring in other policies or bindings.
func (d *draft) include(entries *[]any, doc *source.Document) {
	if doc == nil || d.isOwn[doc] {
		return
	}
	var entry any = d.relative(doc.File.Path)
	if slices.ContainsFunc(doc.File.Documents(), func(other *source.Document) bool {
		return other != doc && (other.Group() == kinds.AdmissionGroup || other.Kind == "" || other.Partial || other.Err != nil)
	}) {
		entry = doc.Value()
	}
	add(entries, entry)
}

func add(entries *[]any, entry any) {
	if !slices.ContainsFunc(*entries, func(other any) bool { return objectdiff.Equal(entry, other) }) {
		*entries = append(*entries, entry)
	}
}

// addMade puts an object of our own making in the cluster, which can hold only one of a name. Where several policies
// need the same one, it gets what each needs.
func (d *draft) addMade(object map[string]any) {
	id := identityOf(object)
	switch {
	case d.ownIdentities[id]:
	case d.made[id] != nil:
		complete(d.made[id], object)
	default:
		d.made[id], d.cluster = object, append(d.cluster, object)
	}
}

// complete gives a map the fields of another that it lacks, at any depth.
func complete(object, from map[string]any) {
	for key, value := range from {
		fields, _ := value.(map[string]any)
		if existing, ok := object[key].(map[string]any); ok {
			complete(existing, fields)
		} else if object[key] == nil {
			object[key] = value
		}
	}
}

func (d *draft) addPolicy(p *model.Policy) {
	var binding *model.Binding
	var narrower model.Match
	if found := d.bindingsOf(p.Doc, p.Doc.Name); len(found) > 0 {
		binding, narrower = found[0], found[0].Match()
		d.include(&d.policies, binding.Doc)
	}
	namespaceSelectors := []*source.Node{p.Match().NamespaceSelector(), narrower.NamespaceSelector()}
	params, namespace := d.params(p, binding, d.namespace(namespaceSelectors...))
	for _, r := range requests(d.catalog, p, narrower.Rules()) {
		d.include(&d.cluster, r.Source)
		selectors := []*source.Node{p.Match().ObjectSelector(), narrower.ObjectSelector()}
		if r.Group == "" && r.Name == "namespaces" {
			selectors = append(selectors, namespaceSelectors...)
		}
		c := r.draft(d.catalog, namespace, selectors...)
		if params != nil {
			c.fields["params"] = params
		}
		d.addCase(c, p.Doc.Name)
	}
}

func (d *draft) addDefinition(doc *source.Document) {
	for _, resource := range d.catalog.Resources(doc.Root.At("spec", "group").Str()) {
		if resource.Source == doc && resource.Subresource == "" {
			d.addCase(request{Resource: resource, operation: "CREATE"}.draft(d.catalog, ""), resource.Version)
		}
	}
}

// addCase adds a case unless it is there already. If another has its name, the qualifier sets it apart.
func (d *draft) addCase(c draftCase, qualifier string) {
	if slices.ContainsFunc(d.cases, func(other draftCase) bool { return objectdiff.Equal(c.fields, other.fields) }) {
		return
	}
	base := c.name
	for n := 1; slices.ContainsFunc(d.cases, func(other draftCase) bool { return other.name == c.name }); n++ {
		c.name = strings.TrimSuffix(fmt.Sprintf("%s for %s %d", base, qualifier, n), " 1")
	}
	d.cases = append(d.cases, c)
}

// namespace adds a Namespace that the selectors match, and returns its name, or "" if any will do.
func (d *draft) namespace(selectors ...*source.Node) string {
	object := map[string]any{"apiVersion": "v1", "kind": "Namespace"}
	label(object, selectors...)
	if object["metadata"] == nil {
		return ""
	}
	name, _ := child(metadata(object), "labels")["kubernetes.io/metadata.name"].(string)
	if name == "" {
		name = exampleName
		if len(d.cases) > 0 {
			name = fmt.Sprintf("%s-%d", exampleName, len(d.cases))
		}
	}
	metadata(object)["name"] = name
	d.addMade(object)
	return name
}

// params puts the param object that a binding names in the cluster. With no binding it returns one, for the cases.
// It also returns the namespace for the requests: the given one, or if any will do, the one that has the param.
func (d *draft) params(p *model.Policy, binding *model.Binding, namespace string) (map[string]any, string) {
	kind, takesParams := p.ParamKind()
	if !takesParams || binding != nil && binding.ParamRef().IsNull() {
		return nil, namespace
	}
	resource := d.catalog.ResourceOf(kind)
	if resource != nil {
		d.include(&d.cluster, resource.Source)
	}
	object := paramObject(d.catalog, kind, p.Doc)
	if binding == nil {
		return object, namespace
	}
	ref := binding.ParamRef()
	name, in := ref.Get("name").Str(), ref.Get("namespace").Str()
	for _, existing := range d.find(kinds.Kind(kind.GroupKind())) {
		// A namespaced param that the binding does not place is looked for beside the request.
		beside := in == "" && (existing.Namespace != "" || resource != nil && resource.Namespaced)
		wanted := in
		if beside {
			wanted = namespace
		}
		if name == "" || existing.Name != name || wanted != "" && existing.Namespace != wanted {
			continue
		}
		if d.include(&d.cluster, existing); beside {
			return nil, existing.Namespace
		}
		return nil, namespace
	}
	metadata(object)["name"] = cmp.Or(name, exampleName)
	if resource != nil && resource.Namespaced {
		in = cmp.Or(in, namespace)
	}
	if in != "" {
		metadata(object)["namespace"] = in
	}
	label(object, ref.Get("selector"))
	d.addMade(object)
	return nil, namespace
}
