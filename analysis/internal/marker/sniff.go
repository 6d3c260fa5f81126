package marker

import (
	"go/build/constraint"
	"go/parser"
	"go/token"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/pattern"
)

// IsGo reports whether a file is Go, by its name.
func IsGo(path string) bool { return filepath.Ext(path) == ".go" }

// IsCompiled reports whether a Go file is, by its name, part of its package.
func IsCompiled(path string) bool {
	name := filepath.Base(path)
	return IsGo(name) && !strings.HasSuffix(name, "_test.go") && name[0] != '_' && name[0] != '.'
}

// A Summary is what can be told of a Go file without parsing more than its imports.
type Summary struct {
	// Declares is set if it may have types, or something that bears on them.
	Declares bool
	// Validates is set if it may have a marker that is checked.
	Validates bool
	// Generates is set for a program of a project's own that makes CRDs, and may add anything to them.
	Generates bool
	Group     string
	// Imports are given only for a file that may have types of an API.
	Imports []string
}

var (
	checkedMarker = pattern.Lazy(`^[ \t]*//[ \t\x{a0}]*` +
		`(?:\+kubebuilder:(?:validation:|object:root)|\+k8s:immutable|[+<]? ?[\w:]+:(?i:x-?val)|\+openshift:val)`)
	groupMarker = pattern.Lazy(`^//\s*\+groupName:?=\s*"?([\w.-]+)`)
)

// Sniff summarises a Go file.
func Sniff(path, text string) (s Summary) {
	if !IsCompiled(path) {
		return s
	}
	hasMarker := false
	for line := range strings.Lines(text) {
		switch {
		case strings.HasPrefix(line, "type "), strings.HasPrefix(line, "func (") && strings.Contains(line, ") Marshal"):
			s.Declares = true
		case !strings.HasPrefix(strings.TrimLeft(line, " \t"), "//"):
		case constraint.IsGoBuild(line):
			if isNeverBuilt(line) {
				return Summary{Generates: generates(text)}
			}
		case strings.ContainsAny(line, "+:"):
			hasMarker = hasMarker || strings.Contains(line, "+")
			s.Validates = s.Validates || checkedMarker().MatchString(line)
			if !strings.Contains(line, "+groupName") {
				continue
			}
			if match := groupMarker().FindStringSubmatch(line); match != nil {
				s.Group = match[1]
			}
		}
	}
	s.Generates = generates(text)
	if s.Declares && (hasMarker || strings.Contains(text, `json:"`)) {
		parsed, _ := parser.ParseFile(token.NewFileSet(), "", text, parser.ImportsOnly|parser.SkipObjectResolution) // never nil
		for _, spec := range parsed.Imports {
			path, _ := strconv.Unquote(spec.Path.Value)
			s.Imports = append(s.Imports, path)
		}
	}
	s.Declares = s.Declares || s.Validates || s.Group != "" ||
		strings.Contains(text, "+versionName") || strings.Contains(text, "+kubebuilder:skip")
	return s
}

func generates(text string) bool {
	return strings.Contains(text, `"sigs.k8s.io/controller-tools/pkg/crd"`)
}

// isNeverBuilt reports whether a constraint needs one of the tags by which files are kept out of a build.
func isNeverBuilt(line string) bool {
	expression, err := constraint.Parse(line)
	if tag, isOne := expression.(*constraint.TagExpr); err == nil && isOne {
		return tag.Tag == "ignore" || tag.Tag == "tools" || tag.Tag == "generate"
	}
	return false
}
