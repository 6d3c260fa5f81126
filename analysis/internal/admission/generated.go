package admission

import (
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/xrd"
)

// generatedOf gives the CRDs that stand for an XRD in a cluster, and nil for any other object. Crossplane passes over
// the keywords that it does not know.
func generatedOf(object Object) (crds []Object) {
	if object.Origin == nil || !kinds.OfObject(object.Value).IsXRD() {
		return nil
	}
	for _, crd := range xrd.CRDs(asDocument(object.Origin).Doc) {
		crds = append(crds, Object{Value: kube.WithoutUnknownFields(crd.Value()), Origin: crd.Root, UnderTest: object.UnderTest})
	}
	return crds
}
