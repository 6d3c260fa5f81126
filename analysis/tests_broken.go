package analysis

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/preadmit/preadmit/analysis/internal/generated"
	"github.com/preadmit/preadmit/analysis/internal/pattern"
	"github.com/preadmit/preadmit/analysis/internal/scaffold"
)

// pathWord matches a quoted string, or a bare word.
var pathWord = pattern.Lazy(`"[^"\n]*"|'[^'\n]*'|[^\s,\[\]{}"']+`)

// guessedInputs is for a test file that is too broken to say all that it reads. It lists the neighbour that the file's
// name points to, and the files and folders that the words of its text would name.
func (r *TestRun) guessedInputs() (paths []string) {
	if len(r.Problems) == 0 || r.Label.File == nil {
		return nil
	}
	if stem, ok := strings.CutSuffix(r.Path, ".test"+filepath.Ext(r.Path)); ok {
		paths = []string{stem + ".yaml", stem + ".yml", stem + ".json", stem + ".go"}
	}
	for _, word := range pathWord().FindAllString(r.Label.File.Text, -1) {
		word = filepath.FromSlash(strings.Trim(word, `"'`))
		if wildcard := strings.IndexAny(word, "*?"); wildcard >= 0 && strings.ContainsFunc(word, unicode.IsLetter) {
			word = filepath.Dir(word[:wildcard+1])
		}
		if filepath.IsAbs(word) && filepath.Ext(word) != "" { // The others are JSON pointers.
			paths = append(paths, filepath.Clean(word))
		} else if !filepath.IsAbs(word) && word != "" {
			paths = append(paths, filepath.Join(filepath.Dir(r.Path), word))
		}
	}
	return paths
}

// MayBeMeantFor reports whether a test file that cannot be loaded looks like a test of a file, or of the CRDs of a Go file.
func (s *Snapshot) MayBeMeantFor(run *TestRun, path string) bool {
	guessed := setOf(run.guessedInputs())
	if len(guessed) == 0 {
		return false
	}
	isNamed := func(path string) bool { return isUnder(path, func(named string) bool { return guessed[named] }) }
	file, err := s.File(path)
	return isNamed(path) || err == nil && slices.ContainsFunc(generated.CopiesFor(s.workspace.View(path), file),
		func(c *generated.Copy) bool { return isNamed(c.Doc.File.Path) })
}

// FileInPlaceOfTest gives the path of a file that stands where Scaffold would put the test of a file, or "" if the place is free.
func (s *Snapshot) FileInPlaceOfTest(policyPath string) string {
	in, err := s.scaffoldInput(policyPath, "")
	if err != nil {
		return ""
	}
	if path := scaffold.UsualPlace(in); s.workspace.Exists(path) {
		return path
	}
	return ""
}
