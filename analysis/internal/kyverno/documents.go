package kyverno

import (
	"reflect"
	"slices"
	"strings"

	v1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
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

// choices are all the values that some fields can have.
var choices = []policy.Choice{
	{Path: "spec.failurePolicy", Values: []string{"Fail", "Ignore"}},
	{Path: "spec.validationActions.*", Values: []string{"Deny", "Warn", "Audit"}},
	{Path: "spec.mutations.*.patchType", Values: []string{"ApplyConfiguration", "JSONPatch"}},
	{Path: "spec.reinvocationPolicy", Values: []string{"Never", "IfNeeded"}},
	{Path: "spec.reportResult", Values: []string{"skip", "pass"}},
	{Path: "spec.deletionPropagationPolicy", Values: []string{"Foreground", "Background", "Orphan"}},
	{Path: "spec.generate.*.template.interpolate", Values: []string{"none", "cel"}},
	{Path: "spec.matchConstraints.resourceRules.*.operations.*", Values: append([]string{"*"}, model.Operations...)},
}

// offered adds the fields that take other values too.
var offered = append([]policy.Choice{
	{Path: "spec.evaluation.mode", Values: []string{kubernetesMode, jsonMode}},
	{Path: "spec.evaluationMode", Values: []string{kubernetesMode, jsonMode}},
}, choices...)

// requiredInItems are the fields that each item of a list below the spec needs, by the list's path.
var requiredInItems = [][]string{
	{"matchConditions", "name", "expression"}, {"targetMatchConditions", "name", "expression"}, {"conditions", "name", "expression"},
	{"variables", "name", "expression"}, {"validations", "expression"}, {"auditAnnotations", "key", "valueExpression"},
	{"mutations", "patchType"}, {"policyRefs", "kind", "name"},
}

// requiredInSpec is what the spec itself needs.
var requiredInSpec = map[kinds.Kind][]string{
	kinds.KyvernoGenerating: {"generate"}, kinds.KyvernoDeleting: {"schedule"}, kinds.KyvernoImages: {"attestors", "validations"},
	kinds.KyvernoException: {"policyRefs"},
}

// validate finds what Kyverno's CRDs or its own webhook refuse, and the values with which a rule can never be registered.
func validate(doc *source.Document) (errs field.ErrorList) {
	spec, kind := doc.Root.Get("spec"), doc.GroupKind().Clusterwide()
	if spec == nil {
		return field.ErrorList{field.Required(field.NewPath("spec"), "")}
	}
	require := func(holder *source.Node, names ...string) {
		for _, name := range names {
			if node := holder.Get(name); node.IsNull() || node.Kind == source.Scalar && strings.TrimSpace(node.Text) == "" {
				errs = append(errs, field.Required(field.NewPath(holder.Path(), name), ""))
			}
		}
	}
	require(spec, requiredInSpec[kind]...)
	for _, required := range requiredInItems {
		for _, item := range spec.Get(required[0]).Items() {
			require(item, required[1:]...)
		}
	}
	for _, choice := range choices {
		for _, node := range policy.Descend(doc.Root, choice.Path) {
			if value, isKnown := node.Known(); isKnown && !slices.Contains(choice.Values, value) {
				errs = append(errs, field.NotSupported(field.NewPath(node.Path()), value, choice.Values))
			}
		}
	}
	// Kyverno's command line also applies a deleting policy to JSON, and then no field says so.
	needsRules := kind != kinds.KyvernoException && kind != kinds.KyvernoDeleting && modeOf(spec) == kubernetesMode
	if needsRules && len(spec.At("matchConstraints", "resourceRules").Items()) == 0 {
		errs = append(errs, field.Required(field.NewPath("spec", "matchConstraints", "resourceRules"), ""))
	}
	return errs
}
