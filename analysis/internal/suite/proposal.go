package suite

import (
	"github.com/preadmit/preadmit/analysis/internal/coverage"
	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// A Proposal is some new cases for a test, and the goals of coverage that they leave unmet.
type Proposal struct {
	Cases []ProposedCase
	Unmet []Goal
}

// A ProposedCase has one object, which is best written as a patch of Base.
type ProposedCase struct {
	Name                 string
	Object, Base, Expect map[string]any
	// Remark explains what the author is unlikely to expect. It is usually empty.
	Remark string
}

// A Goal is a way for a rule to go.
type Goal struct {
	Expression policy.Expression
	coverage.Way
}
