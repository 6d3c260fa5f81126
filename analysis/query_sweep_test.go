package analysis_test

import (
	"cmp"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/internal/testenv"
)

func askAbout(t testing.TB, snapshot *analysis.Snapshot, path, text string, offset int) asked {
	return asked{
		Snapshot: snapshot.WithOverlay(path, text), t: t, path: path, text: text, offset: offset, within: analysis.Span{End: len(text)},
	}
}

func (q asked) require(holds bool, what string, answer any) {
	q.t.Helper()
	if !holds {
		q.t.Fatalf("%s: %+v, in\n%s", what, answer, q.text[:q.offset]+cursorMark+q.text[q.offset:])
	}
}

// isSound reports whether a span lies in the text, and cuts no character.
func (q asked) isSound(span analysis.Span) bool {
	return 0 <= span.Start && span.Start <= span.End && q.within.Covers(span) && utf8.ValidString(q.text[span.Start:span.End])
}

func (q asked) isOnOneLine(span analysis.Span) bool {
	return q.isSound(span) && !strings.ContainsAny(q.text[span.Start:span.End], "\r\n")
}

// atCursor are the queries about a place, each with what must hold of any answer.
var atCursor = []func(asked){
	func(q asked) {
		for _, item := range orFail(q.Complete(q.t.Context(), q.path, q.offset))(q.t) {
			q.require(item.Label != "" && q.isOnOneLine(item.Edit.Span) && item.Edit.Span.Contains(q.offset),
				"an editor would drop this completion", item)
		}
	},
	func(q asked) {
		hover := orFail(q.Hover(q.t.Context(), q.path, q.offset))(q.t)
		q.require(hover == nil || q.isSound(hover.Span) && hover.Span.Contains(q.offset), "the hover is elsewhere", hover)
	},
	func(q asked) {
		help := orFail(q.SignatureHelp(q.t.Context(), q.path, q.offset))(q.t)
		q.require(help == nil || help.Active < len(help.Signatures), "no signature is active", help)
	},
	func(q asked) {
		for _, link := range orFail(q.Definition(q.t.Context(), q.path, q.offset))(q.t) {
			q.require(q.isSound(link.Origin) && link.Target.Span.End <= len(link.Target.File.Text), "the link is astray", link)
		}
	},
	func(q asked) {
		edits, err := q.Rename(q.t.Context(), q.path, q.offset, "renamed")
		references := orFail(q.References(q.t.Context(), q.path, q.offset))(q.t)
		if err != nil || len(edits) == 0 {
			return
		}
		renamed := analysis.Apply(q.text, edits)
		added := strings.Count(renamed, "renamed") - strings.Count(q.text, "renamed")
		q.require(added == len(references) || strings.Contains(q.text, "renamed"), "the edits are not the references", edits)
	},
}

// askAboutFile checks the answers that need no cursor.
func (q asked) askAboutFile() {
	ctx, end := q.t.Context(), 0
	for _, token := range orFail(q.Tokens(ctx, q.path))(q.t) {
		q.require(token.Kind != "" && end <= token.Span.Start && token.Span.Start < token.Span.End &&
			q.isOnOneLine(token.Span), "the token is astray", token)
		end = token.Span.End
	}
	for _, hint := range slices.Concat(orFail(q.TypeHints(ctx, q.path, q.within))(q.t), orFail(q.CostHints(ctx, q.path, q.within))(q.t)) {
		q.require(hint.Label != "" && q.isSound(analysis.Span{End: hint.Offset}), "the hint is astray", hint)
	}
	for _, document := range orFail(q.Symbols(ctx, q.path))(q.t) {
		for _, symbol := range append(document.Children, document) {
			q.require(symbol.Name != "" && q.isSound(symbol.Span) && symbol.Span.Covers(symbol.Location.Span),
				"an editor would refuse this symbol", symbol)
		}
	}
}

// halfTyped leaves out the rest of the cursor's line.
func halfTyped(text string, offset int) string {
	return text[:offset] + text[offset+strings.Index(text[offset:]+"\n", "\n"):]
}

// sweep asks about one offset in every stride: as the file is, or as it was while that line was typed.
func sweep(t *testing.T, root, path string, stride int) {
	snapshot, text := analysis.Open(analysis.Options{Roots: []string{root}}), testenv.Read(t, path)
	random := rand.New(rand.NewPCG(5, uint64(len(text))))
	whole := askAbout(t, snapshot, path, text, 0)
	whole.askAboutFile()
	for offset := range text {
		if random.IntN(stride) != 0 {
			continue
		}
		typing := askAbout(t, snapshot, path, halfTyped(text, offset), offset)
		whole.offset = offset
		atCursor[random.IntN(len(atCursor))](whole)
		atCursor[random.IntN(len(atCursor))](typing)
		if random.IntN(20) == 0 {
			typing.askAboutFile()
		}
	}
}

func TestQueriesAtEveryOffset(t *testing.T) {
	testenv.Sweep(t)
	strides := map[string]int{
		"replica-limit/replica-limit.yaml": 1, "pod-defaults/pod-defaults.yaml": 1,
		"replica-limit/replica-limit.test.yaml": 5, "backup-crd/backups.yaml": 10,
	}
	for name, stride := range strides {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := testenv.Root("examples", name)
			sweep(t, filepath.Dir(path), path, stride)
		})
	}
}

func TestQueriesOnPublicPolicies(t *testing.T) {
	root := testenv.Corpus(t, "kubescape")
	snapshot := analysis.Open(analysis.Options{Roots: []string{root}})
	swept := 0
	for _, path := range orFail(snapshot.Files(t.Context()))(t) {
		if strings.Contains(testenv.Read(t, path), "\nkind: ValidatingAdmissionPolicy\n") {
			sweep(t, root, path, 400)
			swept++
		}
	}
	if swept == 0 {
		t.Fatal("no policy was found")
	}
}

// TestQueriesOnDamagedCases types YAML's and Helm's punctuation at random places of the cases about keys and renaming.
func TestQueriesOnDamagedCases(t *testing.T) {
	testenv.Sweep(t)
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{
		"\n", "  ", "- ", ": ", "{", "}", "[", ",", "'", `"`, "#", "*a", "&a ", "---\n",
		"{{", "}}", "{{ if .Values.a }}", "{{ else }}", "{{ end }}", "variables", "variables.count",
	}
	for _, name := range []string{"keys", "rename", "gatekeeper"} {
		a := readQueryArchive(t, filepath.Join("testdata", "query", name+".txtar"))
		for range 150 {
			q := a.prepare(t, a.cases[random.IntN(len(a.cases))], "\n")
			text, offset := q.text, max(q.offset, 0)
			for range 1 + random.IntN(2) {
				at, piece := random.IntN(len(text)+1), pieces[random.IntN(len(pieces))]
				if text = text[:at] + piece + text[at:]; at < offset {
					offset += len(piece)
				}
			}
			for _, ask := range atCursor {
				ask(askAbout(t, q.Snapshot, q.path, text, offset))
			}
		}
	}
}

// FuzzQueries starts from the cases in testdata/query. The text takes the place of a file in the first archive's workspace.
func FuzzQueries(f *testing.F) {
	var dir string
	for _, path := range queryArchives(f) {
		a := readQueryArchive(f, path)
		dir = cmp.Or(dir, a.dir)
		for i := 0; i < len(a.cases); i += 4 {
			q := a.prepare(f, a.cases[i], "\n")
			f.Add(q.text, uint(max(q.offset, 0)))
		}
	}
	snapshot := analysis.Open(analysis.Options{Roots: []string{dir}, Confine: true})
	f.Fuzz(func(t *testing.T, text string, cursor uint) {
		offset := int(cursor % uint(len(text)+1))
		if !utf8.ValidString(text[:offset]) || !utf8.ValidString(text[offset:]) || strings.HasPrefix(text, "\ufeff") {
			t.Skip("an editor sends characters, and no byte order mark")
		}
		q := askAbout(t, snapshot, filepath.Join(dir, "policy.yaml"), text, offset)
		for _, ask := range atCursor {
			ask(q)
		}
		q.askAboutFile()
	})
}

// TestEachKeyOfTheExamplesIsOffered types each key's line again, as far as its first two letters.
func TestEachKeyOfTheExamplesIsOffered(t *testing.T) {
	testenv.Sweep(t)
	for _, name := range []string{
		"replica-limit/replica-limit.yaml", "pod-defaults/pod-defaults.yaml", "backup-crd/backups.yaml", "kyverno/registries.yaml",
		"gatekeeper/template.yaml", "gatekeeper/constraint.yaml", "ocm/shop.yaml",
	} {
		path := testenv.Root("examples", name)
		snapshot, text := analysis.Open(analysis.Options{Roots: []string{filepath.Dir(path)}}), testenv.Read(t, path)
		for _, doc := range orFail(snapshot.File(path))(t).Documents() {
			doc.Root.Walk(func(node *source.Node) bool {
				// The header decides what is offered, and the keys of a map are the author's.
				if node.Key == nil || node.Name == "apiVersion" || node.Name == "kind" ||
					slices.Contains([]string{"properties", "labels", "matchLabels", "annotations", "data"}, node.Parent.Name) {
					return true
				}
				cursor := node.Key.Span.Start + 2
				typed := text[:cursor] + text[node.Key.Span.End:]
				if !node.InFlow() && !strings.Contains(text[cursor:node.Span.End], "\n") {
					typed = halfTyped(text, cursor)
				}
				q := askAbout(t, snapshot, path, typed, cursor)
				if q.completions("offers", []string{node.Name}) == nil {
					t.Errorf("%s:%d: %s is not offered", name, node.Line(), node.Path())
				}
				return true
			})
		}
	}
}
