package search

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/coverage"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// An Example is a request that the evaluator has run.
type Example struct {
	Request admission.Request
	// Cluster has the objects that it needs, and that the generator's cluster lacks or has otherwise.
	Cluster []map[string]any
	Trace   *admission.Trace
	// Base is the baseline that it was made from. That of a baseline is itself.
	Base *Example
	// Title says what it shows, where its edits cannot. It is usually empty.
	Title string

	*draft
	runs    []admission.Evaluation
	rule    term // by which it meets its aim; none for a baseline
	counted coverage.Hits
}

// example gives nil if no client could send the request.
func (g *Generator) example(ctx context.Context, d *draft) *Example {
	trace := g.examine(ctx, d)
	if trace == nil {
		return nil
	}
	return &Example{Request: d.request(), Cluster: d.extraObjects(), Trace: trace, Base: d.baseline, draft: d, runs: trace.Evaluations()}
}

func (e *Example) hits() coverage.Hits {
	if !e.counted.Recorded() {
		e.counted = coverage.Of(e.Trace, coverage.Checks{Violations: true}, nil)
	}
	return e.counted
}

// Instead runs another request in the same cluster. It gives nil if that is not valid.
func (e *Example) Instead(ctx context.Context, request admission.Request, title string) *Example {
	trace, err := examineIn(ctx, e.World(), request)
	if err != nil || len(trace.Invalid) > 0 {
		return nil
	}
	return &Example{
		Request: request, Cluster: e.Cluster, Trace: trace, Base: e.Base, Title: title, draft: e.draft, runs: trace.Evaluations(),
	}
}

// World gives the cluster that the request was put to.
func (e *Example) World() *admission.Cluster {
	cluster, _ := e.In(e.generator.cluster) // It has been built before.
	return cluster
}

// Self is the place in the object that the CRD's rule which it aims at runs on.
func (e *Example) Self() fieldpath.Path { return e.rule.self[1:] }

// Rule is the expression by which it meets its aim. A baseline has none.
func (e *Example) Rule() (policy.Expression, bool) { return e.rule.expression, e.rule.Node != nil }

// Subject is what it was made for.
func (e *Example) Subject() *Subject { return e.subject }

// In gives another cluster the objects that the example needs.
func (e *Example) In(cluster *admission.Cluster) (*admission.Cluster, error) {
	return withObjects(cluster, e.Cluster)
}

// Fields writes it as a test case without a name and an expectation, for a test file that has the generator's cluster.
func (e *Example) Fields() map[string]any { return e.FieldsWith(e.Cluster) }

// Standalone is Fields for a test file that has only some of the cluster's documents.
func (e *Example) Standalone(has func(*source.Document) bool) map[string]any {
	objects := slices.DeleteFunc(e.clusterObjects(), func(object map[string]any) bool {
		existing := e.generator.findEqual(object)
		return existing != nil && has(existing)
	})
	needed := []*source.Document{e.Source}
	if e.subject.binding != nil {
		needed = append(needed, e.subject.binding.Doc)
	}
	for _, p := range e.generator.paramsFor(e.subject) {
		if resource := e.generator.catalog.ResourceOf(p.kind); resource != nil && !slices.Contains(needed, resource.Source) {
			needed = append(needed, resource.Source)
		}
	}
	for _, doc := range needed {
		if doc != nil && !has(doc) {
			objects = append(objects, doc.Value())
		}
	}
	return e.FieldsWith(objects)
}

// FieldsWith is Fields with other objects in `cluster`.
func (e *Example) FieldsWith(cluster []map[string]any) map[string]any {
	r, fields := e.Request, map[string]any{}
	user, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&r.User) // It has only text.
	for key, object := range map[string]map[string]any{
		"object": r.Object, "oldObject": r.OldObject, "parent": r.Parent, "params": r.Params, "user": user,
	} {
		if len(object) > 0 {
			fields[key] = object
		}
	}
	if r.Subresource != "" {
		fields["subresource"], fields["operation"] = r.Subresource, string(r.Operation)
	}
	if r.DryRun {
		fields["dryRun"] = true
	}
	for _, object := range cluster {
		objects, _ := fields["cluster"].([]any)
		fields["cluster"] = append(objects, object)
	}
	return fields
}

// Sort tells what sort of request it is.
func (e *Example) Sort() (operation, subresource, kind, version string) {
	return string(e.Trace.Target.Operation), e.Request.Subresource, e.owner.Kind, e.Version
}

// Sent gives its resource and its operation.
func (e *Example) Sent() Sort { return Sort{e.Resource, e.operation} }

// Guess says what was made up about the resource for want of a CRD, or gives "".
func (e *Example) Guess() string {
	if !e.guessed {
		return ""
	}
	return fmt.Sprintf("No CRD for %s.%s was found, so the kind is a guess. Add the CRD to `cluster`.", e.Name, e.Group)
}
