package v1

import "example.com/pottery/api/shared"

type (
	// +kubebuilder:validation:Enum=Electric;Gas;Wood
	// +kubebuilder:validation:XValidation:rule="self == oldSelf || oldSelf == 'Electric'",message="only an electric kiln can be converted"
	Fuel string

	// +kubebuilder:validation:MaxItems=4
	// +kubebuilder:validation:XValidation:rule="self.all(potter, potter != 'nobody')",message="nobody is no potter"
	Potters []shared.Name
)

// +kubebuilder:validation:MaxLength=12
// +kubebuilder:validation:XValidation:rule="self.startsWith('K')",message="a serial starts with K"
type Serial = string

// +kubebuilder:validation:XValidation:rule="!has(self.soak) || self.soak <= self.hours",message="the soak is part of the firing"
type Schedule struct {
	Hours int32  `json:"hours"`
	Soak  *int32 `json:"soak,omitempty"`
}

type Shelf struct {
	Name  shared.Name `json:"name"`
	Level int32       `json:"level"`
}

// +kubebuilder:validation:ExactlyOneOf=hinged;sliding
// +kubebuilder:validation:AtMostOneOf={latch,bolt}
type Door struct {
	Hinged  *bool `json:"hinged,omitempty"`
	Sliding *bool `json:"sliding,omitempty"`
	Latch   *bool `json:"latch,omitempty"`
	Bolt    *bool `json:"bolt,omitempty"`
}
