package authconfig

import (
	"sync"

	"github.com/google/cel-go/cel"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

var (
	claimsInput = &policy.Input{
		Name: "claims", Doc: "The payload of the token, once its signature, expiry and audience are checked. Its numbers are doubles.",
		Declare: func(*policy.Declarer) *cel.Type { return cel.MapType(cel.StringType, cel.AnyType) },
	}
	userInput = &policy.Input{
		Name: "user", Doc: "The user that the claim mappings have made of the token.",
		Declare: func(d *policy.Declarer) *cel.Type { return d.Object(declare(userType(), d.Minor)) },
	}
	requestInput = &policy.Input{
		Name: "request", Doc: "Who asks, and for what: the spec of the SubjectAccessReview that the webhook would be sent.",
		Declare: func(d *policy.Declarer) *cel.Type { return d.Object(declare(requestType(), d.Minor)) },
	}
)

var claimsType = sync.OnceValue(func() *schema.Type {
	const inIDTokens, inProfile = " Every ID token has it.", " It comes with the scope `profile`, if the user has one."
	const seconds = ", in seconds since 1970."
	claims := object("", "", properties{
		"iss":       text("The issuer, which is the authenticator's `issuer.url`."),
		"aud":       untyped("Whom the token is for: a string, or a list of them. One is among `issuer.audiences`."),
		"exp":       number("When the token expires" + seconds),
		"sub":       optional(text("The issuer's own ID for the user, which does not change." + inIDTokens)),
		"iat":       optional(number("When the token was issued" + seconds + inIDTokens)),
		"nbf":       optional(number("When the token becomes valid" + seconds)),
		"auth_time": optional(number("When the user logged in" + seconds)),
		"jti":       optional(text("The token's own ID. The user gets it in the extra `" + credentialID + "`.")),
		"azp":       optional(text("The client that the token was issued to.")),
		"email":     optional(text("The user's address, with the scope `email`. A username made of it needs `email_verified` too.")),
		"email_verified": optional(untyped(
			"Whether the issuer has confirmed the address. It is a bool, though some issuers send a string. Compare it with `true`.")),
		"name":               optional(text("The user's full name." + inProfile)),
		"preferred_username": optional(text("A short name, which need not be unique, and which the user may change." + inProfile)),
		"groups":             optional(untyped("The user's groups, usually a list. It is not standard, and often omitted if empty.")),
	})
	claims["additionalProperties"] = true
	return schema.Variable("Claims", claims)
})

var userType = sync.OnceValue(func() *schema.Type {
	return schema.Variable("UserInfo", object("", "", properties{
		"username": text("The name, with its prefix. It is never empty if an expression gives it."),
		"uid":      text("The user's ID, or `''` if nothing is mapped to it."),
		"groups":   texts("The groups, with their prefix. `system:authenticated` is added only later."),
		"extra":    extra("The values of `claimMappings.extra`, by key. A key whose value is empty is left out."),
	}))
})

var requestType = sync.OnceValue(func() *schema.Type {
	return schema.Variable("SubjectAccessReviewSpec", object("", "", properties{
		"user":   text("The name of the user, such as `system:serviceaccount:kube-system:coredns`."),
		"uid":    text("The user's ID, which may be empty."),
		"groups": texts("The user's groups."),
		"extra":  extra("What else the authenticator says of the user, by key."),
		"resourceAttributes": optional(object("ResourceAttributes",
			"What a request for a resource asks. A request for a path such as `/healthz`, `/version` or `/apis` has none.", properties{
				"namespace":     text("The namespace. It is empty for a resource that has none, and for a request across all of them."),
				"verb":          text("Such as `get`, `list`, `watch`, `create`, `update`, `patch`, `delete` or `deletecollection`."),
				"group":         text("The API group, which is empty for the core group."),
				"version":       text("The API version, such as `v1`."),
				"resource":      text("The plural name, such as `pods`."),
				"subresource":   text("Such as `status` or `exec`. It is empty for the resource itself."),
				"name":          text("The name of the object. It is empty for a `create`, and for most requests for a collection."),
				"fieldSelector": selector("FieldSelectorAttributes", "field", "`In` or `NotIn`."),
				"labelSelector": selector("LabelSelectorAttributes", "label", "`In`, `NotIn`, `Exists` or `DoesNotExist`."),
			})),
		"nonResourceAttributes": optional(object("NonResourceAttributes",
			"What a request for a path such as `/healthz` asks. A request for a resource has none.", properties{
				"path": text("The path of the URL."),
				"verb": text("The HTTP method in lower case, such as `get`."),
			})),
	}))
})

func selector(name, of, operators string) openAPI {
	return optional(object(name, "The "+of+" selector of a request for a collection, if it has one.", properties{
		"rawSelector": optional(text("The selector as text. kube-apiserver never sets it: read `requirements`.")),
		"requirements": list("The parts of the selector, all of which an object must meet.", object("SelectorRequirement", "", properties{
			"key":      text("The name of the " + of + "."),
			"operator": text(operators),
			"values":   texts("The values for `In` and `NotIn`."),
		})),
	}))
}

// declare repeats the server's declaration of a type, which it does not export.
func declare(t *schema.Type, minor int) *apiservercel.DeclType {
	switch t.Kind {
	case schema.List:
		return apiservercel.NewListType(declare(t.Elem(), minor), -1)
	case schema.Map:
		return apiservercel.NewMapType(apiservercel.StringType, declare(t.Elem(), minor), -1)
	case schema.Object:
		fields := map[string]*apiservercel.DeclField{}
		for _, f := range t.Fields() {
			if isSelector := f.Type().Field("requirements") != nil; !isSelector || minor >= release.RequestSelectors.Since() {
				fields[f.Name] = apiservercel.NewDeclField(f.Name, declare(f.Type(), minor), false, nil, nil)
			}
		}
		return apiservercel.NewObjectType("kubernetes."+t.Name, fields)
	}
	return apiservercel.StringType
}
