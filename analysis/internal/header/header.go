// Package header finds the documents that are meant for a host, and that a typo in `apiVersion` or `kind` keeps from it.
package header

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// NearestKind finds the kind of a host that a name is, or is one typo away from. It gives nil if there is none.
func NearestKind(hosts policy.Hosts, name string) *policy.Kind {
	all := hosts.Kinds()
	names := make([]string, len(all))
	for i, kind := range all {
		names[i] = kind.Kind.Kind
	}
	if i := slices.Index(names, closest(name, names...)); i >= 0 {
		return all[i]
	}
	return nil
}

// closest gives the candidate that a text is, or misspells, or "".
func closest(text string, candidates ...string) string {
	if slices.Contains(candidates, text) {
		return text
	}
	return diag.Suggest(text, candidates)
}

// MeantFor is Hosts.Reads, and also holds for a document with a typo in its header, even one that is not YAML.
func MeantFor(hosts policy.Hosts, doc *source.Document) bool {
	if doc.Err != nil {
		kind := NearestKind(hosts, doc.Kind)
		return kind != nil && mayMean(doc.APIVersion, kind) && kind.Concerns(doc)
	}
	return hosts.Reads(doc) || Check(hosts, doc) != nil
}

// mayMean tells a typo in a group from another project's group, which may have a kind of the same name.
func mayMean(apiVersion string, kind *policy.Kind) bool {
	written, _, _ := strings.Cut(apiVersion, "/")
	first, domain, _ := strings.Cut(kind.Group, ".")
	if !strings.Contains(domain, ".") {
		domain = kind.Group
	}
	// The domain x-k8s.io is for Kubernetes' side projects.
	if domain == "k8s.io" && written == first+".x-k8s.io" || slices.Contains(kind.OtherGroups, written) {
		return false
	}
	isBuiltin := !strings.Contains(written, ".") && domain == "k8s.io"
	return written == "" || isBuiltin || written == first || written == domain || strings.HasSuffix(written, "."+domain) ||
		closest(written, kind.Group) != "" || source.IsPlaceholder(apiVersion) ||
		written == first+".k8s.io" && strings.HasSuffix(domain, ".k8s.io")
}

// kindByShape finds the kind of a group that a document has the fields of, or gives nil.
func kindByShape(hosts policy.Hosts, root *source.Node, group string) *policy.Kind {
	isThere := func(path string) bool { return len(policy.Descend(root, path)) > 0 }
	for _, kind := range hosts.Kinds() {
		if kind.Group == group && slices.ContainsFunc(kind.OwnPaths, isThere) {
			return kind
		}
	}
	return nil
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

// Check reports a document that is meant as one of ours, and whose header keeps it from being one. It gives nil for any other.
func Check(hosts policy.Hosts, doc *source.Document) *diag.Diagnostic {
	if hosts.Reads(doc) || doc.Err != nil || doc.IsFragment() {
		return nil
	}
	root := doc.Root
	if d := listed(hosts, root); d != nil {
		return d
	}
	version, kind := headerField(root, "apiVersion"), headerField(root, "kind")
	if version == nil && kind == nil {
		return cutOff(hosts, doc)
	}
	meant := NearestKind(hosts, kind.Str())
	if group, _, _ := strings.Cut(version.Str(), "/"); (meant == nil || !mayMean(version.Str(), meant)) && group != "" {
		meant = kindByShape(hosts, root, group)
	}
	hasBody := root.Get("spec") != nil || meant != nil && kindByShape(hosts, root, meant.Group) != nil
	if meant == nil || !hasBody || !mayMean(version.Str(), meant) || !meant.Concerns(doc) {
		return nil
	}
	var d diag.Diagnostic
	switch name := meant.Kind.Kind; {
	case version.Templated() || kind.Templated() || doc.Templated() && (version == nil || kind == nil):
		d = undecided(root)
	case doc.Kind != name:
		d = wrongHeaderField(root, kind, "kind", name, name)
	default:
		d = wrongHeaderField(root, version, "apiVersion", meant.Group+"/"+meant.Version, name)
	}
	return &d
}

func undecided(root *source.Node) diag.Diagnostic {
	return diag.New(diag.NotChecked, root.Nearest("kind").Head(),
		"this is not checked, since a template decides what it is; %s", diag.RenderAdvice)
}

func wrongHeaderField(root, field *source.Node, name, value, kind string) diag.Diagnostic {
	if field != nil && field.Name != name {
		d := diag.New(diag.InvalidDocument, field.Key.Location(), "this %s has no field `%s`", kind, field.Name)
		return d.Suggesting(field.Key, name, false)
	}
	d := diag.New(diag.InvalidDocument, root.Nearest(name).Head(), "this %s needs `%s: %s`", kind, name, value)
	if name == "kind" && field.Str() != "" {
		d.Message = "there is no kind `" + field.Text + "`; did you mean `" + value + "`?"
	}
	return d.WithFix(diag.Fix{Title: "Set " + name + " to " + value, Edits: root.SetField(name, value)})
}

// listed reports one of our documents that is an item of a bare list.
func listed(hosts policy.Hosts, root *source.Node) *diag.Diagnostic {
	for _, item := range root.Items() {
		if item.Get("kind") == nil || item.Get("spec") == nil {
			continue
		}
		if doc := source.Embedded(item); hosts.Reads(doc) && !doc.Partial {
			d := diag.New(diag.InvalidDocument, item.Get("kind").Head(),
				"this %s is an item of a YAML list, which kubectl does not read: put `---` between the objects", doc.Kind)
			return &d
		}
	}
	return nil
}

// cutOff reports the rest of one of our documents, which a stray `---` has made a document of its own.
func cutOff(hosts policy.Hosts, doc *source.Document) *diag.Diagnostic {
	isJSONPatch := doc.Root.At(0, "op") != nil
	if doc.Previous == nil || !hosts.Reads(doc.Previous) || doc.Root.Kind == source.Scalar || len(doc.Root.Children) == 0 || isJSONPatch {
		return nil
	}
	d := diag.New(diag.InvalidDocument, doc.Root.Head(),
		"the `---` above ends the %s, and what follows has no `apiVersion` or `kind`: remove it, or add them", doc.Previous.Kind)
	if doc.Templated() {
		d = undecided(doc.Root)
	}
	return &d
}
