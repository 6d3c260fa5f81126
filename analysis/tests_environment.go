package analysis

import (
	"context"

	"github.com/preadmit/preadmit/analysis/internal/check"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// testWorld is the workspace as a test sees it.
type testWorld struct {
	*workspace.View
	version int
}

func (w testWorld) Helm(ctx context.Context, dir, values, namespace string) (*source.File, error) {
	return w.View.Helm(ctx, dir, values, namespace, w.version)
}

func (s *Snapshot) testEnvironment(view *workspace.View, namespace string) suite.Environment {
	world := testWorld{view, s.minorVersion(view.Config())}
	environment := suite.Environment{World: world, Formats: testFormats(), Namespace: namespace}
	if world.version < workspace.NewestVersion {
		environment.Refusal = func(ctx context.Context, object *source.Node) *Diagnostic { return tooNew(ctx, object, world.version) }
	}
	return environment
}

// tooNew finds what a cluster of an older version would refuse in a policy or CRD. The evaluator knows only the newest.
func tooNew(ctx context.Context, object *source.Node, version int) *Diagnostic {
	doc := object.Doc
	if object != doc.Root {
		doc = source.Embedded(object)
	}
	for _, d := range check.Document(ctx, doc, emptyWorld{}, check.Options{KubernetesVersion: version}).Diagnostics {
		if d.Code == diag.NeedsVersion && d.Severity == Error {
			return &d
		}
	}
	return nil
}

// emptyWorld keeps a check from the workspace, since a test sees only the files that it names.
type emptyWorld struct{}

func (emptyWorld) Find(*File, string, string) []*source.Document                   { return nil }
func (emptyWorld) FindMentioning(*File, string, string, string) []*source.Document { return nil }
func (emptyWorld) Names(doc *source.Document) []string                             { return []string{doc.Name} }
