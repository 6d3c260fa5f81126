package probe

import (
	"context"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/search"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Evidence is a request that confirms a finding, in the cluster that was built for it.
type Evidence struct {
	example *search.Example
	cluster *cluster
}

// Shows reports whether a diagnostic is one of this package's, with evidence that a test can hold.
func Shows(d diag.Diagnostic) bool {
	doc, _ := source.Enclosing(d.Location)
	isOurs := d.Code == diag.LockOut || d.Code == diag.InvalidMutation ||
		d.Code == diag.ConstantCondition && strings.HasPrefix(d.Message, beforePolicies)
	return isOurs && doc != nil && !doc.Partial
}

// Server is the one that the request needs for its answer, or "" if either will do.
func (e *Evidence) Server() admission.Server {
	if e.cluster.hasPlugins {
		return admission.Full
	}
	return ""
}

// In puts the request to another cluster that has the policy, with the objects that this lacks.
// It gives nil unless the policy answers in the same way there.
func (e *Evidence) In(ctx context.Context, g *search.Generator) *search.Example {
	doc := e.cluster.Policy.Doc
	subjects := g.Subjects()
	i := slices.IndexFunc(subjects, func(s *search.Subject) bool { return s.Doc.GroupKind() == doc.GroupKind() && s.Doc.Name == doc.Name })
	if i < 0 {
		return nil
	}
	listed := g.Cluster().Listed()
	objects := e.objects(func(object admission.Object) bool {
		return slices.ContainsFunc(listed, func(other admission.Object) bool { return objectdiff.Equal(object.Value, other.Value) })
	})
	example := g.Given(ctx, subjects[i], e.example.Request, objects, e.example.Title)
	if example == nil || !isAlike(e.example.Trace.Result, example.Trace.Result) {
		return nil
	}
	return example
}

// isAlike reports whether a result has the first cause of another, or admits the request as that does.
func isAlike(want, got *admission.Result) bool {
	causes := slices.Concat(want.Refusing, want.Violations)
	if len(causes) == 0 {
		return got.Allowed
	}
	return slices.ContainsFunc(slices.Concat(got.Refusing, got.Violations), func(cause admission.Cause) bool {
		return cause.Policy == causes[0].Policy && cause.Message == causes[0].Message
	})
}

// Standalone gives the request for a test file that has only some of the workspace's documents, and the generator that ran it.
// It gives nil if it needs one of those not to exist.
func (e *Evidence) Standalone(ctx context.Context, has func(*source.Document) bool) (*search.Generator, *search.Example) {
	c := e.cluster
	isMissed := func(param *source.Document) bool {
		return has(param) && (!c.looksBesideRequest() || param.Namespace == e.example.Trace.Target.Namespace)
	}
	if c.lacksParams && slices.ContainsFunc(c.params, isMissed) {
		return nil, nil
	}
	objects := e.objects(func(object admission.Object) bool { return has(object.Origin.Doc) })
	return c.generator, c.generator.Given(ctx, c.subject, e.example.Request, objects, e.example.Title)
}

// objects lists those that the request was put among, but for the policy and those that are there already.
func (e *Evidence) objects(isThere func(admission.Object) bool) []map[string]any {
	var objects []map[string]any
	for _, object := range e.cluster.objects {
		isReplaced := slices.ContainsFunc(e.example.Cluster, func(other map[string]any) bool {
			return kinds.OfObject(other) == kinds.OfObject(object.Value) && kube.NameOf(other) == kube.NameOf(object.Value) &&
				kube.NamespaceOf(other) == kube.NamespaceOf(object.Value)
		})
		isElsewhere := kinds.OfObject(object.Value) == kinds.Namespace && kube.NameOf(object.Value) != e.example.Trace.Target.Namespace
		if !isReplaced && !isElsewhere && !isThere(object) {
			objects = append(objects, object.Value)
		}
	}
	return append(objects, e.example.Cluster...)
}
