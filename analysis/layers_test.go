package analysis

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

// TestLayers holds the rules of docs/architecture.md: what the code under each path must never import.
func TestLayers(t *testing.T) {
	const ours = `github.com/preadmit/preadmit/`
	rules := []struct{ path, except, forbidden string }{
		{`^(lsp|cmd|internal)/`, ``, `^k8s.io/|cel-go`},
		{`^lsp/`, ``, `^(os/exec|net/http)$`},
		{`^analysis/`, ``, `^go.lsp.dev/|cobra|^` + ours + `(lsp|cmd|internal)`},
		{`^analysis/internal/`, `/(workspace|apiserver|generate)/`, `^(os|os/exec|net)$`},
		{`^analysis/internal/source/`, ``, `cel-go|^` + ours},
		{`^analysis/internal/(diag|workspace)/`, ``, `cel-go|^k8s.io/`},
		{`^analysis/internal/(policy|schema|kube)/`, ``, `/internal/(flow|admission|check|suite|query)$`},
		{`^analysis/internal/(flow|admission)/`, ``, `/internal/(check|suite|query)$`},
	}
	checked := make([]int, len(rules))
	err := filepath.WalkDir(testenv.Root(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == "node_modules" || entry.Name() == ".tools") {
			return fs.SkipDir
		}
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		name := filepath.ToSlash(path[len(testenv.Root())+1:])
		for i, rule := range rules {
			if !regexp.MustCompile(rule.path).MatchString(name) || rule.except != "" && regexp.MustCompile(rule.except).MatchString(name) {
				continue
			}
			checked[i]++
			for _, imported := range file.Imports {
				if regexp.MustCompile(rule.forbidden).MatchString(strings.Trim(imported.Path.Value, `"`)) {
					t.Errorf("%s imports %s", name, imported.Path.Value)
				}
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for i, count := range checked {
		if count == 0 {
			t.Errorf("no file matches %s", rules[i].path)
		}
	}
}
