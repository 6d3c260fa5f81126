package workspace

import (
	"testing"

	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/internal/testenv"
)

// The file in testdata has the setting as first released, and must never be edited.
func TestReleasedRangeOfVersionsStillOpens(t *testing.T) {
	w, at := open(t, map[string]string{".preadmit.yaml": testenv.Read(t, "testdata/range.preadmit.yaml")})
	if c := w.Config(at("a.yaml")); len(c.Problems) > 0 || c.Targets != release.From(31)&release.Before(38) {
		t.Errorf("got %+v", c)
	}
}
