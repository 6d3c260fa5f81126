package analysis

import (
	"bytes"
	"encoding/json"
	"flag"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/analysis/internal/query"
	"github.com/preadmit/preadmit/analysis/internal/shape"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
	"github.com/preadmit/preadmit/internal/testenv"
)

var updateSchemas = flag.Bool("update-schemas", false, "rewrite the files in schemas/")

func schemaPath(name string) string {
	return testenv.Root("schemas", strings.ToLower(name)+".schema.json")
}

func TestSchemasAreCurrent(t *testing.T) {
	schemas := map[string]*shape.Schema{"settings": query.SettingsSchema().CloneSchemas()}
	for _, format := range hosts.TestFormats() {
		if !format.IsForeign {
			schemas[format.Name] = format.Schema().CloneSchemas()
		}
	}
	for name, schema := range schemas {
		schema.Schema, schema.Title = "http://json-schema.org/draft-07/schema#", "preadmit "+name
		text, err := json.MarshalIndent(schema, "", "  ")
		if err != nil {
			t.Fatal(err)
		}
		if *updateSchemas {
			testenv.Write(t, schemaPath(name), string(text)+"\n")
		}
		if testenv.Read(t, schemaPath(name)) != string(text)+"\n" {
			t.Errorf("%s is out of date: go test ./analysis -run Schemas -update-schemas", filepath.Base(schemaPath(name)))
		}
	}
}

// validate asks an independent validator about a document.
func validate(t *testing.T, name string, doc *source.Document) error {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile(schemaPath(name))
	if err != nil {
		t.Fatal(err)
	}
	text, err := json.Marshal(doc.Value())
	if err != nil {
		t.Fatal(err)
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return schema.Validate(value)
}

func TestSchemasAcceptTheExamples(t *testing.T) {
	paths := append(testenv.Files(t, testenv.Root("examples"), ".test.yaml"),
		filepath.Join("internal", "suite", "testdata", "v1.test.yaml"))
	for _, path := range paths {
		doc := source.NewFile(path, testenv.Read(t, path)).Documents()[0]
		if err := validate(t, doc.Kind, doc); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestSchemasTellRightFromWrong(t *testing.T) {
	const header = "apiVersion: " + suite.APIVersion + "\nkind: AdmissionTest\n"
	for _, c := range []struct {
		schema, text string
		valid        bool
	}{
		{"settings", `{kubernetesVersion: "1.34", rules: {unbound-policy: "off"}, assume: {items: 4}}`, true},
		{"settings", `{rules: {unbound-polcy: "off"}}`, false},
		{"settings", `{overrides: [{paths: [a], rules: {unbound-policy: loud}}]}`, false},
		{"AdmissionTest", header + "cases: [{name: a, object: a.yaml, expect: deny}]", true},
		{"AdmissionTest", header + "cases: [{name: a, object: a.yaml, expect: denied}]", false},
		{"AdmissionTest", header + "cases: [{name: a, object: {form: a.yaml}, expect: deny}]", false},
		{"AdmissionTest", header + "cases: [{name: a, object: a.yaml, expect: {mesage: a}}]", false},
	} {
		if err := validate(t, c.schema, source.NewFile("", c.text).Documents()[0]); (err == nil) != c.valid {
			t.Errorf("%s: got %v", c.text, err)
		}
	}
}
