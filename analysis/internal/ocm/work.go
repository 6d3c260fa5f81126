package ocm

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A workKind is a kind that holds the spec of a ManifestWork.
type workKind struct {
	kinds.Kind
	version string
	spec    []any
	fields  func() *schema.Type
}

const workGroup = "work.open-cluster-management.io"

var workKinds = []workKind{
	{kinds.Kind{Group: workGroup, Kind: "ManifestWork"}, "v1", []any{"spec"}, schema.OfSpec[workSpec]("ManifestWork")},
	{
		kinds.Kind{Group: workGroup, Kind: "ManifestWorkReplicaSet"}, "v1alpha1", []any{"spec", "manifestWorkTemplate"},
		schema.OfSpec[replicaSetSpec]("ManifestWorkReplicaSet"),
	},
	{addOnTemplate, "v1alpha1", []any{"spec", "agentSpec"}, schema.OfSpec[addOnSpec](addOnTemplate.Kind)},
}

// The types of rule.
const (
	CEL       = "CEL"
	WellKnown = "WellKnownConditions"
)

// The conditions that mean something to Open Cluster Management itself.
const (
	Available   = "Available"
	Complete    = "Complete"
	Progressing = "Progressing"
)

// A Work is the spec of a ManifestWork. A document of another kind gives an empty one.
type Work struct {
	spec *source.Node
}

// workOf reads a document.
func workOf(doc *source.Document) Work {
	for _, kind := range workKinds {
		if kind.Kind == doc.GroupKind() {
			return Work{doc.Root.At(kind.spec...)}
		}
	}
	return Work{}
}

// An Entry is an item of manifestConfigs.
type Entry struct{ *source.Node }

// Entries lists the entries that have condition rules, in order.
func (w Work) Entries() []Entry {
	var entries []Entry
	for _, node := range w.spec.Get("manifestConfigs").Items() {
		if entry := (Entry{node}); len(entry.Rules()) > 0 {
			entries = append(entries, entry)
		}
	}
	return entries
}

// EntryFor finds the entry that supplies all the rules of a manifest, on every cluster: the first that matches and is not lost.
func (w Work) EntryFor(m Manifest) (Entry, bool) {
	for _, entry := range w.Entries() {
		if entry.Matches(m) && entry.matchesEverywhere(m) && entry.lossOn(m) == nil {
			return entry, true
		}
	}
	return Entry{}, false
}

// Rules lists the entry's condition rules.
func (e Entry) Rules() []*source.Node { return e.Get("conditionRules").Items() }

// Identifier is the entry's resourceIdentifier.
func (e Entry) Identifier() *source.Node { return e.Get("resourceIdentifier") }

// Matches reports whether the entry names a manifest, if only on some clusters.
func (e Entry) Matches(m Manifest) bool { return len(e.Differences(m)) == 0 }

// A Difference is a field of an identifier that keeps it from matching a manifest.
type Difference struct {
	Key string
	// Actual is what the manifest has.
	Actual string
}

// Differences tells why the entry does not name a manifest.
func (e Entry) Differences(m Manifest) []Difference {
	id := e.Identifier()
	var found []Difference
	compare := func(key, actual string, matches func(written, actual string) bool) {
		if !matches(id.Get(key).Str(), actual) {
			found = append(found, Difference{key, actual})
		}
	}
	compare("group", m.Kind.Group, func(written, actual string) bool { return written == actual })
	compare("resource", m.plural(), func(written, _ string) bool { return slices.Contains(m.plurals, written) })
	matches := matchesWildcard
	if m.ofAddOn {
		matches = mayMatchFilledIn
	}
	compare("namespace", m.Namespace, matches)
	compare("name", m.Name, matches)
	return found
}

// matchesWildcard takes * for any run of characters, and all else literally.
func matchesWildcard(pattern, text string) bool {
	parts := strings.Split(pattern, "*")
	rest, ok := strings.CutPrefix(text, parts[0])
	if len(parts) == 1 {
		return ok && rest == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, rest, ok = strings.Cut(rest, part)
		}
	}
	return ok && strings.HasSuffix(rest, parts[len(parts)-1])
}

// A BuiltinRule is what a rule of the type WellKnown stands for.
type BuiltinRule struct{ Expression, MessageExpression string }

var (
	jobKind     = schema.GVK{Group: "batch", Version: "v1", Kind: "Job"}
	jobComplete = BuiltinRule{
		`hasConditions(object.status) ? ` +
			`object.status.conditions.filter(c, c.type in ['Complete', 'Failed']).exists(c, c.status == 'True') : false`,
		`result ? 'Job is finished' : 'Job is not finished'`,
	}
	podKind     = schema.GVK{Version: "v1", Kind: "Pod"}
	podComplete = BuiltinRule{`object.status.phase in ['Succeeded', 'Failed']`, `'Pod is in phase ' + object.status.phase`}
)

// Builtin gives the well-known rule for a condition of a kind, if there is one.
func Builtin(kind schema.GVK, condition string) (BuiltinRule, bool) {
	rule, ok := map[schema.GVK]BuiltinRule{jobKind: jobComplete, podKind: podComplete}[kind]
	return rule, ok && condition == Complete
}
