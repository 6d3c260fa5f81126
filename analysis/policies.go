package analysis

import "context"

// Policy is a document that holds expressions: a policy, a CRD or their kin.
type Policy struct {
	Kind, Name string
	// Location is the name's, and Span the whole document's.
	Location Location
	Span     Span
	Costs    []Cost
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
