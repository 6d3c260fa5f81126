// +groupName=example.com
package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// +kubebuilder:object:root=true
type Glaze struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec GlazeSpec `json:"spec"`
}

// +kubebuilder:validation:XValidation:message="the \"coats\" 🎨 run",rule="self.coats <= 3"
type GlazeSpec struct {
	// How often the pot is dipped.
	Coats int32 `json:"coats"`

	Colours []Colour `json:"colours,omitempty"`
}
