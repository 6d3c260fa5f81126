package schema

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// The presence table has a row "model.field" for what holds of a field wherever
// its model is used, and a row "apiVersion kind path" for each exception.
// "nullable" is a field that is never omitted, but is null when it is not set.
// A key that ends in " if" has the field's Implications.
var presenceWords = map[string]Presence{"validated": Validated, "always": Always, "nullable": Always}

func (tr *tree) probed(at, key string) string {
	if word, ok := presenceTable.lookup(tr.name + " " + at); ok {
		return word
	}
	word, _ := presenceTable.lookup(key)
	return word
}

func (tr *tree) presence(f *Field) Presence {
	owner := f.owner
	if (owner.Parent == nil || owner.isCustomResource()) && (f.JSONName == "apiVersion" || f.JSONName == "kind") {
		return Always
	}
	var presence Presence
	switch {
	case owner.Parent == nil && f.JSONName == "metadata":
		return Always
	case f.definition.key != "":
		presence = presenceWords[tr.probed(f.path(), f.definition.key)]
	case tr.rules && f.definition.flag("nullable"):
		return Optional // A rule takes null for absent.
	case f.Default != nil:
		presence = Always
	case owner.definition.requires(f.JSONName):
		presence = Validated
	}
	if f.JSONName == "requests" && isClaimSpec(owner.Parent) {
		presence = Validated // Validation misses it under another path, so no probe finds it.
	}
	if owner.Path == "metadata" {
		presence = max(presence, tr.metadataPresence(f.JSONName))
	}
	if f.path() == "status" && tr.dropsStatus {
		return min(presence, Stored)
	}
	if tr.rules && presence == Validated {
		return Always // Rules run only once the required fields are there.
	}
	return presence
}

// An Implication makes an Optional field certain while a string beside it, or beside what holds it, has a value.
type Implication struct {
	Neighbour, Value string
	Presence         Presence
}

// Implications tells when a built-in field is there after all, as rollingUpdate is under `type: RollingUpdate`.
func (f *Field) Implications() []Implication {
	if f == nil || f.definition.key == "" || f.Presence != Optional {
		return nil
	}
	tr := f.owner.tree
	var implications []Implication
	for _, word := range strings.Fields(cmp.Or(unprobed(tr.name+" "+f.path()), tr.probed(f.path()+" if", f.definition.key+" if"))) {
		if neighbour, rest, ok := strings.Cut(word, "="); ok {
			value, verdict, _ := strings.Cut(rest, ":")
			implications = append(implications, Implication{neighbour, value, presenceWords[verdict]})
		}
	}
	return implications
}

// unprobed gives the implications that the table's probes miss, in its spelling.
func unprobed(place string) string {
	switch place {
	case "v1 Service spec.clusterIP", "v1 Service spec.clusterIPs": // The store allocates these, before validation.
		return "type=ClusterIP:validated type=LoadBalancer:validated type=NodePort:validated"
	case "v1 Service spec.ports[].nodePort":
		return "type=NodePort:validated"
	case "rbac.authorization.k8s.io/v1 ClusterRoleBinding subjects[].namespace":
		return "kind=ServiceAccount:validated"
	}
	return ""
}

// metadataPresence is what the handlers and the store fill in for every kind.
func (tr *tree) metadataPresence(name string) Presence {
	switch {
	case tr.rules:
		if name == "name" {
			return Always
		}
	case tr.resource == nil: // A Scale or an Eviction is named after its parent.
		if name == "name" || name == "namespace" {
			return Always
		}
	case name == "namespace" && tr.resource.Namespaced:
		return Always
	case name == "name" && tr.resource.namesAPod():
		return Always
	case !slices.Contains(tr.resource.Operations, "DELETE"): // A review is never stored.
	case name == "name" || name == "uid" || name == "creationTimestamp" || name == "generation" && tr.custom:
		return Validated
	case name == "resourceVersion":
		return Stored
	}
	return Optional
}

// refine adds what the server's code knows of a built-in place and its schema does not say.
func (tr *tree) refine(t *Type) {
	switch {
	case t.Kind != Map:
	case t.Path == "metadata.labels" && tr.name == "v1 Namespace":
		t.Keys = []string{corev1.LabelMetadataName}
	case t.Path == "spec.capacity" && tr.name == "v1 PersistentVolume",
		strings.HasSuffix(t.Path, ".requests") && isClaimSpec(t.Parent.Parent):
		t.Keys = []string{string(corev1.ResourceStorage)}
	}
	if t.Parent != nil && t.Parent.Kind == Object && t.Parent.definition.key != "" {
		name := t.Path[strings.LastIndex(t.Path, ".")+1:]
		t.Nullable = tr.probed(t.Path, t.Parent.definition.key+"."+name) == "nullable"
	}
}

func isClaimSpec(t *Type) bool { return t != nil && t.Name == "PersistentVolumeClaimSpec" }
