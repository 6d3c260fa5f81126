// Package kaptest runs the manifests of pfnet/kaptest, in all three dialects, with kaptest's own meaning.
// Where a real API server would answer otherwise, a case still passes and gets a warning.
package kaptest

import (
	"reflect"
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/pattern"
	"github.com/preadmit/preadmit/analysis/internal/shape"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

// Format is that of kaptest manifests.
func Format() suite.Format {
	return suite.Format{
		Name: "kaptest", IsForeign: true, Schema: schema, Recognize: recognize, Load: load,
		PathKeys: []string{"policies", "validatingAdmissionPolicies", "resources", "crds"},
	}
}

var suitesKey = pattern.Lazy(`(?m)^(test|vapTest|mapTest)Suites:`)

// recognize knows a manifest by its keys, since it has no kind. Other tools also have `testSuites` or `policies`,
// but not the two together.
func recognize(doc *source.Document) bool {
	if doc.Kind != "" {
		return false
	}
	if doc.Err != nil {
		return suitesKey().MatchString(doc.File.Text[doc.Span.Start:doc.Span.End])
	}
	has := func(key string) bool { return doc.Root.Get(key) != nil }
	return has("vapTestSuites") || has("mapTestSuites") ||
		has("testSuites") && (has("policies") || has("resources") || has("validatingAdmissionPolicies")) ||
		len(doc.Root.Get("validatingAdmissionPolicies").Strings()) > 0 && len(doc.Root.Get("resources").Strings()) > 0
}

type manifest struct {
	Version                     version       `json:"version,omitempty" jsonschema:"The dialect, from 2026 on."`
	Policies                    []string      `json:"policies,omitempty" jsonschema:"The files that hold the policies."`
	ValidatingAdmissionPolicies []string      `json:"validatingAdmissionPolicies,omitempty" jsonschema:"The 2024 name of policies."`
	Resources                   []string      `json:"resources,omitempty" jsonschema:"The files that hold objects, params and Namespaces."`
	CRDs                        []string      `json:"crds,omitempty" jsonschema:"The files that hold the CRDs of custom resources."`
	SchemaLocations             []string      `json:"schemaLocations,omitempty" jsonschema:"Where kaptest finds schemas. preadmit does not read them."`
	SkipSchemaValidation        any           `json:"skipSchemaValidation,omitempty" jsonschema:"preadmit takes objects as written either way."`
	VAPTestSuites               []policySuite `json:"vapTestSuites,omitempty" jsonschema:"Tests of ValidatingAdmissionPolicies."`
	MAPTestSuites               []policySuite `json:"mapTestSuites,omitempty" jsonschema:"Tests of MutatingAdmissionPolicies."`
	TestSuites                  []policySuite `json:"testSuites,omitempty" jsonschema:"The 2024 name of vapTestSuites."`
}

type policySuite struct {
	Policy string `json:"policy" jsonschema:"The name of the policy to test."`
	Tests  []test `json:"tests" jsonschema:"Its cases."`
}

type test struct {
	Object               *reference `json:"object,omitempty" jsonschema:"The object that is created or updated, found in resources."`
	OldObject            *reference `json:"oldObject,omitempty" jsonschema:"The object that is updated or deleted, found in resources."`
	Param                *param     `json:"param,omitempty" jsonschema:"An object of the policy's paramKind, found in resources."`
	UserInfo             *userInfo  `json:"userInfo,omitempty" jsonschema:"Who sends the request."`
	Expect               decision   `json:"expect" jsonschema:"What the policy must decide."`
	DeniedMessage        string     `json:"deniedMessage,omitempty" jsonschema:"Text that the failing validation's message contains."`
	ExpectObject         *reference `json:"expectObject,omitempty" jsonschema:"The result of the mutation, found in resources."`
	DisableNameOverwrite bool       `json:"disableNameOverwrite,omitempty" jsonschema:"Keep the name of expectObject, which is otherwise replaced by the input's."`
}

type reference struct {
	Group     string `json:"group,omitempty" jsonschema:"The object's API group. Default: any."`
	Version   string `json:"version,omitempty" jsonschema:"The object's API version, which counts only beside a group. Default: any."`
	Kind      string `json:"kind,omitempty" jsonschema:"The object's kind."`
	Namespace string `json:"namespace,omitempty" jsonschema:"The object's namespace. Default: any."`
	Name      string `json:"name,omitempty" jsonschema:"The object's name."`
}

// given reports whether kaptest reads the reference. It takes one that lacks a kind or a name for none.
func (r *reference) given() bool { return r != nil && r.Kind != "" && r.Name != "" }

type param struct {
	Namespace string `json:"namespace,omitempty" jsonschema:"The object's namespace. Default: any."`
	Name      string `json:"name,omitempty" jsonschema:"The object's name."`
}

type userInfo struct {
	Name   string              `json:"name,omitempty" jsonschema:"The user's name."`
	Groups []string            `json:"groups,omitempty" jsonschema:"The user's groups."`
	Extra  map[string][]string `json:"extra,omitempty" jsonschema:"Further attributes from the authenticator."`
}

type (
	version  string
	decision string
)

const (
	admit   decision = "admit"
	deny    decision = "deny"
	failure decision = "error"
	skip    decision = "skip"
	mutate  decision = "mutate"
)

var schema = sync.OnceValue(func() *shape.Schema {
	return shape.Of[manifest](shape.Overrides{
		reflect.TypeFor[version]():  shape.Enum("v1alpha1"),
		reflect.TypeFor[decision](): shape.Enum(admit, deny, failure, skip, mutate),
	})
})
