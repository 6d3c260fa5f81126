// Package kyvernotest runs the suites of `kyverno test`, with that command's own meaning: objects get no defaults, and a
// resource that no policy matches passes whatever is expected of it. Such a case still passes here, and gets a warning.
package kyvernotest

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/shape"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

const group, kind = "cli.kyverno.io", "Test"

// Format is that of kyverno-test.yaml.
func Format() suite.Format {
	return suite.Format{
		Name: "kyverno", Kind: kind, IsForeign: true, Schema: schema, Load: load,
		Recognize: recognize,
		PathKeys: []string{
			"policies", "resources", "exceptions", "paramResources", "variables", "userinfo", "context", "clusterResources",
			"patchedResources", "resourceFiles",
		},
	}
}

// recognize also goes by the file's name, as Kyverno does: its own suites have other groups, and old ones no header.
func recognize(doc *source.Document) bool {
	return doc.Kind == kind && doc.Group() == group ||
		workspace.IsKyvernoTest(doc.File.Path) && (doc.Kind == kind || doc.Kind == "" && (doc.Err != nil || at(doc.Root, "results") != nil))
}

type testFile struct {
	APIVersion           string         `json:"apiVersion" jsonschema:"cli.kyverno.io/v1alpha1."`
	Kind                 string         `json:"kind" jsonschema:"Test."`
	Metadata             map[string]any `json:"metadata,omitempty" jsonschema:"The name of the test."`
	Name                 any            `json:"name,omitempty" jsonschema:"The older place for the name."`
	Policies             []string       `json:"policies,omitempty" jsonschema:"The files or folders that hold the policies."`
	Resources            []string       `json:"resources,omitempty" jsonschema:"The files or folders that hold the objects to send."`
	Exceptions           []string       `json:"exceptions,omitempty" jsonschema:"The files that hold PolicyExceptions."`
	ParamResources       []string       `json:"paramResources,omitempty" jsonschema:"The files that hold the params of native policies."`
	Variables            string         `json:"variables,omitempty" jsonschema:"A file with what values can have."`
	Values               map[string]any `json:"values,omitempty" jsonschema:"namespaces, namespaceSelector, subresources, and request.operation under globalValues."`
	UserInfo             string         `json:"userinfo,omitempty" jsonschema:"A file whose userInfo sends each request."`
	Context              string         `json:"context,omitempty" jsonschema:"A file whose spec.resources and spec.images answer resource.Get and image.GetMetadata."`
	ClusterResources     []string       `json:"clusterResources,omitempty" jsonschema:"Files whose spec.resources and spec.crds make up a cluster."`
	APICallResponses     []apiResponse  `json:"apiCallResponses,omitempty" jsonschema:"The answers to http.Get and http.Post."`
	GlobalContextEntries []contextEntry `json:"globalContextEntries,omitempty" jsonschema:"The answers to globalContext.Get."`
	Results              []result       `json:"results,omitempty" jsonschema:"What each policy must make of some resources."`
	TargetResources      []string       `json:"targetResources,omitempty" jsonschema:"Objects that a policy changes later. preadmit does not run such a test."`
	JSONPayload          string         `json:"jsonPayload,omitempty" jsonschema:"The older form of jsonPayloads."`
	JSONPayloads         []string       `json:"jsonPayloads,omitempty" jsonschema:"preadmit does not run such a test."`
	HTTPPayloads         []string       `json:"httpPayloads,omitempty" jsonschema:"preadmit does not run such a test."`
	EnvoyPayloads        []string       `json:"envoyPayloads,omitempty" jsonschema:"preadmit does not run such a test."`
}

type apiResponse struct {
	URL      string `json:"url,omitempty" jsonschema:"The whole URL of the call."`
	URLPath  string `json:"urlPath,omitempty" jsonschema:"The path of a ClusterPolicy's call."`
	Method   string `json:"method,omitempty" jsonschema:"GET or POST. Default: either."`
	Response struct {
		StatusCode int `json:"statusCode,omitempty" jsonschema:"Default: 200."`
		Body       any `json:"body" jsonschema:"The policy finds it under body."`
	} `json:"response" jsonschema:"The answer."`
}

type contextEntry struct {
	Name          string   `json:"name" jsonschema:"The name of the GlobalContextEntry."`
	Data          any      `json:"data,omitempty" jsonschema:"Its data."`
	Resources     []any    `json:"resources,omitempty" jsonschema:"Its data, as a list of objects."`
	ResourceFiles []string `json:"resourceFiles,omitempty" jsonschema:"The files that hold those objects."`
	FieldPath     string   `json:"fieldPath,omitempty" jsonschema:"JMESPath, which preadmit does not run."`
	Projections   []any    `json:"projections,omitempty" jsonschema:"JMESPath, which preadmit does not run."`
}

type result struct {
	Policy                 string    `json:"policy" jsonschema:"The name of a policy."`
	Result                 status    `json:"result" jsonschema:"What it must make of each resource. A fail is a warn if the policy is not scored."`
	Resources              []any     `json:"resources,omitempty" jsonschema:"NAME or NAMESPACE/NAME, of any kind. Default: all."`
	ResourceSpecs          []any     `json:"resourceSpecs,omitempty" jsonschema:"More resources, each by group, version, namespace and name."`
	Operation              operation `json:"operation,omitempty" jsonschema:"On UPDATE both objects are the resource. Default: CREATE."`
	PatchedResources       string    `json:"patchedResources,omitempty" jsonschema:"A file with the resources as the mutations must leave them."`
	FailOnMissingResources bool      `json:"failOnMissingResources,omitempty" jsonschema:"Fail if that file lacks a resource, which is else not checked."`
	Kind                   string    `json:"kind,omitempty" jsonschema:"For the reader. It picks no resource."`
	Rule                   any       `json:"rule,omitempty" jsonschema:"For a ClusterPolicy."`
	GeneratedResource      string    `json:"generatedResource,omitempty" jsonschema:"For a policy that generates."`
	GeneratedResources     []string  `json:"generatedResources,omitempty" jsonschema:"For a policy that generates."`
	CloneSourceResource    string    `json:"cloneSourceResource,omitempty" jsonschema:"For a policy that generates."`

	IsValidatingPolicy          bool `json:"isValidatingPolicy,omitempty" jsonschema:"For the reader."`
	IsMutatingPolicy            bool `json:"isMutatingPolicy,omitempty" jsonschema:"For the reader."`
	IsGeneratingPolicy          bool `json:"isGeneratingPolicy,omitempty" jsonschema:"For the reader."`
	IsDeletingPolicy            bool `json:"isDeletingPolicy,omitempty" jsonschema:"For the reader."`
	IsImageValidatingPolicy     bool `json:"isImageValidatingPolicy,omitempty" jsonschema:"For the reader."`
	IsValidatingAdmissionPolicy bool `json:"isValidatingAdmissionPolicy,omitempty" jsonschema:"For the reader."`
	IsMutatingAdmissionPolicy   bool `json:"isMutatingAdmissionPolicy,omitempty" jsonschema:"For the reader."`
}

type (
	status    string
	operation string
)

const (
	pass    status = "pass"
	fail    status = "fail"
	warn    status = "warn"
	failure status = "error"
	skip    status = "skip"
)

var schema = sync.OnceValue(func() *shape.Schema {
	return shape.Of[testFile](shape.Overrides{
		reflect.TypeFor[status]():    shape.Enum(pass, fail, warn, failure, skip),
		reflect.TypeFor[operation](): shape.Enum("CREATE", "UPDATE", "DELETE"),
	})
})

// at reads keys as Kyverno's decoder does.
var at = (*source.Node).AtAnyCase

// check is Loader.Check, and lets pass what Kyverno's decoder does: a key in another case, and an empty value.
func check(l *suite.Loader, node *source.Node, name string, schema *shape.Schema) bool {
	return l.Report(slices.DeleteFunc(shape.Check(node, name, schema), func(mistake shape.Mistake) bool {
		isKnown := func(key string) bool { return strings.EqualFold(key, mistake.Node.Text) }
		isKey := slices.ContainsFunc(node.Fields(), func(field *source.Node) bool { return field.Key == mistake.Node })
		isOptional := mistake.Node.IsNull() && !slices.Contains(schema.Required, mistake.Node.Name)
		return isKey && slices.ContainsFunc(schema.PropertyOrder, isKnown) || isOptional
	})...)
}
