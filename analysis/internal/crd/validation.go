package crd

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// An adapter keeps a CRD's rules from the server's validation, which would compile
// them all again and is slow at it. The few conditions that it puts on a rule
// besides compiling are checked here instead.
type adapter struct {
	doc *source.Document
	// owners are the schema nodes that have rules.
	owners map[*source.Node]bool
	// doubted are the rules that some default may break. The server gets those, and has the last word.
	doubted map[*source.Node]bool
}

func checkRules(r *policy.Review) policy.Adapter {
	rules := adapter{r.Doc, map[*source.Node]bool{}, map[*source.Node]bool{}}
	for _, e := range r.Expressions {
		if !e.Is(policy.Rule) {
			continue
		}
		if !rules.owners[e.Owner] {
			rules.owners[e.Owner] = true
			for _, entry := range e.Owner.Get(rulesKey).Items() {
				checkMessage(r, entry)
			}
			checkTyped(r, e)
		}
		if e.Checked == nil || len(e.Issues) > 0 || e.Node.Templated() {
			continue
		}
		checkOldSelf(r, e)
		for _, value := range defaultsOf(e.Owner) {
			if !checkByVersion(r, e, value) && !holdsOf(e, value.Value()) {
				rules.doubted[e.Node] = true
			}
		}
	}
	return rules
}

// defaultsOf lists the values for a schema node in its own default, and in those of the nodes around it.
func defaultsOf(node *source.Node) []*source.Node {
	var values []*source.Node
	if own := node.Get("default"); !own.IsNull() {
		values = append(values, own)
	}
	switch holder := node.Parent; {
	case holder.Name == "properties" && holder.Get("type").Str() == "":
		for _, object := range defaultsOf(holder.Parent) {
			if value := object.Get(node.Name); !value.IsNull() {
				values = append(values, value)
			}
		}
	case node.Name == "items" || node.Name == "additionalProperties":
		for _, container := range defaultsOf(holder) {
			values = append(values, container.Children...)
		}
	}
	return values
}

func (a adapter) Substitute(node *source.Node) (any, bool) {
	if node.Name == "description" && node.Kind == source.Scalar && node.Text != "" {
		return "-", true
	}
	if node.Name == "selectableFields" && node.Parent.Parent == node.Doc.Root.At("spec", "versions") &&
		len(node.Parent.At("schema", "openAPIV3Schema").Fields()) == 0 {
		return nil, true // The server panics on these where the schema is missing.
	}
	if node.Name != rulesKey || !a.owners[node.Parent] {
		return nil, false
	}
	var entries []any
	needed := false
	for _, item := range node.Items() {
		entry := map[string]any{}
		keys := []string{"reason", "fieldPath"}
		if a.doubted[item.Get("rule")] {
			keys = append(keys, "rule", "message")
			entry["optionalOldSelf"] = item.Get("optionalOldSelf").Value() == true
		}
		for _, key := range keys {
			if text, ok := item.Get(key).Value().(string); ok && !item.Get(key).Templated() {
				entry[key], needed = text, true
			}
		}
		needed = needed || item.Get("rule") == nil
		entries = append(entries, entry)
	}
	if !needed {
		return nil, true
	}
	// One blank rule stops the server compiling its neighbours, but for the defaults.
	return append(entries, map[string]any{}), true
}

// renamed are the fields that the server's errors name as its internal type does.
var renamed = []string{
	"spec.conversion.webhookClientConfig", "spec.conversion.webhook.clientConfig",
	"spec.conversion.conversionReviewVersions", "spec.conversion.webhook.conversionReviewVersions",
	".JSONPath", ".jsonPath",
}

// hoisted are moved up to the internal spec where all versions have the same.
var hoisted = map[string]string{
	"validation": "schema", "subresources": "subresources", "additionalPrinterColumns": "additionalPrinterColumns",
	"selectableFields": "selectableFields",
}

func (a adapter) Sources(name string) []fieldpath.Path {
	switch name {
	case "spec.names.singular", "spec.names.listKind":
		return []fieldpath.Path{{"spec", "names", "kind"}}
	case "metadata.name":
		return []fieldpath.Path{{"spec", "names", "plural"}, {"spec", "group"}}
	}
	return nil
}

// ungated is an annotation on what OpenShift's generator merges into a CRD. No server is sent that.
const ungated = "feature-gate.release.openshift.io/"

// Paths leaves out an error that repeats another, or is about a withheld rule.
func (a adapter) Paths(err *field.Error) []string {
	doc := a.doc
	path := strings.NewReplacer(renamed...).Replace(err.Field)
	spec := doc.Root.Get("spec")
	if strings.HasPrefix(path, "status") || path == "spec.version" || withheld(doc, path) || err.BadValue == ungated {
		return nil
	}
	for internal, external := range hoisted {
		if rest, ok := strings.CutPrefix(path, "spec."+internal); ok {
			var paths []string
			for i := range spec.Get("versions").Items() {
				paths = append(paths, fmt.Sprintf("spec.versions[%d].%s%s", i, external, rest))
			}
			return slices.DeleteFunc(paths, func(path string) bool { return withheld(doc, path) })
		}
	}
	return []string{path}
}

// withheld reports whether a path is about a rule's text or message. A rule that the document itself lacks is not.
func withheld(doc *source.Document, path string) bool {
	if !strings.HasPrefix(path, "spec.versions") || !strings.Contains(path, rulesKey+"[") {
		return false
	}
	if entry, ok := strings.CutSuffix(path, "].rule"); ok {
		node := doc.Root.At(fieldpath.Parse(doc.Value(), entry+"]")...)
		return node == nil || node.Get("rule") != nil
	}
	return strings.HasSuffix(path, "].message")
}
