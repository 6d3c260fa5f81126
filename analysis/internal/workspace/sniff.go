package workspace

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/marker"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Kinds that the index gives to files for something other than a kind that they name.
const (
	OpenAPI = "(openapi)"
	Kaptest = "(kaptest)"
	// OurGroup is for a file that names an API version in one of our groups, and so may be ours with a slip in its kind.
	OurGroup = "(our group)"
	// Patches is for a kustomization or a JSON patch, in which a patch may hold expressions.
	Patches = "(patches)"
	// Unreadable is for a file that cannot be read as text, and Opaque for one of those that could hold anything.
	Unreadable = "(unreadable)"
	Opaque     = "(opaque)"
	// A kustomization is known by its file's name.
	kustomizationKind = "(kustomization)"
	// testKind is also for a file that only looks like one of our tests.
	testKind = "AdmissionTest"
)

// crdsOf is the kind of a file that may define resources of a group.
func crdsOf(group string) string { return "(CRDs of " + group + ")" }

// sniffKinds lists what a file may hold. It may name too many kinds, and never too few.
func sniffKinds(path, text string, ourGroups []string) []string {
	if marker.IsGo(path) || isGoCode(path) {
		return sniffGo(path, text)
	}
	found, plain := valuesOf(text, "kind")
	capitalized, _ := valuesOf(text, "Kind")
	for _, kind := range found {
		found = append(found, strings.TrimSuffix(kind, "List"))
	}
	found = append(found, capitalized...)
	namesOurs := slices.ContainsFunc(ourGroups, func(group string) bool { return strings.Contains(text, group+"/") })
	var groups []string
	isCRD := func(name string) bool { return kinds.Named(name).Defines() }
	if slices.ContainsFunc(found, isCRD) {
		var plainGroups bool
		groups, plainGroups = valuesOf(text, "group")
		plain = plain && plainGroups
	}
	if !plain || namesOurs && len(found) == 0 {
		for _, doc := range source.NewFile(path, text).Documents() {
			found, groups = append(found, doc.Kind), append(groups, doc.Root.At("spec", "group").Str())
		}
	}
	if slices.ContainsFunc(found, isCRD) {
		found = append(found, kinds.CRD.Kind) // which a search makes of an XRD
		for _, group := range groups {
			found = append(found, crdsOf(group))
		}
	}
	// Even with a slip in its header, or with none, a test must not be passed over.
	isTest := strings.Contains(text, "preadmit/") || isNamedAsTest(path) && strings.Contains(text, "cases")
	for kind, holds := range map[string]bool{
		OurGroup:  namesOurs,
		Patches:   IsKustomization(path) || strings.Contains(text, "- op: "),
		OpenAPI:   strings.Contains(text, "x-kubernetes-group-version-kind") && strings.Contains(text, "openapi"),
		Kaptest:   strings.Contains(text, "estSuites") || strings.Contains(text, "validatingAdmissionPolicies"),
		testKind:  isTest,
		"Test":    IsKyvernoTest(path),
		crdScript: isScript(path) && changesSchemas(text),
	} {
		if holds {
			found = append(found, kind)
		}
	}
	var distinct []string
	for _, kind := range slices.Compact(slices.Sorted(slices.Values(found))) {
		distinct = append(distinct, strings.Clone(kind)) // so that the text can be freed
	}
	return distinct
}

// IsKyvernoTest reports whether a file has the name that `kyverno test` looks for.
func IsKyvernoTest(path string) bool { return filepath.Base(path) == "kyverno-test.yaml" }

// isNamedAsTest reports whether a file is called NAME.test.yaml, or the like with another ending.
func isNamedAsTest(path string) bool {
	return strings.HasSuffix(strings.TrimSuffix(path, filepath.Ext(path)), ".test")
}

// valuesOf finds each word that follows a key, at any depth. It reports false if only a parser can tell what one of them is.
func valuesOf(text, key string) (words []string, plain bool) {
	plain = !strings.Contains(text, "? "+key)
	for rest, found := text, true; found; {
		_, rest, found = strings.Cut(rest, key)
		value, isKey := strings.CutPrefix(strings.TrimLeft(rest, "\"' \t\r\n"), ":")
		if !isKey {
			continue
		}
		// Anchors, tags, comments and the header of a block may stand before the word.
		for value = strings.TrimLeftFunc(value, unicode.IsSpace); value != "" && strings.IndexByte("&!#|>", value[0]) >= 0; {
			ends := " \t\r\n"
			if value[0] == '#' {
				ends = "\r\n"
			}
			value = strings.TrimLeft(value[max(strings.IndexAny(value, ends), 1):], " \t\r\n")
		}
		unquoted := strings.TrimLeft(value, `"'`)
		after := strings.TrimLeftFunc(unquoted, isWordChar)
		if strings.HasPrefix(value, "*") || strings.HasPrefix(value, `"`) && strings.HasPrefix(after, `\`) {
			plain = false
		}
		if word := unquoted[:len(unquoted)-len(after)]; word != "" {
			words = append(words, word)
		}
	}
	return words, plain
}

func isWordChar(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '.' || r == '-'
}
