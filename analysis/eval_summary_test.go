package analysis

import (
	"fmt"
	"testing"

	"github.com/preadmit/preadmit/analysis/internal/admission"
)

func TestSummaryOfMessagesWithNoRuleIsBounded(t *testing.T) {
	s := newSummary()
	for i := range 3 * mostMessages {
		object := summaryObject{Kind: "Pod", Name: fmt.Sprint("p", i)}
		s.add("alike", object, admission.Violation{Message: fmt.Sprintf("pods %q is odd", object.Name)})
		s.add("unlike", object, admission.Violation{Message: fmt.Sprint("field ", i)})
	}
	sections := s.sections()
	if alike := sections[0].Rules; len(alike) != 1 || alike[0].Objects != 3*mostMessages {
		t.Errorf("messages that differ only in the name make %d rules", len(alike))
	}
	if unlike := sections[1].Rules; len(unlike) != mostMessages+1 || unlike[0].Objects != 2*mostMessages || !unlike[0].MessagesDiffer {
		t.Errorf("got %d rules, the first with %d objects", len(unlike), unlike[0].Objects)
	}
}
