package coverage

import (
	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A Counter counts the runs of a document whose host sends no request, and so leaves no trace.
type Counter struct {
	Host    *policy.Host
	Subject *source.Node
	// Definitions are the CRDs that the test knows.
	Definitions []*source.Node
	Prover      *Prover
}

// Of counts the runs of one case. The deciders are the expressions without whose being false it would fail.
func (c Counter) Of(runs []admission.Evaluation, deciders []*source.Node) Hits {
	hits := Hits{[]*source.Node{c.Subject}, map[*source.Node]*siteHits{}, c.Prover, c.Definitions, policy.Hosts{c.Host}}
	for _, run := range runs {
		hits.add(run)
	}
	for _, decider := range deciders {
		if site := hits.sites[decider]; site != nil {
			site.decided = 1
		}
	}
	return hits
}
