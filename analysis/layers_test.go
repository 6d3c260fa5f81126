package analysis

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/internal/testenv"
)

// restricted are the imports that only the named packages may have. Other libraries are open to all.
var restricted = map[string]string{
	`^(os|os/exec)$`: "preadmit lsp report newfile heapfloor workspace apiserver",
	`^net$`:          "apiserver",
	`^net/http$`:     "apiserver admission",
	`^go\.lsp\.dev/`: "lsp",
	`/cobra$`:        "preadmit",
	`/golang-lru/`:   "cache",
	`/cel-go/`: "query check flow meaning cost ocm dra compare search mutate mutant coverage explain admission model crd interpret " +
		"secret policy skew authconfig kyverno gatekeeper engine",
	`^k8s\.io/`: "query check flow cost ocm fleet dra kaptest scaffold witness probe compare search sample olm apiserver suite eval " +
		"admission plugins model crd kube interpret policy generated schema source objectdiff skew authconfig kyverno engine kyvernotest " +
		"gatekeeper gator crossplane",
}

// productFiles parses the source of the product, by package. Tests and the programs that build it are left out.
func productFiles(t *testing.T) map[string][]*ast.File {
	files := map[string][]*ast.File{}
	for _, top := range []string{"analysis", "cmd", "internal", "lsp"} {
		err := filepath.WalkDir(testenv.Root(top), func(name string, entry fs.DirEntry, err error) error {
			if err == nil && slices.Contains([]string{"testdata", "testenv", "bench", "generate", "typecheck"}, entry.Name()) {
				return fs.SkipDir
			}
			if err != nil || filepath.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
			dir := filepath.Base(filepath.Dir(name))
			files[dir] = append(files[dir], file)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return files
}

// documentedLayers gives the line of each package in the list that docs/architecture.md starts with.
func documentedLayers(t *testing.T) map[string]int {
	const descriptionColumn = 36
	layers := map[string]int{}
	list := strings.Split(testenv.Read(t, testenv.Root("docs", "architecture.md")), "```")[1]
	for number, line := range strings.Split(strings.TrimSpace(strings.TrimPrefix(list, "text")), "\n") {
		for name := range strings.FieldsSeq(line[:descriptionColumn]) {
			layers[path.Base(name)] = number
		}
	}
	return layers
}

func TestImportsGoDownTheDocumentedLayers(t *testing.T) {
	layers, packages := documentedLayers(t), productFiles(t)
	for name := range layers {
		if packages[name] == nil {
			t.Errorf("docs/architecture.md lists %s, which is no package", name)
		}
	}
	for name, files := range packages {
		if _, listed := layers[name]; !listed {
			t.Errorf("docs/architecture.md does not list %s", name)
		}
		for _, file := range files {
			for _, spec := range file.Imports {
				imported := strings.Trim(spec.Path.Value, `"`)
				isOurs := strings.HasPrefix(imported, "github.com/preadmit/preadmit/") && !strings.Contains(imported, "/docs/")
				if isOurs && layers[path.Base(imported)] <= layers[name] {
					t.Errorf("%s imports %s, which is not below it", name, imported)
				}
				for pattern, allowed := range restricted {
					if !slices.Contains(strings.Fields(allowed), name) && regexp.MustCompile(pattern).MatchString(imported) {
						t.Errorf("%s imports %s, which is only for: %s", name, imported, allowed)
					}
				}
			}
		}
	}
}

// A package that spells a host's kind, or compares a host, has knowledge that belongs to that host.
func TestOnlyHostsKnowTheirKinds(t *testing.T) {
	names := map[string]bool{}
	for _, kind := range hosts.All.Kinds() {
		names[kind.Kind.Kind], names[kind.Group] = true, true
	}
	isHost := func(e ast.Expr) bool {
		selector, ok := e.(*ast.SelectorExpr)
		return ok && selector.Sel.Name == "Host"
	}
	for name, files := range productFiles(t) {
		for _, file := range files {
			ast.Inspect(file, func(node ast.Node) bool {
				switch node := node.(type) {
				case *ast.BinaryExpr:
					if isHost(node.X) && isHost(node.Y) {
						t.Errorf("%s compares hosts: give the host a field that says what differs", name)
					}
				case *ast.SwitchStmt:
					if isHost(node.Tag) {
						t.Errorf("%s switches on a host: give the host a field that says what differs", name)
					}
				case *ast.BasicLit:
					// kube lists every built-in group, and check those that have dropped a version.
					text, _ := strconv.Unquote(node.Value)
					listsGroups := strings.Contains(text, ".") && (name == "kube" || name == "check")
					if names[text] && !listsGroups && !slices.Contains([]string{"kinds", "ocm", "dra", "authconfig"}, name) {
						t.Errorf("%s spells %s: ask package kinds, or the host", name, text)
					}
				}
				return true
			})
		}
	}
}
