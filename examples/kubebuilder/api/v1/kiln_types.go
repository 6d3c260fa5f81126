// +groupName=pottery.example.com
package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// +kubebuilder:object:root=true
type Kiln struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec KilnSpec `json:"spec"`
}

// +kubebuilder:validation:XValidation:rule="self.cone <= 12",message="cone 12 is the highest"
type KilnSpec struct {
	// How hot it gets.
	Cone int32 `json:"cone"`

	// The names of the pots inside.
	// +optional
	Pots []string `json:"pots,omitempty"`
}
