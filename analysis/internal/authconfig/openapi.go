package authconfig

import (
	"reflect"

	configv1 "k8s.io/apiserver/pkg/apis/apiserver/v1"
	"k8s.io/kubernetes/pkg/kubeapiserver/authorizer/modes"

	"github.com/preadmit/preadmit/analysis/internal/schema"
)

type (
	openAPI    = map[string]any
	properties = map[string]any
)

func untyped(doc string) openAPI { return openAPI{"description": doc} }
func text(doc string) openAPI    { return openAPI{"type": "string", "description": doc} }
func number(doc string) openAPI  { return openAPI{"type": "number", "description": doc} }
func texts(doc string) openAPI   { return list(doc, text("")) }

func list(doc string, item openAPI) openAPI {
	return openAPI{"type": "array", "description": doc, "items": item}
}

func extra(doc string) openAPI {
	return openAPI{"type": "object", "description": doc, "additionalProperties": texts("")}
}

func object(name, doc string, fields properties) openAPI {
	return openAPI{"type": "object", "title": name, "description": doc, "properties": fields}
}

func optional(property openAPI) openAPI {
	property["x-cel-optional"] = true
	return property
}

// schemaOf derives the schema of a file from its Go type, since Kubernetes publishes none. All its versions have the same fields.
func schemaOf[T any]() func() *schema.Type {
	return schema.OfGoType[T](reflect.TypeFor[T]().Name(), choicesOf)
}

// choicesOf gives the values to offer for a required field that is missing.
func choicesOf(field string) (choices []any) {
	switch field {
	case "AuthorizerConfiguration.type":
		for _, mode := range modes.AuthorizationModeChoices {
			choices = append(choices, mode)
		}
	case "WebhookConfiguration.failurePolicy":
		return []any{configv1.FailurePolicyDeny, configv1.FailurePolicyNoOpinion}
	case "WebhookConfiguration.subjectAccessReviewVersion", "WebhookConfiguration.matchConditionSubjectAccessReviewVersion":
		return []any{"v1"}
	case "WebhookConnectionInfo.type":
		return []any{configv1.AuthorizationWebhookConnectionInfoTypeKubeConfigFile}
	}
	return choices
}
