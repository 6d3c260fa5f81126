package scaffold

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/version"

	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// draftCase is a case that lacks only its expectation.
type draftCase struct {
	name   string
	remark string
	fields map[string]any
}

// request is a resource that a rule matches, and an operation on it.
type request struct {
	*schema.Resource
	operation string
	name      string // from resourceNames
	guessed   bool
}

// wildcardSamples is how many resources stand for a rule with a wildcard.
const wildcardSamples = 2

// requests lists one request for each resource that a policy's rules match, and an update too if the policy compares
// with the old object.
func requests(catalog *schema.Catalog, p *model.Policy, bindingRules []model.Rule) []request {
	readsOld := strings.Contains(p.Doc.Root.Location().Text(), "oldObject")
	var found []request
	for _, rule := range p.Match().Rules() {
		// A policy for any resource leaves the choice to its binding.
		if len(bindingRules) == 0 || !slices.Contains(rule.Get("resources").Strings(), "*") {
			found = append(found, requestsOf(catalog, rule, rule, readsOld)...)
			continue
		}
		for _, narrower := range bindingRules {
			found = append(found, requestsOf(catalog, narrower, rule, readsOld)...)
		}
	}
	return found
}

// requestsOf lists the requests for a rule's resources, with the operations that the wider rule has too.
func requestsOf(catalog *schema.Catalog, rule, wider model.Rule, withUpdate bool) []request {
	var found []request
	resources, guessed := matchedResources(catalog, rule)
	for _, resource := range resources {
		first := true
		for _, operation := range model.Operations {
			matches := slices.Contains(resource.Operations, operation) && rule.HasOperation(operation) && wider.HasOperation(operation)
			if matches && (first || withUpdate && operation == "UPDATE") {
				found = append(found, request{resource, operation, rule.At("resourceNames", 0).Str(), guessed})
				first = false
			}
		}
	}
	return found
}

func matchedResources(catalog *schema.Catalog, rule model.Rule) (matched []*schema.Resource, guessed bool) {
	groups, versions, entries := rule.Groups(), rule.Versions(), rule.Get("resources").Strings()
	for _, entry := range entries {
		candidates := slices.DeleteFunc(rule.Resources(catalog, entry), func(r *schema.Resource) bool { return len(r.Operations) == 0 })
		slices.SortStableFunc(candidates, func(a, b *schema.Resource) int {
			return cmp.Or(familiarity(b)-familiarity(a), strings.Compare(a.Group, b.Group), strings.Compare(a.Path(), b.Path()),
				version.CompareKubeAwareVersionStrings(b.Version, a.Version))
		})
		candidates = slices.CompactFunc(candidates, func(a, b *schema.Resource) bool { return a.Group == b.Group && a.Path() == b.Path() })
		if strings.Contains(entry, "*") {
			candidates = candidates[:min(len(candidates), wildcardSamples)]
		}
		matched = append(matched, candidates...)
	}
	if matched != nil || len(groups) == 0 || len(versions) == 0 || len(catalog.Resources(groups[0])) > 0 {
		return matched, false
	}
	for _, entry := range entries {
		if entry != "" && !strings.Contains(entry, "/") {
			matched = append(matched,
				guessResource(groups[0], strings.Replace(versions[0], "*", "v1", 1), strings.Replace(entry, "*", "examples", 1)))
		}
	}
	return matched, true
}

func familiarity(r *schema.Resource) int {
	return slices.Index([]string{"namespaces", "configmaps", "deployments", "pods"}, r.Path())
}

// guessResource makes up a kind for a resource that has no CRD in the workspace.
func guessResource(group, version, plural string) *schema.Resource {
	singular := strings.TrimSuffix(plural, "s")
	if stem, ok := strings.CutSuffix(plural, "ies"); ok {
		singular = stem + "y"
	} else if stem, ok := strings.CutSuffix(plural, "sses"); ok {
		singular = stem + "ss"
	}
	singular = cmp.Or(singular, plural)
	return &schema.Resource{
		Group: group, Version: version, Name: plural, Namespaced: true, Operations: []string{"CREATE", "UPDATE", "DELETE"},
		Kind: schema.GVK{Group: group, Version: version, Kind: strings.ToUpper(singular[:1]) + singular[1:]},
	}
}

// draft writes the case for a request. The selectors are those that its object must satisfy.
func (r request) draft(catalog *schema.Catalog, namespace string, selectors ...*source.Node) draftCase {
	kind := r.Kind
	if owners := catalog.Match([]string{r.Group}, []string{r.Version}, []string{r.Name}); len(owners) > 0 {
		kind = owners[0].Kind
	}
	object := minimalObject(catalog, kind)
	if r.name != "" {
		metadata(object)["name"] = r.name
	}
	if r.Namespaced && (namespace != "" || r.guessed) {
		metadata(object)["namespace"] = cmp.Or(namespace, "default")
	}
	label(object, selectors...)

	c := draftCase{name: fmt.Sprintf("%s a minimal %s", strings.ToLower(r.operation), kind.Kind), fields: map[string]any{}}
	switch {
	case r.Kind != kind:
		sent := minimalObject(catalog, r.Kind)
		if sent["metadata"] != nil {
			metadata(sent)["name"] = metadata(object)["name"]
		}
		c.fields["parent"], c.fields["object"] = object, sent
	case r.operation == "CREATE":
		c.fields["object"] = object
	case r.operation == "DELETE":
		c.fields["oldObject"] = object
	default:
		c.fields["oldObject"], c.fields["object"] = object, runtime.DeepCopyJSON(object)
	}
	if r.Subresource != "" {
		c.name = fmt.Sprintf("%s of a minimal %s", r.Subresource, kind.Kind)
		c.fields["subresource"], c.fields["operation"] = r.Subresource, r.operation
	}
	if r.guessed {
		c.remark = fmt.Sprintf("No CRD for %s.%s was found, so the kind is a guess. Add the CRD to `cluster`.", r.Name, r.Group)
	}
	return c
}
