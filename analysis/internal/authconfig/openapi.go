package authconfig

import (
	"reflect"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	return sync.OnceValue(func() *schema.Type {
		file := reflect.TypeFor[T]()
		return schema.Variable(file.Name(), describe(file))
	})
}

func describe(t reflect.Type) openAPI {
	switch {
	case t == reflect.TypeFor[metav1.Duration]():
		return untyped("") // takeBadDurations has better words for a number.
	case t.Kind() == reflect.Pointer:
		return describe(t.Elem())
	case t.Kind() == reflect.Slice:
		return list("", describe(t.Elem()))
	case t.Kind() == reflect.Bool:
		return openAPI{"type": "boolean"}
	case t.Kind() == reflect.String:
		return text("")
	case t.Kind() != reflect.Struct:
		return untyped("")
	}
	fields := properties{}
	for _, f := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
			property := describe(f.Type)
			property["enum"], fields[name] = choicesOf(t.Name()+"."+name), property
		}
	}
	return object("", "", fields)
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
