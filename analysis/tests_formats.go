package analysis

import (
	"github.com/preadmit/preadmit/analysis/internal/kaptest"
	"github.com/preadmit/preadmit/analysis/internal/ocm"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

// testFormats lists the kinds of test file. AdmissionTest is last, since it also claims misspelt kinds.
func testFormats() []suite.Format {
	return []suite.Format{kaptest.Format(), ocm.Format(), suite.AdmissionFormat()}
}
