package ocm

import (
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// subjectsOf lists the kinds of the manifests that an entry names. Where it names none, its rules are still meant
// for the resource that it spells.
func subjectsOf(site *policy.Site, world *lookup.World) []*policy.Subject {
	entry, doc := Entry{site.Owner}, site.Owner.Doc
	var subjects []*policy.Subject
	byKind := map[schema.GVK]*policy.Subject{}
	for _, m := range workOf(doc).installed(world) {
		if !entry.Matches(m) {
			continue
		}
		if byKind[m.Kind] == nil {
			byKind[m.Kind] = newSubject(doc, m.Resource, m.Type)
			byKind[m.Kind].AddedLater = []string{"status"}
			subjects = append(subjects, byKind[m.Kind])
		}
		byKind[m.Kind].Samples = append(byKind[m.Kind].Samples, m.Node)
	}
	if len(subjects) > 0 {
		return subjects
	}
	for _, r := range world.Catalog.Resources(entry.Identifier().Get("group").Str()) {
		if r.Path() == entry.Identifier().Get("resource").Str() {
			subjects = append(subjects, newSubject(doc, r, world.Catalog.Type(r.Kind)))
		}
	}
	if len(subjects) == 0 {
		return []*policy.Subject{newSubject(doc, nil, nil)}
	}
	return subjects
}

// newSubject takes nil for what is not known.
func newSubject(work *source.Document, r *schema.Resource, typ *schema.Type) *policy.Subject {
	has := func(path string) bool {
		inStatus := strings.HasPrefix(path+".", "status.")
		return work.Partial && !inStatus || controllerWrites(r, path) // A template may add any field but a status.
	}
	before := func(site *policy.Site) []string {
		if !site.Is(policy.Message) || site.Node.Parent.Get("type").Str() != WellKnown {
			return nil
		}
		if r != nil && r.Kind == podKind {
			return []string{podComplete.Expression}
		}
		return []string{jobComplete.Expression}
	}
	return &policy.Subject{Resource: r, Type: typ, Has: has, Before: before}
}

// controllerWrites knows the optional fields that a built-in controller, the only author of a status, never leaves out.
func controllerWrites(r *schema.Resource, path string) bool {
	return r != nil && r.Group == "apps" && (r.Name == "deployments" || r.Name == "replicasets") &&
		(path == "status.conditions[].reason" || path == "status.conditions[].message")
}
