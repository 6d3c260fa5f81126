package kyverno

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/pattern"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A controller is a resource that has a Pod's template.
type controller struct{ group, resource, kind string }

// A template is a place at which controllers keep it. Autogen makes one copy of a policy for each.
type template struct {
	path        string
	controllers []controller
}

var templates = []template{
	{"spec.template", []controller{
		{"apps", "deployments", "Deployment"}, {"apps", "statefulsets", "StatefulSet"}, {"apps", "daemonsets", "DaemonSet"},
		{"apps", "replicasets", "ReplicaSet"}, {"batch", "jobs", "Job"},
	}},
	{"spec.jobTemplate.spec.template", []controller{{"batch", "cronjobs", "CronJob"}}},
}

// controllersNode is the list that narrows autogen, or nil.
func controllersNode(spec *source.Node) *source.Node {
	return spec.At("autogen", "podControllers", "controllers")
}

// matchesOnlyPods reports whether autogen applies to a policy.
func matchesOnlyPods(match model.Match) bool {
	rules := match.Rules()
	if len(rules) != 1 || len(match.Exclusions()) > 0 || isNarrowing(match.ObjectSelector()) {
		return false
	}
	isOnly := func(key, value string) bool { return slices.Equal(rules[0].Get(key).Strings(), []string{value}) }
	return isOnly("apiGroups", "") && isOnly("apiVersions", "v1") && isOnly("resources", "pods") &&
		len(rules[0].Get("resourceNames").Items()) == 0
}

// isNarrowing reports whether a label selector asks for anything.
func isNarrowing(selector *source.Node) bool {
	return len(selector.Get("matchLabels").Fields())+len(selector.Get("matchExpressions").Items()) > 0
}

func copiesOf(doc *source.Document) (copies []*policy.Copy) {
	p := model.PolicyOf(doc)
	isOfRequests := modeOf(p.Spec) == kubernetesMode && !hasTargets(p.Spec)
	hasAutogen := doc.GroupKind().IsRunnablePolicy() || doc.GroupKind().Clusterwide() == kinds.KyvernoImages
	if !hasAutogen || !isOfRequests || !matchesOnlyPods(p.Match()) || p.Spec.Get("autogen").Templated() {
		return nil
	}
	chosen := controllersNode(p.Spec)
	for _, t := range templates {
		controllers := slices.DeleteFunc(slices.Clone(t.controllers), func(c controller) bool {
			return !chosen.IsNull() && !slices.Contains(chosen.Strings(), c.resource)
		})
		if len(controllers) == 0 {
			continue
		}
		copied := &policy.Copy{Name: nameOf(controllers), Match: matchFor(controllers, p.Match()), Insertions: t.inValidating}
		copied.Off = func() []source.Edit { return turnOff(p.Spec) }
		if p.Mutates() {
			copied.Insertions = t.inMutating
		}
		copies = append(copies, copied)
	}
	return copies
}

// turnOff empties the list of controllers, and adds as much of the way to it as is missing.
func turnOff(spec *source.Node) []source.Edit {
	holder, path := spec, []string{"autogen", "podControllers", "controllers"}
	for len(path) > 1 && len(holder.Get(path[0]).Fields()) > 0 {
		holder, path = holder.Get(path[0]), path[1:]
	}
	var value any = []any{}
	for _, key := range slices.Backward(path[1:]) {
		value = map[string]any{key: value}
	}
	return holder.SetField(path[0], value)
}

func nameOf(controllers []controller) string {
	if len(controllers) > 1 {
		return diag.Indefinite(controllers[0].kind) + " or another controller"
	}
	return diag.Indefinite(controllers[0].kind)
}

// matchFor keeps the operations and the namespaceSelector of a policy's match.
func matchFor(controllers []controller, original model.Match) *source.Node {
	byGroup := map[string][]any{}
	for _, c := range controllers {
		byGroup[c.group] = append(byGroup[c.group], c.resource)
	}
	var rules []any
	for _, group := range slices.Sorted(maps.Keys(byGroup)) {
		rules = append(rules, map[string]any{
			"apiGroups": []any{group}, "apiVersions": []any{"v1"}, "resources": byGroup[group],
			"operations": original.Rules()[0].Get("operations").Value(),
		})
	}
	match := map[string]any{"resourceRules": rules}
	if selector := original.NamespaceSelector(); !selector.IsNull() {
		match["namespaceSelector"] = selector.Value()
	}
	return source.NewFile("", source.Format(match)).Documents()[0].Root
}

// Autogen replaces text, and knows nothing of CEL. In a validating policy it does not even look for the start of a word.
var (
	validatingPrefix = pattern.Lazy(`(?:object|oldObject)\.((?:spec|metadata)(\.namespace\b)?)`)
	mutatingPrefix   = pattern.Lazy(`\b(?:object|oldObject|Object)\.(spec|metadata\.labels|metadata\.annotations)`)
	rootInitializer  = pattern.Lazy(`^\s*Object\s*\{`)
)

func (t template) inValidating(site *policy.Site) []source.Edit {
	return t.prefixes(validatingPrefix(), site.Text)
}

// prefixes puts the template's path before the first group of each match in which no second has a part.
func (t template) prefixes(prefix *regexp.Regexp, text string) (insertions []source.Edit) {
	for _, match := range prefix.FindAllStringSubmatchIndex(text, -1) {
		if len(match) == 4 || match[4] < 0 {
			insertions = append(insertions, source.Insertion(match[2], t.path+"."))
		}
	}
	return insertions
}

// inMutating leaves variables and JSON patches as they are.
func (t template) inMutating(site *policy.Site) []source.Edit {
	if !site.Is(policy.MatchCondition, policy.ApplyConfiguration) {
		return nil
	}
	insertions := t.prefixes(mutatingPrefix(), site.Text)
	start := len(rootInitializer().FindString(site.Text))
	end := closingBrace(site.Text, start)
	if start == 0 || end <= start {
		return insertions
	}
	var opening strings.Builder
	typeName, steps := "Object", strings.Split(t.path, ".")
	for _, step := range steps {
		typeName += "." + step
		fmt.Fprintf(&opening, "%s: %s{", step, typeName)
	}
	insertions = append(insertions, source.Insertion(start, opening.String()), source.Insertion(end, strings.Repeat("}", len(steps))))
	slices.SortStableFunc(insertions, func(a, b source.Edit) int { return a.Span.Start - b.Span.Start })
	return insertions
}

// closingBrace counts braces from just inside one, also those in strings, as Kyverno does. It gives -1 if they do not balance.
func closingBrace(text string, from int) int {
	depth := 1
	for i := from; i < len(text); i++ {
		switch text[i] {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

// asCopied gives a text that is no expression, such as a message, as a validating policy's copy has it.
func asCopied(text string, site *policy.Site) string {
	if site.Copy == nil {
		return text
	}
	return source.Apply(text, site.Copy.Insertions(site.WithText(text)))
}
