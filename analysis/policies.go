package analysis

import (
	"context"

	"github.com/preadmit/preadmit/analysis/internal/check"
	"github.com/preadmit/preadmit/analysis/internal/cost"
	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Policy is a document that holds expressions: a policy, a CRD or their kin.
type Policy struct {
	Kind, Name string
	// Location is the name's, and Span the whole document's. In a Go file they are those of a type.
	Location Location
	Span     Span
	Costs    []Cost
	// CanScaffold is set if Scaffold can write a test for it.
	CanScaffold bool
}

// Cost is the estimate for one expression.
type Cost struct {
	// Location is the expression's, and Path its field, as in spec.validations[0].expression.
	Location        Location
	Path            string
	Estimate, Limit uint64
}

// Policies lists a file's policies and CRDs. The result must not be changed.
func (s *Snapshot) Policies(ctx context.Context, path string) ([]Policy, error) {
	checked, err := s.checkCached(ctx, path)
	if err != nil {
		return nil, err
	}
	return checked.policies, nil
}

func describePolicy(doc *source.Document, result *check.Result) *Policy {
	if _, kind := hosts.All.Of(doc); kind == nil || kind.Sections == nil {
		return nil
	}
	described := &Policy{Kind: doc.Kind, Name: doc.Name, Location: doc.Root.Nearest("metadata", "name").Head(), Span: doc.Span}
	described.CanScaffold = doc.GroupKind().IsTestable() || !doc.Partial && hosts.WithOwnTests().Reads(doc)
	if name := doc.NameNode(); name.Templated() {
		described.Name = name.Location().Text()
	}
	described.Costs = costsOf(result.Costs)
	return described
}

func costsOf(estimates []cost.Estimate) (costs []Cost) {
	for _, estimate := range estimates {
		node := estimate.Expression.Node
		costs = append(costs, Cost{node.Location(), node.Path(), estimate.Cost, estimate.Limit})
	}
	return costs
}
