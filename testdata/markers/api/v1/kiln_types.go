package v1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	common "example.com/pottery/api/shared"
)

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() < 40",message="the name is too long"

// Kiln has a block of markers above its comment.
type Kiln struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:validation:XValidation:rule="self.site == oldSelf.site",message="site is immutable",fieldPath=".site",reason=FieldValueForbidden
	Spec KilnSpec `json:"spec"`
	// +optional
	Status KilnStatus `json:"status,omitempty"`
}

// +kubebuilder:validation:XValidation:message="a \"Gas\" kiln, unlike others, has rule=burners",rule="self.fuel != \"Gas\" || has(self.burners)"
// +kubebuilder:validation:XValidation:rule="self.cone <= 12 || self.fuel == 'Wood'",messageExpression="'%s cannot reach that cone'.format([self.fuel])"
type KilnSpec struct {
	Schedule `json:",inline"`

	Site common.Name `json:"site"`
	// +kubebuilder:default=Electric
	// +optional
	Fuel Fuel `json:"fuel,omitempty"`
	// +kubebuilder:validation:XValidation:rule="!oldSelf.hasValue() || self >= oldSelf.value()",optionalOldSelf=true,message="the cone cannot go down"
	Cone int32 `json:"cone"`
	// +kubebuilder:validation:XValidation:rule=self > 0
	Burners *int32 `json:"burners,omitempty"`

	// +kubebuilder:validation:XValidation:rule="self.high > 600",message="a glaze needs heat"
	Glaze  common.Range  `json:"glaze"`
	Bisque *common.Range `json:"bisque,omitempty"`

	// +kubebuilder:validation:MaxProperties=8
	// +kubebuilder:validation:XValidation:rule="self.all(zone, self[zone].high < 1300)",message="a zone is too hot"
	Zones map[string]common.Range `json:"zones,omitempty"`

	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=10
	// +kubebuilder:validation:items:XValidation:rule="self.name != 'floor'",message="the floor is no shelf"
	// +kubebuilder:validation:XValidation:rule="self.exists(shelf, shelf.level == 0)",message="one shelf is the lowest"
	Shelves []Shelf `json:"shelves,omitempty"`

	Potters Potters `json:"potters,omitempty"`
	Door    *Door   `json:"door,omitempty"`
	Serial  Serial  `json:"serial,omitempty"`

	// +kubebuilder:validation:XValidation:rule="has(self.matchLabels)",message="select by labels"
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	Power    *resource.Quantity    `json:"power,omitempty"`

	// +kubebuilder:validation:MaxLength=200
	// +kubebuilder:validation:XValidation:rule="self.matches('^\\\\d+°C\\t')",message="start with the temperature"
	Log string `json:"log,omitempty"`

	Cache []byte `json:"-"`
}

type KilnStatus struct {
	// +kubebuilder:validation:XValidation:rule="self > timestamp('2000-01-01T00:00:00Z')"
	FiredAt *metav1.Time `json:"firedAt,omitempty"`
}
