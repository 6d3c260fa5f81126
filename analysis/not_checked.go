package analysis

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// celKey matches the keys that hold expressions. Where that is a common word, such as `rule`, its list's key stands for it.
var celKey = sync.OnceValue(func() *regexp.Regexp {
	var keys []string
	for _, kind := range hosts.All.Kinds() {
		for _, section := range kind.Sections {
			for _, slot := range section.Slots {
				key, _ := policy.Key(slot.Path)
				if !strings.Contains(strings.ToLower(key), "expression") {
					key, _ = policy.Key(section.Path)
				}
				keys = append(keys, key)
			}
		}
	}
	return regexp.MustCompile(`(?m)(?:^[\s-]*|[{,] *|path: .*/)(` + strings.Join(keys, "|") + `)(?::|/|$)`)
})

// hidesOurs reports whether a part of a template that is not read has expressions in it.
func hidesOurs(file *File, gap source.Gap) bool {
	return celKey().MatchString(file.Text[gap.Span.Start:gap.Span.End])
}

// gapsIn reports each `define` that has expressions, and the first branch past the limit.
func gapsIn(file *File) []Diagnostic {
	var found []Diagnostic
	pastLimit := false
	for _, gap := range file.Gaps() {
		at := Location{File: file, Span: file.LineAround(gap.Span.Start)}
		switch {
		case gap.Defined && hidesOurs(file, gap):
			found = append(found, diag.New(diag.NotChecked, at, "the body of a `define` is not checked; %s", diag.RenderAdvice))
		case !gap.Defined && !pastLimit:
			pastLimit = true
			found = append(found, diag.New(diag.NotChecked, at,
				"this branch and later ones are not checked, since the template has too many; %s", diag.RenderAdvice))
		}
	}
	return found
}

// celInPatches notes the expressions in a JSON patch, or in a patch that stands inside a kustomization.
func celInPatches(view *workspace.View, file *File) []Diagnostic {
	if !workspace.IsKustomization(file.Path) && !view.IsPatch(file.Path) {
		return nil
	}
	match := celKey().FindStringSubmatchIndex(file.Text)
	if match == nil {
		return nil
	}
	return []Diagnostic{diag.New(diag.NotChecked, Location{File: file, Span: Span{Start: match[2], End: match[3]}},
		"the expressions in such a patch are not checked; to check them, run `kustomize build | preadmit lint -`").As(Info)}
}

func tooManyNames(view *workspace.View, file *File) []Diagnostic {
	docs := file.Documents()
	i := slices.IndexFunc(docs, func(doc *source.Document) bool { return doc.Err == nil && doc.GroupKind().IsNativePolicy() })
	if i < 0 || !view.HasTooManyNames() {
		return nil
	}
	return []Diagnostic{diag.New(diag.NotChecked, docs[i].Root.Nearest("metadata", "name").Head(),
		"kustomizations give this more than %d names, and bindings to the rest are not found; lint what `kustomize build` makes",
		workspace.MaxRenames)}
}

// loneFragment notes a part of a policy or binding whose whole is nowhere, since it may as well be one that was never finished.
func loneFragment(view *workspace.View, doc *source.Document) []Diagnostic {
	if !doc.IsFragment() || !doc.GroupKind().IsNative() || lookup.From(doc.File, view).CompleteCopy(doc) != nil {
		return nil
	}
	return []Diagnostic{diag.New(diag.NotChecked, doc.Root.Nearest("metadata", "name").Head(),
		"this is taken for a patch or a stub, so what it lacks is not reported; if it is to be applied, complete its `spec`").As(Info)}
}
