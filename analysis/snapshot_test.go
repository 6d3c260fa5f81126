package analysis

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/internal/testenv"
)

func TestTheNewestTargetIsTheLinkedKubernetes(t *testing.T) {
	if release.Newest != policy.Newest() {
		t.Errorf("1.%d can be targeted, and 1.%d is linked", release.Newest, policy.Newest())
	}
}

func TestCheckAloneNeedsNoIndex(t *testing.T) {
	dir := testenv.Root("analysis", "testdata", "ordinary")
	path := filepath.Join(dir, "policy.yaml")
	text := testenv.Read(t, path) + "---\napiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingAdmissionPolicyBinding\n" +
		"metadata: {name: b}\nspec: {policyName: small, validationActions: [Deyn]}\n"
	snapshot := Open(Options{Roots: []string{dir}}).WithOverlay(path, text)

	alone, err := snapshot.CheckAlone(t.Context(), path)
	if got := findings(alone); err != nil || snapshot.Indexed(path) || !slices.Equal(got, []string{"invalid-document Deyn"}) {
		t.Errorf("alone: %q, %v, indexed = %v", got, err, snapshot.Indexed(path))
	}
	whole, err := snapshot.Check(t.Context(), path)
	if got := findings(whole); err != nil || !snapshot.Indexed(path) ||
		!slices.Equal(got, []string{"invalid-document Deyn", "unknown-field colur"}) {
		t.Errorf("with the CRD beside it: %q, %v, indexed = %v", got, err, snapshot.Indexed(path))
	}
}
