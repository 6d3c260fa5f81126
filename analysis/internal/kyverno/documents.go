package kyverno

import (
	"reflect"

	v1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// The types below have the fields of Kyverno's CRDs, which are the same in every version. A field of type any holds no CEL
// that needs its shape, and is not looked into.

type admissionSpec struct {
	MatchConstraints     v1.MatchResources    `json:"matchConstraints"`
	MatchConditions      []v1.MatchCondition  `json:"matchConditions"`
	Variables            []v1.Variable        `json:"variables"`
	AuditAnnotations     []v1.AuditAnnotation `json:"auditAnnotations"`
	WebhookConfiguration struct {
		TimeoutSeconds int32 `json:"timeoutSeconds"`
	} `json:"webhookConfiguration"`
}

type toggle struct {
	Enabled bool `json:"enabled"`
}

type evaluation struct {
	Mode       string `json:"mode"`
	Admission  toggle `json:"admission"`
	Background toggle `json:"background"`
}

type autogen struct {
	PodControllers struct {
		Controllers []string `json:"controllers"`
	} `json:"podControllers"`
}

type rulesSpec struct {
	admissionSpec
	Evaluation        evaluation      `json:"evaluation"`
	FailurePolicy     string          `json:"failurePolicy"`
	ValidationActions []string        `json:"validationActions"`
	Validations       []v1.Validation `json:"validations"`
}

type validatingSpec struct {
	rulesSpec
	Autogen struct {
		autogen
		ValidatingAdmissionPolicy toggle `json:"validatingAdmissionPolicy"`
	} `json:"autogen"`
}

type mutatingSpec struct {
	admissionSpec
	FailurePolicy      string        `json:"failurePolicy"`
	Mutations          []v1.Mutation `json:"mutations"`
	ReinvocationPolicy string        `json:"reinvocationPolicy"`
	Autogen            struct {
		autogen
		MutatingAdmissionPolicy toggle `json:"mutatingAdmissionPolicy"`
	} `json:"autogen"`
	Evaluation struct {
		evaluation
		MutateExisting         toggle `json:"mutateExisting"`
		SkipBackgroundRequests bool   `json:"skipBackgroundRequests"`
		UseServerSideApply     bool   `json:"useServerSideApply"`
	} `json:"evaluation"`
	TargetMatchConditions  []v1.MatchCondition `json:"targetMatchConditions"`
	TargetMatchConstraints struct {
		v1.MatchResources
		Expression string `json:"expression"`
	} `json:"targetMatchConstraints"`
}

type imagesSpec struct {
	rulesSpec
	Autogen                  autogen       `json:"autogen"`
	Images                   []v1.Variable `json:"images"`
	Attestors                []any         `json:"attestors"`
	Attestations             []any         `json:"attestations"`
	Credentials              any           `json:"credentials"`
	ValidationConfigurations any           `json:"validationConfigurations"`
	MatchImageReferences     []struct {
		Glob       string `json:"glob"`
		Expression string `json:"expression"`
	} `json:"matchImageReferences"`
}

type generatingSpec struct {
	admissionSpec
	Evaluation         any  `json:"evaluation"`
	UseServerSideApply bool `json:"useServerSideApply"`
	Generate           []struct {
		Expression string `json:"expression"`
		Template   struct {
			Interpolate string `json:"interpolate"`
			Value       string `json:"value"`
		} `json:"template"`
	} `json:"generate"`
}

type deletingSpec struct {
	MatchConstraints          v1.MatchResources   `json:"matchConstraints"`
	Conditions                []v1.MatchCondition `json:"conditions"`
	Variables                 []v1.Variable       `json:"variables"`
	Schedule                  string              `json:"schedule"`
	DeletionPropagationPolicy string              `json:"deletionPropagationPolicy"`
}

type exceptionSpec struct {
	PolicyRefs []struct {
		Kind string `json:"kind"`
		Name string `json:"name"`
	} `json:"policyRefs"`
	MatchConditions []v1.MatchCondition `json:"matchConditions"`
	Images          []string            `json:"images"`
	AllowedValues   []string            `json:"allowedValues"`
	EvaluationMode  string              `json:"evaluationMode"`
	ExpiresAt       string              `json:"expiresAt"`
	Properties      map[string]string   `json:"properties"`
	ReportResult    string              `json:"reportResult"`
}

func fileOf[Spec any]() *policy.FileFormat {
	return &policy.FileFormat{
		Schema:   schema.OfSpec[Spec](reflect.TypeFor[Spec]().Name()),
		Validate: func(r *policy.Review, _ map[string]any) field.ErrorList { return validate(r.Doc) },
	}
}
