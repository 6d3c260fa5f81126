package main

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

// tabStop matches $1, ${1:default} and ${1|first,second|}.
var tabStop = regexp.MustCompile(`\$\d+|\$\{\d+:((?:\\.|[^}])*)\}|\$\{\d+\|([^,|]*)[^}]*\}`)

// snippetsAsInserted gives the text of each of the extension's snippets, with every placeholder left as it is.
func snippetsAsInserted(t *testing.T) map[string]string {
	var snippets map[string]struct{ Body []string }
	if err := json.Unmarshal([]byte(testenv.Read(t, testenv.Root("editors", "vscode", "snippets.json"))), &snippets); err != nil {
		t.Fatal(err)
	}
	texts := map[string]string{}
	for name, snippet := range snippets {
		texts[name] = strings.ReplaceAll(tabStop.ReplaceAllString(strings.Join(snippet.Body, "\n"), "$1$2"), `\}`, "}") + "\n"
	}
	return texts
}

func indented(text string, columns int) string {
	return regexp.MustCompile(`(?m)^(.)`).ReplaceAllString(text, strings.Repeat(" ", columns)+"$1")
}

const crdBeforeRules = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kilns.example.com}
spec:
  group: example.com
  names: {kind: Kiln, plural: kilns}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              properties: {fuel: {type: string}}
`

// A snippet that is only a part goes where it belongs, among the others. Not even a note may be reported.
func TestSnippetsAreClean(t *testing.T) {
	snippets := snippetsAsInserted(t)
	policy, test := snippets["Validating policy"], snippets["Test file"]
	places := map[string]func(text string) map[string]string{
		"Validating binding": func(text string) map[string]string { return map[string]string{"a.yaml": policy, "b.yaml": text} },
		"Validation": func(text string) map[string]string {
			return map[string]string{"a.yaml": strings.Replace(policy, "---\n", indented(text, 4)+"---\n", 1)}
		},
		"CRD rule": func(text string) map[string]string {
			return map[string]string{"a.yaml": crdBeforeRules + indented(text, 14)}
		},
		"Test file": func(text string) map[string]string { return map[string]string{"a.yaml": policy, "a.test.yaml": text} },
		"Test case": func(text string) map[string]string {
			return map[string]string{"a.yaml": policy, "a.test.yaml": test + indented(text, 2)}
		},
	}
	for name, text := range snippets {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{"a.yaml": text}
			if place := places[name]; place != nil {
				files = place(text)
			}
			t.Chdir(testenv.Folder(t, files))
			clean := regexp.MustCompile(`^0 errors, 0 warnings in [12] files?; .*\n\[exit 0\]\n$`)
			if output := runScriptLine(t, []string{"lint", "--strict"}); !clean.MatchString(output) {
				t.Errorf("%v\n%s", files, output)
			}
		})
	}
}
