package generated

import (
	"fmt"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/marker"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// The minor versions of controller-gen 0 from which it does something otherwise.
const (
	explicitWins     = 16 // Before, omitempty won over a marker that requires the field.
	omitZeroCounts   = 22 // as omitempty does
	oneOfAddsUp      = 22 // in place of filtering a list
	requiredNonEmpty = 23 // +k8s:required also sets a least size.
	// assumedVersion is for a CRD that names none. It relies on nothing of the last three.
	assumedVersion = 21
)

const versionAnnotation = "controller-gen.kubebuilder.io/version"

// IsGenerated knows a generated CRD by its generator's annotation, and that or a Go type by the comment that heads its file.
func IsGenerated(doc *source.Document) bool {
	if doc != nil && source.IsForeign(doc.File) {
		return marker.Of(doc.File).IsGenerated
	} else if doc == nil || !doc.GroupKind().IsCRD() {
		return false
	}
	for _, annotation := range doc.Root.At("metadata", "annotations").Fields() {
		for _, generator := range []string{
			"kubebuilder.io/", "api.openshift.io/merged-by", "api-approved.", "gateway.networking.k8s.io/bundle-version",
		} {
			if strings.Contains(annotation.Name, generator) {
				return true
			}
		}
	}
	for line := range strings.Lines(doc.File.Text) {
		if line = strings.ToLower(strings.TrimSpace(line)); line != "" && line != "---" && line[0] != '#' {
			break
		} else if strings.Contains(line, "generated") || strings.Contains(line, "do not edit") {
			return true
		}
	}
	return false
}

// GeneratorVersion gives the N of the controller-gen v0.N that a CRD names, if it names one.
func GeneratorVersion(crd *source.Document) (minor int, known bool) {
	_, err := fmt.Sscanf(crd.Root.At("metadata", "annotations", versionAnnotation).Str(), "v0.%d.", &minor)
	return minor, err == nil && minor > 0
}
