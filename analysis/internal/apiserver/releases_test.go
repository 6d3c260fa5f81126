//go:build programs

package apiserver_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/analysis/internal/apiserver"
	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/internal/testenv"
)

// TestEachRelease is what `make test-releases` runs. RELEASES lists folders, each with a kube-apiserver and an etcd.
func TestEachRelease(t *testing.T) {
	folders := strings.Fields(os.Getenv("RELEASES"))
	if len(folders) == 0 {
		t.Skip("RELEASES is not set")
	}
	documents := documentsUnder(t, append(strings.Fields(os.Getenv("DOCUMENTS")),
		testenv.Corpus(t), testenv.Root("testdata"), testenv.Root("examples"))...)
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			server := apiserver.StartRelease(t, folder)
			t.Run("lint", func(t *testing.T) { compareLint(t, server, documents) })
			t.Run("cost", func(t *testing.T) { compareCosts(t, server) })
		})
	}
}

// documentsUnder finds each policy, binding and CRD once, also inside lists and test files. A template is no document yet.
func documentsUnder(t *testing.T, folders ...string) (found []*source.Node) {
	seen := map[cache.Digest]bool{}
	var visit func(*source.Node)
	visit = func(node *source.Node) {
		object, _ := node.Value().(map[string]any)
		if kind := kinds.OfObject(object); !kind.IsCRD() && (kind.Group != kinds.AdmissionGroup || !isChecked(kind)) {
			for _, child := range node.Children {
				visit(child)
			}
		} else if digest, err := cache.DigestOf(object); err == nil && !seen[digest] && object["spec"] != nil {
			seen[digest], found = true, append(found, node)
		}
	}
	for _, folder := range folders {
		for _, path := range testenv.Files(t, folder, ".yaml") {
			for _, doc := range source.NewFile(path, testenv.Read(t, path)).Documents() {
				if doc.Err == nil && !doc.Partial && doc.Root != nil {
					visit(doc.Root)
				}
			}
		}
	}
	return found
}

func isChecked(kind kinds.Kind) bool {
	for _, checked := range hosts.All.Kinds() {
		if checked.Kind == kind {
			return true
		}
	}
	return false
}

// refusals are the codes whose errors always claim that the server refuses a document. An error of another code may be
// a certain mistake that the server stores, such as a field that a policy's object cannot have.
var refusals = []diag.Code{diag.CELSyntax, diag.CostLimit, diag.InvalidDocument, diag.NeedsVersion}

func compareLint(t *testing.T, server apiserver.Release, documents []*source.Node) {
	var refused, mistaken, switchedOff int
	for _, document := range documents {
		object := document.Value().(map[string]any)
		refusal, errors := server.Refusal(t, object), errorsOn(t, object, server.Minor)
		claim := slices.IndexFunc(errors, func(d analysis.Diagnostic) bool {
			return slices.Contains(refusals, d.Code) || strings.Contains(d.Message, "server refuses")
		})
		isStable := strings.HasSuffix(document.Get("apiVersion").Str(), "/v1")
		switch {
		case refusal != nil && len(errors) == 0 && refusal.Code == http.StatusNotFound && !isStable:
			switchedOff++ // Lint takes an alpha or a beta version to be switched on.
		case refusal != nil && len(errors) == 0:
			t.Errorf("%s: lint has no error, and the server says: %.400s", document.Head(), refusal.Message)
		case refusal != nil:
			refused++
		case claim >= 0:
			t.Errorf("%s: the server accepts it, and lint says: %s", document.Head(), errors[claim].Message)
		case len(errors) > 0:
			mistaken++
			t.Logf("%s: stored with a mistake: %s", document.Head(), errors[0].Message)
		}
	}
	t.Logf("%d documents: %d refused, %d stored with a mistake, %d in a version that is off",
		len(documents), refused, mistaken, switchedOff)
}

// errorsOn lints an object alone, as the server sees it.
func errorsOn(t *testing.T, object map[string]any, minor int) []analysis.Diagnostic {
	text, err := yaml.Marshal(object)
	if err != nil {
		t.Fatal(err)
	}
	dir := testenv.Folder(t, map[string]string{"document.yaml": string(text)})
	snapshot := analysis.Open(analysis.Options{Roots: []string{dir}, KubernetesVersion: release.Only(minor).Setting()})
	found, err := snapshot.Lint(t.Context(), []string{filepath.Join(dir, "document.yaml")}, analysis.LintOptions{NoTests: true})
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(found, func(d analysis.Diagnostic) bool { return d.Severity != analysis.Error })
}
