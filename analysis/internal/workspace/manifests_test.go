package workspace

import (
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

// The file in testdata has the setting as first released, and must never be edited.
func TestReleasedManifestsSettingStillOpens(t *testing.T) {
	w, at := open(t, map[string]string{
		".preadmit.yaml": testenv.Read(t, "testdata/manifests.preadmit.yaml"), "policies/a.yaml": "", "ns.yaml": "",
	})
	c := w.Config(at("ns.yaml"))
	if len(c.Problems) > 0 || len(c.Manifests) != 2 {
		t.Fatalf("got %+v", c)
	}
	expectPaths(t, at("."), c.Manifests[0].Cluster, "")
	expectPaths(t, at("."), c.Manifests[1].Cluster, "policies|ns.yaml")
	for name, want := range map[string]bool{
		"config/samples/a.yaml": true, "apps/shop/web.json": true, "apps/README.md": false, "config/crd/a.yaml": false, "ns.yaml": false,
	} {
		if w.IsNamedManifest(at(name)) != want {
			t.Errorf("%s is named: %v", name, !want)
		}
	}
}
