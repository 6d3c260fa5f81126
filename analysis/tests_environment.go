package analysis

import (
	"context"

	"github.com/preadmit/preadmit/analysis/internal/check"
	"github.com/preadmit/preadmit/analysis/internal/generated"
	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// testWorld is the workspace as a test sees it.
type testWorld struct {
	*workspace.View
	targets release.Set
}

func (w testWorld) Helm(ctx context.Context, dir, values, namespace string) (*source.File, error) {
	return w.View.Helm(ctx, dir, values, namespace, w.targets.First())
}

func (w testWorld) Kustomize(ctx context.Context, dir string) (*source.File, error) {
	return w.View.Kustomize(ctx, dir, w.targets.First())
}

func (w testWorld) current(doc *source.Document, isRendered bool) (*source.Document, string) {
	if isRendered {
		return generated.CurrentRendered(w.View, doc)
	}
	return generated.Current(w.View, doc)
}

func (s *Snapshot) testEnvironment(view *workspace.View, namespace string) suite.Environment {
	world := testWorld{view, s.targets(view.Config())}
	refusal := func(ctx context.Context, object *source.Node) *Diagnostic {
		// The settings beside a policy hold for it in every command, wherever its tests are.
		return check.TooNew(ctx, object, world.targets|s.targets(view.ConfigOf(object.Doc.File.Path)))
	}
	return suite.Environment{
		World: world, Hosts: hosts.All, Formats: hosts.TestFormats(), Namespace: namespace, Refusal: refusal, Current: world.current,
	}
}
