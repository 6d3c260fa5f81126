package check

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// ourGroups gives the API group of each of our kinds.
var ourGroups = sync.OnceValue(func() map[string]string {
	groups := policy.Groups()
	for _, kind := range policyKinds {
		groups[kind+"Binding"] = admissionGroup
	}
	return groups
})

var ourKinds = sync.OnceValue(func() []string { return slices.Sorted(maps.Keys(ourGroups())) })

// ResemblesKind reports whether a kind is one of ours, or a slip away from one.
func ResemblesKind(kind string) bool { return closest(kind, ourKinds()...) != "" }

// closest gives the candidate that a text is, or misspells, or "".
func closest(text string, candidates ...string) string {
	if slices.Contains(candidates, text) {
		return text
	}
	return diag.Suggest(text, candidates)
}

// MeantAsOurs is Ours, and also holds for a document with a slip in its header, even one that is not YAML.
func MeantAsOurs(doc *source.Document) bool {
	if doc.Err != nil {
		kind := closest(doc.Kind, ourKinds()...)
		return kind != "" && mayMean(doc.APIVersion, kind)
	}
	return Ours(doc) || HeaderSlip(doc) != nil
}

// mayMean tells a slip in a kind's API version from another project's group, which may have a kind of the same name.
func mayMean(apiVersion, kind string) bool {
	written, _, _ := strings.Cut(apiVersion, "/")
	group := ourGroups()[kind]
	first, domain, _ := strings.Cut(group, ".")
	isBuiltin := !strings.Contains(written, ".") && domain == "k8s.io"
	return written == "" || isBuiltin || written == first || written == domain || strings.HasSuffix(written, "."+domain) ||
		closest(written, group) != "" || source.IsPlaceholder(apiVersion)
}

// kindByShape gives the kind that a document of one of our groups has the fields of, or "".
func kindByShape(root *source.Node, group string) string {
	spec, kind := root.Get("spec"), ""
	switch {
	case spec.Get("mutations") != nil:
		kind = "MutatingAdmissionPolicy"
	case spec.Get("validations") != nil || spec.Get("matchConstraints") != nil:
		kind = "ValidatingAdmissionPolicy"
	case spec.Get("validationActions") != nil:
		kind = "ValidatingAdmissionPolicyBinding"
	case spec.Get("policyName") != nil:
		kind = "MutatingAdmissionPolicyBinding"
	case root.Get("webhooks") != nil:
		kind = "ValidatingWebhookConfiguration"
	case spec.Get("names") != nil:
		kind = crdKind
	case spec.Get("workload") != nil:
		kind = "ManifestWork"
	}
	if ourGroups()[kind] != group {
		return ""
	}
	return kind
}

// headerField finds a field of the header, under its own key or a misspelt one.
func headerField(root *source.Node, name string) *source.Node {
	if field := root.Get(name); field != nil {
		return field
	}
	for _, field := range root.Fields() {
		if closest(field.Name, name) != "" {
			return field
		}
	}
	return nil
}

// HeaderSlip reports a document that is meant as one of ours, and whose header keeps it from being one. It gives nil for any other.
func HeaderSlip(doc *source.Document) *diag.Diagnostic {
	if Ours(doc) || doc.Err != nil || doc.IsFragment() {
		return nil
	}
	root := doc.Root
	version, kind := headerField(root, "apiVersion"), headerField(root, "kind")
	if version == nil && kind == nil {
		return cutOff(doc)
	}
	meant := closest(kind.Str(), ourKinds()...)
	if group, _, _ := strings.Cut(version.Str(), "/"); meant == "" && group != "" {
		meant = kindByShape(root, group)
	}
	if meant == "" || !mayMean(version.Str(), meant) || root.Get("spec") == nil && root.Get("webhooks") == nil {
		return nil
	}
	var d diag.Diagnostic
	switch {
	case version.Templated() || kind.Templated() || doc.Templated() && (version == nil || kind == nil):
		d = undecided(root)
	case doc.Kind != meant:
		d = wrongHeaderField(root, kind, "kind", meant, meant)
	default:
		d = wrongHeaderField(root, version, "apiVersion", ourGroups()[meant]+"/"+usualVersion(meant), meant)
	}
	return &d
}

func undecided(root *source.Node) diag.Diagnostic {
	return diag.New(diag.NotChecked, root.Nearest("kind").Head(),
		"this is not checked, since a template decides what it is; %s", RenderAdvice)
}

func usualVersion(kind string) string {
	if kind == "ManifestWorkReplicaSet" || kind == "AddOnTemplate" {
		return "v1alpha1"
	}
	return "v1"
}

func wrongHeaderField(root, field *source.Node, name, value, kind string) diag.Diagnostic {
	if field != nil && field.Name != name {
		d := diag.New(diag.InvalidDocument, field.Key.Location(), "this %s has no field `%s`", kind, field.Name)
		return suggesting(d, field.Key, name, false)
	}
	d := diag.New(diag.InvalidDocument, root.Nearest(name).Head(), "this %s needs `%s: %s`", kind, name, value)
	if name == "kind" && field.Str() != "" {
		d.Message = "there is no kind `" + field.Text + "`; did you mean `" + value + "`?"
	}
	return d.WithFix(diag.Fix{Title: "Set " + name + " to " + value, Edits: root.SetField(name, value)})
}

// cutOff reports the rest of one of our documents, which a stray `---` has made a document of its own.
func cutOff(doc *source.Document) *diag.Diagnostic {
	isJSONPatch := doc.Root.At(0, "op") != nil
	if doc.Previous == nil || !Ours(doc.Previous) || doc.Root.Kind == source.Scalar || len(doc.Root.Children) == 0 || isJSONPatch {
		return nil
	}
	d := diag.New(diag.InvalidDocument, doc.Root.Head(),
		"the `---` above ends the %s, and what follows has no `apiVersion` or `kind`: remove it, or add them", doc.Previous.Kind)
	if doc.Templated() {
		d = undecided(doc.Root)
	}
	return &d
}
