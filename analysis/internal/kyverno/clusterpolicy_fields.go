package kyverno

import (
	v1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

var clusterPolicyType = schema.OfSpec[clusterPolicySpec](kinds.KyvernoClusterPolicy.Kind)

// clusterPolicySpec has the fields that a ClusterPolicy with CEL rules uses. Those for JMESPath are left out.
type clusterPolicySpec struct {
	Admission               bool   `json:"admission"`
	Background              bool   `json:"background"`
	ValidationFailureAction string `json:"validationFailureAction"`
	Rules                   []struct {
		Name             string              `json:"name"`
		Match            resourceFilters     `json:"match"`
		Exclude          resourceFilters     `json:"exclude"`
		CELPreconditions []v1.MatchCondition `json:"celPreconditions"`
		Validate         struct {
			FailureAction string `json:"failureAction"`
			Message       string `json:"message"`
			CEL           struct {
				Expressions      []v1.Validation      `json:"expressions"`
				Variables        []v1.Variable        `json:"variables"`
				AuditAnnotations []v1.AuditAnnotation `json:"auditAnnotations"`
				ParamKind        v1.ParamKind         `json:"paramKind"`
				ParamRef         v1.ParamRef          `json:"paramRef"`
				Generate         bool                 `json:"generate"`
			} `json:"cel"`
		} `json:"validate"`
	} `json:"rules"`
}

type resourceFilters struct {
	resourceFilter
	Any []resourceFilter `json:"any"`
	All []resourceFilter `json:"all"`
}

type resourceFilter struct {
	Resources struct {
		Kinds             []string             `json:"kinds"`
		Names             []string             `json:"names"`
		Namespaces        []string             `json:"namespaces"`
		Operations        []string             `json:"operations"`
		Annotations       map[string]string    `json:"annotations"`
		Selector          metav1.LabelSelector `json:"selector"`
		NamespaceSelector metav1.LabelSelector `json:"namespaceSelector"`
	} `json:"resources"`
	Roles        []string `json:"roles"`
	ClusterRoles []string `json:"clusterRoles"`
	Subjects     []any    `json:"subjects"`
}

var clusterPolicyChoices = func() []policy.Choice {
	actions := []string{"Enforce", "Audit"}
	all := []policy.Choice{
		{Path: "spec.validationFailureAction", Values: actions}, {Path: "spec.rules.*.validate.failureAction", Values: actions},
	}
	for _, filter := range []string{"match", "match.any.*", "match.all.*", "exclude", "exclude.any.*", "exclude.all.*"} {
		all = append(all, policy.Choice{Path: "spec.rules.*." + filter + ".resources.operations.*", Values: model.Operations})
	}
	return all
}()
