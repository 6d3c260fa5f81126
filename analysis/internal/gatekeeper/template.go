package gatekeeper

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	v1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// templateDocument has the fields of a ConstraintTemplate, which are the same in every version.
type templateDocument struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta `json:"metadata"`
	Status   any               `json:"status"`
	Spec     struct {
		CRD struct {
			Spec struct {
				Names struct {
					Kind       string   `json:"kind"`
					ShortNames []string `json:"shortNames"`
				} `json:"names"`
				Validation struct {
					LegacySchema    bool `json:"legacySchema"`
					OpenAPIV3Schema any  `json:"openAPIV3Schema"`
				} `json:"validation"`
			} `json:"spec"`
		} `json:"crd"`
		Targets []struct {
			Target     string   `json:"target"`
			Operations []string `json:"operations"`
			Rego       string   `json:"rego"`
			Libs       []string `json:"libs"`
			Code       []struct {
				Engine string    `json:"engine"`
				Source celSource `json:"source"`
			} `json:"code"`
		} `json:"targets"`
	} `json:"spec"`
}

// celSource is all that Gatekeeper reads of a source. It drops any other key.
type celSource struct {
	Variables      []v1.Variable       `json:"variables"`
	MatchCondition []v1.MatchCondition `json:"matchCondition"`
	Validations    []struct {
		Expression        string `json:"expression"`
		Message           string `json:"message"`
		MessageExpression string `json:"messageExpression"`
	} `json:"validations"`
	FailurePolicy string `json:"failurePolicy"`
	GenerateVAP   bool   `json:"generateVAP"`
}

// asPolicy gives the part of the native policy that the author writes.
func (s *celSource) asPolicy() (spec v1.ValidatingAdmissionPolicySpec) {
	spec.Variables, spec.MatchConditions = s.Variables, s.MatchCondition
	for _, v := range s.Validations {
		spec.Validations = append(spec.Validations,
			v1.Validation{Expression: v.Expression, Message: v.Message, MessageExpression: v.MessageExpression})
	}
	if s.FailurePolicy != "" {
		spec.FailurePolicy = new(v1.FailurePolicyType(s.FailurePolicy))
	}
	return spec
}

var templateFormat = &policy.FileFormat{
	Schema:   templateType,
	Validate: func(r *policy.Review, _ map[string]any) field.ErrorList { return validate(r.Doc) },
}

var templateType = sync.OnceValue(func() *schema.Type {
	described := schema.DescribeGoType(reflect.TypeFor[templateDocument](), nil)
	openSources(described, false)
	return schema.Variable(kinds.ConstraintTemplate.Kind, described)
})

// openSources lets a source have any key, since none is refused there.
func openSources(described map[string]any, isInSource bool) {
	for key, value := range described {
		if inner, isMap := value.(map[string]any); isMap {
			openSources(inner, isInSource || key == "source")
		}
	}
	if isInSource && described["type"] == "object" {
		described["x-kubernetes-preserve-unknown-fields"] = true
	}
}

const (
	target         = "admission.k8s.gatekeeper.sh"
	reservedPrefix = "gatekeeper_internal_"
)

var templateChoices = []policy.Choice{
	{Path: "spec.targets.*.target", Values: []string{target}},
	{Path: "spec.targets.*.operations.*", Values: append([]string{"*"}, model.Operations...)},
	{Path: "spec.targets.*.code.*.engine", Values: []string{model.CELEngine, "Rego"}},
	{Path: "spec.targets.*.code.*.source.failurePolicy", Values: []string{"Fail", "Ignore"}},
}

// validate finds what Gatekeeper refuses in a template, apart from values of the wrong type.
func validate(doc *source.Document) (errs field.ErrorList) {
	template, targets := model.PolicyOf(doc), doc.Root.At("spec", "targets")
	code := model.CodeOf(doc)
	if code == nil {
		return nil
	}
	refuse := func(node *source.Node, detail string) {
		errs = append(errs, field.Invalid(field.NewPath(node.Path()), node.Str(), detail))
	}
	choose := func(node *source.Node, choices ...string) {
		if !node.IsNull() && !node.Templated() && !slices.Contains(choices, node.Str()) {
			errs = append(errs, field.NotSupported(field.NewPath(node.Path()), node.Str(), choices))
		}
	}
	require := func(holder *source.Node, path ...string) {
		if nodes := policy.Descend(holder, strings.Join(path, ".")); len(nodes) == 0 || nodes[0].IsNull() {
			errs = append(errs, field.Required(field.NewPath(holder.Path(), path...), ""))
		}
	}

	require(doc.Root.Get("spec"), "crd", "spec", "names", "kind")
	if doc.Name == "" {
		errs = append(errs, field.Required(field.NewPath("metadata", "name"), ""))
	}
	require(targets.At(0), "target")
	require(code, "source")
	choose(targets.At(0, "target"), target)
	if second := targets.At(1); second != nil {
		errs = append(errs, field.Forbidden(field.NewPath(second.Path()), "a template has exactly one target"))
	}
	for _, operation := range targets.At(0, "operations").Items() {
		choose(operation, append([]string{"*"}, model.Operations...)...)
	}
	kind, hasKind := template.ParamKind()
	if name, isKnown := doc.NameNode().Known(); isKnown && hasKind && name != strings.ToLower(kind.Kind) {
		refuse(doc.NameNode(), "must be `"+strings.ToLower(kind.Kind)+"`, the kind of its constraints in lower case")
	}

	choose(template.Spec.Get("failurePolicy"), "Fail", "Ignore")
	variables := policy.Descend(template.Spec, "variables.*.name")
	for _, name := range slices.Concat(variables, policy.Descend(template.Spec, "matchCondition.*.name")) {
		if strings.HasPrefix(name.Str(), reservedPrefix) {
			refuse(name, "must not start with `"+reservedPrefix+"`")
		} else if slices.Contains(variables, name) && (name.Str() == policy.AnyObject || name.Str() == policy.Parameters) {
			refuse(name, "Gatekeeper defines this variable itself; remove yours, or rename it")
		}
	}
	if node, _ := schema.ParametersSchema(doc); !node.Templated() {
		_, faults := constraintSchemaOf(doc, asKubectl)
		errs = append(errs, faults...)
	}
	return errs
}
