package suite

import (
	"reflect"
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/plugins"
	"github.com/preadmit/preadmit/analysis/internal/shape"
)

// APIVersion is that of preadmit's own test files.
const APIVersion = "preadmit/v1"

const admissionKind = "AdmissionTest"

// The types below are the AdmissionTest format. After a change, `go test ./analysis -run Schemas -update-schemas`.

type admissionFile struct {
	APIVersion formatVersion    `json:"apiVersion" jsonschema:"The version of the test format."`
	Kind       formatKind       `json:"kind" jsonschema:"Marks the file as a test of admission."`
	Metadata   map[string]any   `json:"metadata,omitempty" jsonschema:"For other tools. The annotation config.kubernetes.io/local-config makes Kustomize skip the file."`
	Server     admission.Server `json:"server,omitempty" jsonschema:"policies: requests meet policies and CRDs. full: also the default admission plugins, and each built-in kind's own validation. Default: policies."`
	Policies   []entry          `json:"policies,omitempty" jsonschema:"What is under test: policies, bindings and CRDs. Default: the adjacent file, x.yaml for x.test.yaml."`
	Cluster    []entry          `json:"cluster,omitempty" jsonschema:"What exists already: Namespaces, params, CRDs, RBAC objects, bindings, other policies."`
	Defaults   *caseFields      `json:"defaults,omitempty" jsonschema:"Case fields for every case that does not give them."`
	Cases      []namedCase      `json:"cases" jsonschema:"The requests to try, each with what must come of it."`
}

type namedCase struct {
	Name string `json:"name" jsonschema:"What the case shows. It is unique in the file."`
	caseFields
}

type caseFields struct {
	Object      ObjectSource        `json:"object,omitempty" jsonschema:"What the client sends: an inline object, a path, or {from, kind, name, patch}."`
	OldObject   ObjectSource        `json:"oldObject,omitempty" jsonschema:"The stored object that is updated or deleted."`
	Operation   admission.Operation `json:"operation,omitempty" jsonschema:"Default: object alone creates, both objects update, oldObject alone deletes; exec, attach, portforward and proxy connect; scale updates."`
	Subresource string              `json:"subresource,omitempty" jsonschema:"Such as status, scale, ephemeralcontainers, eviction or exec. The object is then what the client sends: a Scale, an Eviction, a PodExecOptions."`
	Parent      ObjectSource        `json:"parent,omitempty" jsonschema:"The stored object that a subresource request is about, where that is not oldObject."`
	Namespace   string              `json:"namespace,omitempty" jsonschema:"The namespace of objects that name none. Default: default."`
	User        *user               `json:"user,omitempty" jsonschema:"Who sends the request. Always in system:authenticated."`
	DryRun      bool                `json:"dryRun,omitempty" jsonschema:"Whether the request is a dry run. Default: false."`
	Params      ObjectSource        `json:"params,omitempty" jsonschema:"The param object of a policy that has no binding."`
	Cluster     []entry             `json:"cluster,omitempty" jsonschema:"Added to the file's cluster for this case alone. The same kind, namespace and name replaces."`
	Expect      expectation         `json:"expect,omitempty" jsonschema:"An outcome, or a map of conditions that must all hold."`
}

type user struct {
	Username string              `json:"username,omitempty" jsonschema:"Default: preadmit. A service account is system:serviceaccount:NAMESPACE:NAME."`
	UID      string              `json:"uid,omitempty" jsonschema:"The user's unique identifier."`
	Groups   []string            `json:"groups,omitempty" jsonschema:"The user's groups. A service account with none gets its usual two."`
	Extra    map[string][]string `json:"extra,omitempty" jsonschema:"Further attributes from the authenticator."`
}

type expectation struct {
	Outcome          admission.Outcome `json:"outcome,omitempty" jsonschema:"deny: refused by a false rule, a schema, a plugin or the kind's own validation. error: refused for another cause, such as a mutation that made the object invalid, or an expression failed. warn, audit: admitted with a false rule under that action. allow: admitted, and something under test ran. skip: admitted, and nothing under test ran."`
	By               *decider          `json:"by,omitempty" jsonschema:"The policy, and the binding if given, or the plugin that the outcome came from."`
	Allowed          *bool             `json:"allowed,omitempty" jsonschema:"Whether the client sees success."`
	Code             *int              `json:"code,omitempty" jsonschema:"The refusal's HTTP code."`
	Reason           *string           `json:"reason,omitempty" jsonschema:"The refusal's Status.reason, such as Invalid or Forbidden."`
	Message          texts             `json:"message,omitempty" jsonschema:"Text, or a list of texts, that the refusal's message contains."`
	Violations       []string          `json:"violations,omitempty" jsonschema:"One entry for each rule that is false, in any order, with text that its message contains. An empty list means none."`
	Warnings         []string          `json:"warnings,omitempty" jsonschema:"One entry for each warning, with text that it contains. An empty list means no warning."`
	AuditAnnotations map[string]string `json:"auditAnnotations,omitempty" jsonschema:"Values of audit annotations, keyed as in the audit log: POLICY/KEY."`
	Contains         map[string]any    `json:"contains,omitempty" jsonschema:"Fields that the resulting object has. A list matches whole and in order, its items again as parts."`
	Absent           []string          `json:"absent,omitempty" jsonschema:"JSON pointers that the resulting object does not have."`
	Object           ObjectSource      `json:"object,omitempty" jsonschema:"The whole resulting object. Both sides are defaulted and normalised."`
	Ignore           []string          `json:"ignore,omitempty" jsonschema:"JSON pointers to leave out when comparing with object."`
	Changed          []string          `json:"changed,omitempty" jsonschema:"JSON pointers. Mutations changed something under each, and nothing elsewhere."`
	Unchanged        *bool             `json:"unchanged,omitempty" jsonschema:"Whether the mutations left the object as it was."`
	Idempotent       *bool             `json:"idempotent,omitempty" jsonschema:"Whether running the mutations again on the result changes nothing."`
}

type decider struct {
	Policy  string     `json:"policy,omitempty" jsonschema:"The name of a policy or a CRD."`
	Binding string     `json:"binding,omitempty" jsonschema:"The name of a binding of that policy."`
	Plugin  pluginName `json:"plugin,omitempty" jsonschema:"The admission plugin that refused the request, under server: full."`
}

// ObjectSource is a field that gives one object: inline, as a path, or derived from another. Loader.Object reads it.
type ObjectSource struct{ shape.Raw }

type derivedObject struct {
	From  base   `json:"from" jsonschema:"The object to start from: a path, or an inline object."`
	Kind  string `json:"kind,omitempty" jsonschema:"Picks the document of this kind from the file."`
	Name  string `json:"name,omitempty" jsonschema:"Picks the document of this name from the file."`
	Patch patch  `json:"patch,omitempty" jsonschema:"A map is a merge patch, in which null removes a field. A list is a JSON patch."`
}

type patchOperation struct {
	Op    patchVerb `json:"op" jsonschema:"What to do."`
	Path  string    `json:"path" jsonschema:"A JSON pointer to the place to do it."`
	From  string    `json:"from,omitempty" jsonschema:"For move and copy, a JSON pointer to the source."`
	Value any       `json:"value,omitempty" jsonschema:"For add, replace and test."`
}

type inlineObject struct {
	APIVersion string `json:"apiVersion" jsonschema:"The object's group and version."`
	Kind       string `json:"kind" jsonschema:"The object's kind."`
	Metadata   any    `json:"metadata,omitempty" jsonschema:"The object's name, namespace, labels and annotations."`
	Spec       any    `json:"spec,omitempty" jsonschema:"The object's desired state."`
}

type chartEntry struct {
	Chart  string `json:"chart" jsonschema:"The folder of a Helm chart, which is rendered with the helm program."`
	Values values `json:"values,omitempty" jsonschema:"The chart's values: the path of a file, or a map."`
}

type kustomizeEntry struct {
	Kustomize string `json:"kustomize" jsonschema:"A folder that is built with the kustomize program."`
}

type (
	entry         struct{ shape.Raw }
	base          struct{ shape.Raw }
	patch         struct{ shape.Raw }
	values        struct{ shape.Raw }
	texts         []string
	formatVersion string
	formatKind    string
	patchVerb     string
	pluginName    string
)

func inlineSchema() *shape.Schema {
	schema := shape.Of[inlineObject](nil)
	schema.AdditionalProperties = nil
	return schema
}

var operationSchema = sync.OnceValue(func() *shape.Schema {
	return shape.Of[patchOperation](shape.Overrides{
		reflect.TypeFor[patchVerb](): shape.Enum("add", "remove", "replace", "move", "copy", "test"),
	})
})

// ObjectSchema is the schema of an ObjectSource. It is shared: never change it.
var ObjectSchema = sync.OnceValue(func() *shape.Schema {
	derived := shape.Of[derivedObject](shape.Overrides{
		reflect.TypeFor[base]():  {Types: []string{"string", "object"}},
		reflect.TypeFor[patch](): {Types: []string{"object", "array"}, Items: operationSchema()},
	})
	return shape.AnyOf(&shape.Schema{Types: []string{"string", "null"}}, derived, inlineSchema())
})

var admissionSchema = sync.OnceValue(func() *shape.Schema {
	text := &shape.Schema{Type: "string"}
	outcome := shape.Enum(admission.Allow, admission.Deny, admission.Warn, admission.Audit, admission.Skip, admission.Error)
	overrides := shape.Overrides{
		reflect.TypeFor[formatVersion]():       shape.Enum(APIVersion),
		reflect.TypeFor[formatKind]():          shape.Enum(admissionKind),
		reflect.TypeFor[admission.Operation](): shape.Enum(admission.Create, admission.Update, admission.Delete, admission.Connect),
		reflect.TypeFor[admission.Outcome]():   outcome,
		reflect.TypeFor[admission.Server]():    shape.Enum(admission.Policies, admission.Full),
		reflect.TypeFor[pluginName]():          shape.Enum(plugins.Names()...),
		reflect.TypeFor[texts]():               {Types: []string{"string", "array"}, Items: text},
		reflect.TypeFor[values]():              {Types: []string{"string", "object"}},
		reflect.TypeFor[ObjectSource]():        ObjectSchema(),
	}
	overrides[reflect.TypeFor[entry]()] = shape.AnyOf(text, inlineSchema(), shape.Of[chartEntry](overrides), shape.Of[kustomizeEntry](nil))
	overrides[reflect.TypeFor[expectation]()] = shape.AnyOf(outcome, shape.Of[expectation](overrides))
	return shape.Of[admissionFile](overrides)
})
