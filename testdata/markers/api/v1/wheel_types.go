package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// +kubebuilder:object:root=true
type Wheel struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec WheelSpec `json:"spec"`
}

// These markers need a later controller-gen than 0.19.
// +kubebuilder:validation:AtLeastOneOf=pedal;motor
type WheelSpec struct {
	Pedal *bool `json:"pedal,omitempty"`
	Motor *bool `json:"motor,omitempty"`

	// +k8s:immutable
	// +k8s:minimum=20 # centimetres
	Head *int32 `json:"head,omitempty"`

	// +k8s:required
	// +k8s:maxItems=3
	Bats []int32 `json:"bats"`

	Rest Schedule `json:"rest"`
}
