// Package scaffold writes test cases for the policies and CRDs of a file: a new test file, or those that one lacks.
package scaffold

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/marker"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/search"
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
	// Generated has the CRDs that stand for File, if that is Go.
	Generated []*source.Document
	// Server is that of a new file. It may be empty for the default.
	Server admission.Server
}

func (in Input) documents() []*source.Document {
	if source.IsForeign(in.File) {
		return in.Generated
	}
	return in.File.Documents()
}

// draft is a test file in the making.
type draft struct {
	Input
	documents
	catalog           *schema.Catalog
	subjects          []*source.Document // those of own that get cases
	policies, cluster []any
	remarks           []string // go at the top
}

// Test returns the place and the text of a test file that passes: each case expects what happens now.
func Test(ctx context.Context, in Input, progress Progress) (path, text string, unmet []Goal, err error) {
	bench, err := openFull(ctx, in)
	if err != nil {
		return "", "", nil, err
	}
	var all Plan
	for _, subject := range bench.Subjects {
		all.add(plan(ctx, bench.Generator, subject, progress))
	}
	if err := ctx.Err(); err != nil {
		return "", "", nil, err
	} else if len(all.Examples) == 0 {
		return "", "", nil, bench.whyNone(ctx)
	}
	return bench.Path, bench.NewFile(ctx, all.Examples, ""), all.Unmet, nil
}

// openFull does without a full server where that refuses the least request before any rule has had its say.
func openFull(ctx context.Context, in Input) (*Bench, error) {
	full := in
	full.Server = admission.Full
	bench, err := Open(ctx, full)
	if err != nil {
		return nil, err
	}
	for _, subject := range bench.Subjects {
		for _, base := range bench.Baselines(ctx, subject) {
			if result := base.Trace.Result; result.Outcome == admission.Deny && result.By.Policy == "" && len(base.Trace.Invalid) > 0 {
				if bench, err = Open(ctx, in); err == nil {
					bench.draft.remarks = append(bench.draft.remarks,
						"No request was found that gets past `server: full`, which says: "+result.Message)
				}
				return bench, err
			}
		}
	}
	return bench, nil
}

// A Bench is the cluster that a new test file would have, and a generator for it.
type Bench struct {
	*search.Generator
	// Subjects are the policies and CRDs of the file, in its order.
	Subjects []*search.Subject
	// Path is where the test file goes.
	Path string

	draft *draft
}

// Open works out what a test of a file must name, and builds that cluster.
func Open(ctx context.Context, in Input) (*Bench, error) {
	d := &draft{Input: in, subjects: in.documents()}
	d.setOwn(d.subjects)
	if err := d.start(ctx); err != nil {
		return nil, err
	}
	d.catalog = schema.NewCatalog(func() []*source.Document { return d.find(kinds.CRD) })
	for _, doc := range d.subjects {
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case doc.Err != nil:
			return nil, doc.Err
		case isPolicy(doc):
			d.addPolicy(model.PolicyOf(doc))
		}
	}
	if err := suite.CheckRunnable(d.subjects); err != nil {
		return nil, fmt.Errorf("there is nothing to test: %w", err)
	} else if !slices.ContainsFunc(d.subjects, func(doc *source.Document) bool { return doc.GroupKind().IsTestable() }) {
		return nil, errNothingToTest
	}
	text := source.Format(append(d.header(), source.Field{Key: "cases", Value: []any{map[string]any{"name": "any"}}}))
	generator, err := generatorFor(ctx, d.Environment.Load(source.NewFile(d.Output, text))[0], nil)
	if err != nil {
		return nil, fmt.Errorf("no test of this file could run: %w", err)
	}
	return &Bench{generator, subjectsAmong(generator, d.subjects), d.Output, d}, nil
}

var errNothingToTest = errors.New("there is nothing to test: the file has no CRD, and no admission policy whose rules match a resource")

func (b *Bench) whyNone(ctx context.Context) error {
	for _, subject := range b.Subjects {
		if err := b.Refusal(ctx, subject); err != nil {
			return fmt.Errorf("no test of this file could run: %w", err)
		}
	}
	return errNothingToTest
}

func generatorFor(ctx context.Context, loaded *suite.Suite, known []search.Known) (*search.Generator, error) {
	if len(loaded.Problems) > 0 && !loaded.LacksOnlyCases {
		return nil, loaded.Problems[0].AsError()
	}
	cluster, namespace, err := loaded.Open(ctx)
	if err != nil {
		return nil, err
	}
	return search.New(cluster, namespace, known...), nil
}

// subjectsAmong picks those with the kind and name of some documents. A CRD with no rules is only a schema for the policies beside it.
func subjectsAmong(g *search.Generator, docs []*source.Document) (subjects []*search.Subject) {
	byName := map[[2]string]*search.Subject{}
	for _, subject := range g.Subjects() {
		byName[[2]string{subject.Doc.Written().Kind, subject.Doc.Name}] = subject
	}
	hasPolicy := slices.ContainsFunc(docs, isPolicy)
	for _, doc := range docs {
		key := [2]string{doc.Kind, doc.Name}
		if subject := byName[key]; subject != nil && (isPolicy(doc) || !hasPolicy || len(subject.Expressions) > 0) {
			subjects = append(subjects, subject)
		}
		delete(byName, key)
	}
	return subjects
}

func isPolicy(doc *source.Document) bool { return doc.GroupKind().IsRunnablePolicy() }

// stem is "replicas" for replicas.yaml.
func (d *draft) stem() string {
	return strings.TrimSuffix(filepath.Base(d.File.Path), filepath.Ext(d.File.Path))
}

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
