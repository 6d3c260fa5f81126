package scaffold

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/marker"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/search"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

// start picks the test's place, and names what is under test.
func (d *draft) start(ctx context.Context) error {
	if err := d.place(); err != nil {
		return err
	}
	if source.IsForeign(d.File) {
		return d.startGenerated()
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

// startGenerated names the CRDs of a Go file. A test takes them with the markers as those stand when it runs.
func (d *draft) startGenerated() error {
	if err := marker.Of(d.File).Err; err != nil {
		return err
	} else if len(d.Generated) == 0 {
		return errors.New("no CRD in the workspace has a kind or a rule of this file, and a test needs one: " +
			"name the file of a kind, or generate its CRD first, as with `make manifests`")
	}
	for _, crd := range d.Generated {
		add(&d.policies, d.relative(crd.File.Path))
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
	if doc == nil || d.isOwn[doc.Written()] {
		return
	}
	doc = doc.Written()
	var entry any = d.relative(doc.File.Path)
	if slices.ContainsFunc(doc.File.Documents(), func(other *source.Document) bool {
		return other != doc && (other.Group() == kinds.AdmissionGroup || other.GroupKind().IsPolicy() || model.BindingOf(other) != nil ||
			other.Kind == "" || other.Partial || other.Err != nil)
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

// addPolicy names what a policy needs from other files: its binding, its params, what it looks up, and the CRDs of all that it reads.
func (d *draft) addPolicy(p *model.Policy) {
	var binding *model.Binding
	if found := d.bindingsOf(p.Doc, p.Doc.Name); len(found) > 0 {
		binding = found[0]
		d.include(&d.policies, binding.Doc)
	}
	if kind, takesParams := p.ParamKind(); takesParams && !p.BindingsAreParams() && (binding == nil || !binding.ParamRef().IsNull()) {
		if resource := d.catalog.ResourceOf(kind); resource != nil {
			d.include(&d.cluster, resource.Source)
		}
		if binding != nil {
			name, namespace := binding.ParamRef().Get("name").Str(), binding.ParamRef().Get("namespace").Str()
			d.include(&d.cluster, d.named(kinds.Kind(kind.GroupKind()), namespace, name))
		}
	}
	for _, resource := range search.Resources(d.catalog, p, binding) {
		d.include(&d.cluster, resource.Source)
	}
	d.addLookups(p.Doc)
}

// identity is how a test of any format starts.
func (d *draft) identity(kind string) source.Ordered {
	return source.Ordered{
		{Key: "apiVersion", Value: suite.APIVersion},
		{Key: "kind", Value: kind},
		{Key: "metadata", Value: source.Ordered{
			{Key: "name", Value: d.stem() + "-test"},
			{Key: "annotations", Value: map[string]any{"config.kubernetes.io/local-config": "true"}},
		}},
	}
}

func (d *draft) header() source.Ordered {
	header := d.identity("AdmissionTest")
	if d.Server != "" {
		header = append(header, source.Field{Key: "server", Value: string(d.Server)})
	}
	header = append(header, source.Field{Key: "policies", Value: source.InOrder(d.policies, nil)})
	if d.cluster != nil {
		header = append(header, source.Field{Key: "cluster", Value: source.InOrder(d.cluster, nil)})
	}
	return header
}
