// Package gator runs the suites of Gatekeeper's `gator verify`, with the meaning that they have there.
package gator

import (
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/shape"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

const group, kind = "test.gatekeeper.sh", "Suite"

// Format is that of a Suite.
func Format() suite.Format {
	return suite.Format{
		Name: "gator", Kind: kind, IsForeign: true, Schema: schema, Load: load,
		Recognize: func(doc *source.Document) bool { return doc.Kind == kind && doc.Group() == group },
		PathKeys:  []string{"template", "constraint", "expansion", "object", "inventory"},
	}
}

type suiteFile struct {
	APIVersion string `json:"apiVersion" jsonschema:"test.gatekeeper.sh/v1alpha1."`
	Kind       string `json:"kind" jsonschema:"Suite."`
	Metadata   any    `json:"metadata,omitempty" jsonschema:"The name of the suite."`
	Tests      []test `json:"tests,omitempty" jsonschema:"Each is a template with one constraint, and their cases."`
	Skip       bool   `json:"skip,omitempty" jsonschema:"Run none of the tests."`
}

type test struct {
	Name       string     `json:"name,omitempty" jsonschema:"The name of the test."`
	Template   string     `json:"template,omitempty" jsonschema:"The file that starts with the ConstraintTemplate."`
	Constraint string     `json:"constraint,omitempty" jsonschema:"The file that starts with the constraint."`
	Cases      []testCase `json:"cases,omitempty" jsonschema:"The objects to hold against the constraint."`
	Invalid    bool       `json:"invalid,omitempty" jsonschema:"Expect the template's schema to refuse the constraint. No cases run."`
	Expansion  string     `json:"expansion,omitempty" jsonschema:"A file of ExpansionTemplates. preadmit does not run such a test."`
	Skip       bool       `json:"skip,omitempty" jsonschema:"Run none of the cases."`
}

type testCase struct {
	Name       string      `json:"name,omitempty" jsonschema:"The name of the case."`
	Object     string      `json:"object,omitempty" jsonschema:"A file with one object, or with one AdmissionReview."`
	Inventory  []string    `json:"inventory,omitempty" jsonschema:"Files with other objects. CEL cannot read them, but a namespaceSelector sees the Namespaces."`
	Assertions []assertion `json:"assertions,omitempty" jsonschema:"What must hold of the violations. There is at least one."`
	Skip       bool        `json:"skip,omitempty" jsonschema:"Do not run the case."`
}

type assertion struct {
	Violations any    `json:"violations,omitempty" jsonschema:"yes, no, or their exact number. Default: yes."`
	Message    string `json:"message,omitempty" jsonschema:"A regular expression. Only the violations in whose message it finds a match count."`
}

var schema = sync.OnceValue(func() *shape.Schema { return shape.Of[suiteFile](nil) })
