package check

import (
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/internal/testenv"
)

// corpusFiles reads the YAML below a folder of the corpus.
func corpusFiles(t testing.TB, folder string) files {
	var found files
	for _, path := range testenv.Files(t, testenv.Corpus(t, folder), ".yaml") {
		found = append(found, source.NewFile(path, testenv.Read(t, path)))
	}
	return found
}

func isTestFile(file *source.File) bool { return strings.HasSuffix(file.Path, ".test.yaml") }

// isMapKey reports whether a node reads a key of a map, where any name may be right.
func isMapKey(e *flow.Expression, n *policy.Node) bool {
	return slices.ContainsFunc(e.Info(n.Target).Types, func(t flow.Type) bool { return t.Schema != nil && t.Schema.Kind == schema.Map })
}

var everyMention = flag.Bool("every-mention", false, "misspell every mention of a field in the corpus, not just the first in each policy")

// Each field that is named in each policy is misspelt in turn, by doubling its last letter.
func TestEveryMisspeltFieldInKubescapeIsFound(t *testing.T) {
	world := slices.DeleteFunc(corpusFiles(t, "kubescape"), isTestFile)
	count := 0
	for _, file := range world {
		for index, doc := range file.Documents() {
			if !doc.GroupKind().IsPolicy() {
				continue
			}
			tried := map[string]bool{}
			for _, e := range Document(t.Context(), doc, world.around(doc.File), Options{}).Flow.Expressions {
				for n := range e.Root.All() {
					if n.Kind != policy.Select || isMapKey(e, n) || tried[n.Name] && !*everyMention {
						continue
					}
					tried[n.Name] = true
					count++
					at := e.Location(n.NameSpan)
					misspelt := n.Name + n.Name[len(n.Name)-1:]
					edited := source.NewFile(file.Path, source.Apply(file.Text, []source.Edit{{Span: at.Span, Text: misspelt}}))
					p := newPass(t.Context(), edited.Documents()[index], world.around(edited), Options{})
					p.Expressions = policy.Compile(hosts.All.Sites(p.Doc), 0)
					expressions(p)
					errors := slices.DeleteFunc(p.Diagnostics, func(d diag.Diagnostic) bool { return d.Severity != diag.Error })
					if len(errors) != 1 || errors[0].Location.Text() != misspelt || errors[0].Location.Span.Start != at.Span.Start {
						t.Errorf("%s: %s gives %s", at, misspelt, describeAll(errors))
					}
				}
			}
		}
	}
	t.Logf("%d fields misspelt", count)
	if count == 0 {
		t.Error("no field was misspelt")
	}
}

func describeAll(found []diag.Diagnostic) string {
	var lines []string
	for _, d := range found {
		lines = append(lines, describe(d))
	}
	return fmt.Sprintf("%q", lines)
}

// BenchmarkKeystroke times compiling and walking a document in which one expression has changed.
func BenchmarkKeystroke(b *testing.B) {
	for _, path := range []string{"kubescape/C-0020.yaml", "gateway-api/crds/gateway.networking.k8s.io_httproutes.yaml"} {
		b.Run(filepath.Base(path), func(b *testing.B) {
			file := source.NewFile(path, testenv.Read(b, testenv.Corpus(b, path)))
			doc := file.Documents()[0]
			for i := 0; b.Loop(); i++ {
				sites := hosts.All.Sites(doc)
				sites[0].Text += fmt.Sprintf(" // %d", i)
				p := newPass(b.Context(), doc, lookup.Alone(file), Options{})
				p.Expressions = policy.Compile(sites, 0)
				expressions(p)
			}
		})
	}
}
