package ocm

import (
	"reflect"
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/shape"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

const testKind = "ConditionTest"

// Format is that of ConditionTest files.
func Format() suite.Format {
	return suite.Format{
		Name:      testKind,
		Schema:    testSchema,
		Recognize: func(doc *source.Document) bool { return doc.Kind == testKind },
		Load:      load,
		PathKeys:  []string{"work", "cluster", "object", "objects", "from"},
		Host:      Host,
		Header:    header,
	}
}

// The types below are the ConditionTest format. After a change, `go test ./analysis -run Schemas -update`.

type testFile struct {
	APIVersion formatVersion  `json:"apiVersion" jsonschema:"The version of the test format."`
	Kind       formatKind     `json:"kind" jsonschema:"Marks the file as a test of a ManifestWork's condition rules."`
	Metadata   map[string]any `json:"metadata,omitempty" jsonschema:"For other tools. The annotation config.kubernetes.io/local-config makes Kustomize skip the file."`
	Work       workSource     `json:"work,omitempty" jsonschema:"The ManifestWork, ManifestWorkReplicaSet or AddOnTemplate: a path, an inline object, or {from, name}. Default: the adjacent file, x.yaml for x.test.yaml."`
	Cluster    []string       `json:"cluster,omitempty" jsonschema:"Files, folders or globs with CRDs of the managed cluster. They give the resource name and scope of a kind, which are guessed otherwise."`
	Cases      []caseSpec     `json:"cases" jsonschema:"States of the managed cluster, each with the conditions that must come of it."`
}

type pickedWork struct {
	From string `json:"from" jsonschema:"A file that has several works."`
	Name string `json:"name" jsonschema:"The name of the one that is meant."`
}

type caseSpec struct {
	Name    string                 `json:"name" jsonschema:"What the case shows. It is unique in the file."`
	Object  suite.ObjectSource     `json:"object,omitempty" jsonschema:"A manifest as it is in the managed cluster, status included: an inline object, a path, or {from, kind, name, patch}."`
	Objects []suite.ObjectSource   `json:"objects,omitempty" jsonschema:"Several manifests, in place of object. Then expect is about the work's rolled-up conditions."`
	Expect  map[string]expectation `json:"expect,omitempty" jsonschema:"By the type of each condition: true, false, Unknown, null if there must be no such condition, or a map of fields that must all hold."`
}

type expectation struct {
	Status  status `json:"status,omitempty" jsonschema:"The condition's status."`
	Reason  reason `json:"reason,omitempty" jsonschema:"The condition's reason. A rule that errors passes only where this is given."`
	Message texts  `json:"message,omitempty" jsonschema:"Text, or a list of texts, that the condition's message contains."`
}

type (
	workSource    struct{ shape.Raw }
	texts         []string
	formatVersion string
	formatKind    string
)

var testSchema = sync.OnceValue(func() *shape.Schema {
	// YAML reads an unquoted True as a boolean.
	statuses := []*shape.Schema{{Type: "boolean"}, shape.Enum(statusTrue, statusFalse, statusUnknown)}
	objectForms := shape.Forms(suite.ObjectSchema())
	reasons := shape.Enum(evaluated, expressionError, internalError, invalidRule, aggregated,
		present, allAvailable, notAvailable, maybeAvailable)
	overrides := shape.Overrides{
		reflect.TypeFor[formatVersion]():      shape.Enum(suite.APIVersion),
		reflect.TypeFor[formatKind]():         shape.Enum(testKind),
		reflect.TypeFor[status]():             shape.AnyOf(statuses...),
		reflect.TypeFor[reason]():             reasons,
		reflect.TypeFor[texts]():              {Types: []string{"string", "array"}, Items: &shape.Schema{Type: "string"}},
		reflect.TypeFor[suite.ObjectSource](): suite.ObjectSchema(),
		reflect.TypeFor[workSource](): shape.AnyOf(&shape.Schema{Type: "string"},
			shape.Of[pickedWork](nil), objectForms[len(objectForms)-1]),
	}
	overrides[reflect.TypeFor[expectation]()] = shape.AnyOf(append(statuses,
		&shape.Schema{Type: "null"}, shape.Of[expectation](overrides))...)
	return shape.Of[testFile](overrides)
})
