package diag

import (
	"fmt"

	"github.com/preadmit/preadmit/analysis/internal/release"
)

// OnVersions words a finding that holds on some versions of Kubernetes, for a choice of targets. It stands if a target is among
// them, and is a BreaksOnUpgrade if only a later version is. Otherwise it concerns nobody, and the answer is false.
func OnVersions(d Diagnostic, affected, targets release.Set) (Diagnostic, bool) {
	switch {
	case affected == release.All:
	case affected&targets != 0:
		d.Message = fmt.Sprintf("on Kubernetes %s, %s", affected, d.Message)
	case affected&targets.Later() != 0:
		d.Message = fmt.Sprintf("after an upgrade to Kubernetes 1.%d, %s", (affected & targets.Later()).First(), d.Message)
		d.Code, d.Severity = BreaksOnUpgrade, BreaksOnUpgrade.Default()
	default:
		return d, false
	}
	return d, true
}

// Because ends the message with the differences between releases that cause the finding.
func (d Diagnostic) Because(differences ...release.Difference) Diagnostic {
	for _, difference := range differences {
		d.Message += "; " + difference.String()
	}
	return d
}
