// Package shared has no group of its own.
package shared

// +kubebuilder:validation:XValidation:rule="self.low <= self.high",message="low must not be above high"
type Range struct {
	// +kubebuilder:validation:Minimum=-40
	Low int32 `json:"low"`
	// +kubebuilder:validation:Maximum=1400
	High int32 `json:"high"`
}

// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:XValidation:rule=`!self.startsWith("-")`,message=`must not start with "-"`
type Name string
