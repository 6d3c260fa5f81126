package search

import (
	"cmp"
	"context"
	"maps"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/kube"
)

// admitted gives the seed's baseline: the least request that the subject sees and nothing objects to, or else the nearest to that.
// It is nil if no request of the sort can be sent.
func (s *seed) admitted(ctx context.Context) *Example {
	if s.baseline != nil {
		return s.baseline
	}
	start := s.start()
	// Another request about the same object starts from what has been found for that.
	for _, earlier := range s.subject.seeds {
		if earlier.index < s.index && earlier.GVR() == s.GVR() {
			if example := earlier.admitted(ctx); example != nil {
				found := example.draft
				maps.Copy(start.roots, found.roots)
				maps.DeleteFunc(start.roots, func(name string, _ *root) bool { return isSent(name) })
				start.grants = found.grants
				start = start.about(found.roots[found.subjectRoot()].written)
			}
			break
		}
	}
	starts := []*draft{start}
	for _, known := range s.generator.known {
		object := known.Request.Object
		if object != nil && kube.KindOf(object) == s.owner && len(starts) <= breadth {
			starts = append(starts, start.about(object))
		}
	}
	run := s.generator.newSearch(ctx)
	found := run.anyOf(baselineEfforts, func(yield func(*draft, []condition) bool) {
		for _, start := range starts {
			if !yield(start, run.matching(s.subject, nil)) {
				return
			}
		}
	})
	s.invalidated = run.invalidated
	if s.baseline = s.generator.example(ctx, cmp.Or(found, start)); s.baseline != nil {
		s.baseline.Base = s.baseline
	}
	return s.baseline
}

// Baselines gives an admitted request for each kind that a policy matches, or for each version of a CRD.
// Where none is found it gives the nearest, which may be refused or passed over.
func (g *Generator) Baselines(ctx context.Context, subject *Subject) (examples []*Example) {
	for _, s := range g.seedsOf(subject) {
		if !s.typical {
			continue
		}
		if example := s.admitted(ctx); example != nil {
			examples = append(examples, example)
		}
	}
	return examples
}

// Refusal says why not even the least request for a subject can be sent, or gives nil.
func (g *Generator) Refusal(ctx context.Context, subject *Subject) (err error) {
	for _, s := range g.seedsOf(subject) {
		d := s.start()
		var cluster *admission.Cluster
		if cluster, err = withObjects(g.cluster, d.extraObjects()); err == nil {
			_, err = cluster.Admit(ctx, d.request())
		}
		if err != nil {
			break
		}
	}
	return err
}
