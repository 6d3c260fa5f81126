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
	"github.com/preadmit/preadmit/analysis/internal/model"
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
