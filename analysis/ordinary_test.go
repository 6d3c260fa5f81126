package analysis

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/internal/testenv"
)

// findings gives each diagnostic's code and the text that it underlines, in an order that no layout changes.
func findings(found []Diagnostic) []string {
	var lines []string
	for _, d := range found {
		if isGrave(d) {
			lines = append(lines, fmt.Sprintf("%s %s", d.Code, strings.Trim(d.Location.Text(), `"`)))
		}
	}
	slices.Sort(lines)
	return lines
}

func asList(t *testing.T, text string, change func(object map[string]any)) map[string]any {
	var items []any
	for doc := range strings.SplitSeq(text, "---\n") {
		var object map[string]any
		if err := yaml.Unmarshal([]byte(doc), &object); err != nil {
			t.Fatal(err)
		}
		if object["kind"] != "AdmissionTest" {
			change(object)
		}
		items = append(items, object)
	}
	return map[string]any{"apiVersion": "v1", "kind": "List", "items": items}
}

func asExported(object map[string]any) {
	metadata := object["metadata"].(map[string]any)
	metadata["uid"], metadata["resourceVersion"], metadata["generation"] = "0b5c", "812", 3
	metadata["creationTimestamp"] = "2026-01-02T03:04:05Z"
	metadata["managedFields"] = []any{
		map[string]any{
			"manager": "kubectl", "operation": "Update", "fieldsType": "FieldsV1",
			"fieldsV1": map[string]any{"f:spec": map[string]any{".": map[string]any{}}},
		},
	}
	switch object["kind"] {
	case "ValidatingAdmissionPolicy":
		object["status"] = map[string]any{"observedGeneration": 3, "typeChecking": map[string]any{}}
	case "CustomResourceDefinition":
		object["status"] = map[string]any{
			"storedVersions": []any{"v1"}, "conditions": nil, "acceptedNames": map[string]any{"kind": "", "plural": ""},
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	same := func(text string) string { return text }
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	encoded := func(data []byte, err error) string {
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	for name, variant := range map[string]struct {
		path string
		save func(string) string
	}{
		"clean":           {"%s.yaml", same},
		"odd path":        {"mes règles/%s 1.YML", same},
		"CRLF":            {"%s.yaml", crlf},
		"BOM":             {"%s.yaml", func(text string) string { return "\ufeff" + text }},
		"no last newline": {"%s.yaml", strings.TrimSpace},
		"empty documents": {"%s.yaml", func(text string) string { return "---\n# nothing\n---\n\n---\n" + text + "...\n---\n" }},
		"comments":        {"%s.yaml", func(text string) string { return strings.ReplaceAll(text, ":\n", ": # kind: x\n# ---\n") }},
		"trailing blanks": {"%s.yaml", func(text string) string { return strings.ReplaceAll(text, "\n", " \t\n") }},
		"anchors and merge": {"%s.yaml", func(text string) string {
			return regexp.MustCompile(`(?m)^kind: (\w+)`).ReplaceAllString(text, "<<: &k {kind: $1}")
		}},
		"PowerShell": {"%s.yaml", func(text string) string {
			return encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(crlf(text))))
		}},
		"JSON": {"%s.json", func(text string) string {
			return strings.ReplaceAll(encoded(json.MarshalIndent(asList(t, text, func(map[string]any) {}), "", "\t")), "😀", `\ud83d\ude00`)
		}},
		"kubectl get": {"%s.yaml", func(text string) string { return encoded(yaml.Marshal(asList(t, text, asExported))) }},
	} {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{}
			for _, file := range []string{"policy", "crd", "test"} {
				files[fmt.Sprintf(variant.path, file)] = variant.save(testenv.Read(t, "testdata/ordinary/"+file+".yaml"))
			}
			got := slices.DeleteFunc(findings(lintAlone(t, files, "")), func(line string) bool {
				return strings.HasPrefix(line, "test-failed") && !strings.Contains(line, "on purpose") && !strings.Contains(line, "too big")
			})
			if diff := cmp.Diff([]string{"test-failed wrong on purpose", "unguarded-field colour", "unknown-field colur"},
				got); diff != "" {
				t.Errorf("(-want +got)\n%s", diff)
			}
		})
	}
}
