package crossplane

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// spec has the fields of an XRD that completion offers, in either version.
type spec struct {
	Group      string                                        `json:"group"`
	Names      apiextensionsv1.CustomResourceDefinitionNames `json:"names"`
	ClaimNames apiextensionsv1.CustomResourceDefinitionNames `json:"claimNames"`
	Scope      string                                        `json:"scope"`
	Versions   []struct {
		Name               string `json:"name"`
		Served             bool   `json:"served"`
		Referenceable      bool   `json:"referenceable"`
		Deprecated         bool   `json:"deprecated"`
		DeprecationWarning string `json:"deprecationWarning"`
		Schema             struct {
			OpenAPIV3Schema any `json:"openAPIV3Schema"`
		} `json:"schema"`
		Subresources struct {
			Scale apiextensionsv1.CustomResourceSubresourceScale `json:"scale"`
		} `json:"subresources"`
		AdditionalPrinterColumns []apiextensionsv1.CustomResourceColumnDefinition `json:"additionalPrinterColumns"`
	} `json:"versions"`
	Conversion apiextensionsv1.CustomResourceConversion `json:"conversion"`
	Metadata   struct {
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
	ConnectionSecretKeys           []string  `json:"connectionSecretKeys"`
	DefaultCompositeDeletePolicy   string    `json:"defaultCompositeDeletePolicy"`
	DefaultCompositionUpdatePolicy string    `json:"defaultCompositionUpdatePolicy"`
	DefaultCompositionRef          reference `json:"defaultCompositionRef"`
	EnforcedCompositionRef         reference `json:"enforcedCompositionRef"`

	DefaultCompositionRevisionSelector metav1.LabelSelector `json:"defaultCompositionRevisionSelector"`
}

type reference struct {
	Name string `json:"name"`
}

var choices = []policy.Choice{
	{Path: "spec.scope", Values: []string{"Namespaced", "Cluster", "LegacyCluster"}},
	{Path: "spec.defaultCompositeDeletePolicy", Values: []string{"Background", "Foreground"}},
	{Path: "spec.defaultCompositionUpdatePolicy", Values: []string{"Automatic", "Manual"}},
}
