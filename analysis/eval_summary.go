package analysis

import (
	"cmp"
	"slices"
	"strings"
	"unique"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/eval"
)

// Owner is the workload that an object is, or belongs to. It prints as "Deployment shop/web", and as "" if there is none.
type Owner = eval.Owner

// SummarySection counts the objects under one heading, such as "refused", by rule, namespace and owner. Each level has the
// most objects first. An object counts once for the section, and once for each of its rules.
type SummarySection struct {
	Heading string        `json:"heading"`
	Objects int           `json:"objects"`
	Rules   []SummaryRule `json:"rules,omitempty"`
}

// SummaryRule is a rule and its objects. What the server does by itself has no Policy, and may have no File or Line.
type SummaryRule struct {
	Policy string `json:"policy,omitempty"`
	Plugin string `json:"plugin,omitempty"`
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	// Message is the one for the first object.
	Message        string             `json:"message,omitempty"`
	MessagesDiffer bool               `json:"messagesDiffer,omitempty"`
	Objects        int                `json:"objects"`
	Namespaces     []SummaryNamespace `json:"namespaces,omitempty"`
}

// SummaryNamespace has a rule's objects in one namespace. Those that are in none have an empty Name.
type SummaryNamespace struct {
	Name    string         `json:"name"`
	Objects int            `json:"objects"`
	Owners  []SummaryOwner `json:"owners,omitempty"`
}

// SummaryOwner has those of one workload, or all that have no owner.
type SummaryOwner struct {
	Owner   Owner         `json:"owner,omitzero"`
	Objects int           `json:"objects"`
	Kinds   []SummaryKind `json:"kinds"`
}

// SummaryKind counts objects of one kind, and names the first.
type SummaryKind struct {
	Kind    string `json:"kind"`
	Objects int    `json:"objects"`
	First   string `json:"first"`
}

// summaryObject is what a summary needs to know of an object.
type summaryObject struct {
	Kind, Namespace, Name string
	Owner                 Owner
}

// A summary gathers sections. Its size grows with the rules and the workloads, and not with the objects.
type summary struct{ tallies []*sectionTally }

type sectionTally struct {
	SummarySection
	rules map[ruleKey]*ruleTally
}

type ruleKey struct {
	policy, plugin, file string
	line                 int
	message              string // tells apart the rules that have no place
}

// mostMessages bounds the rules that are told apart by their message, which may be another for each object. The rest are one.
const mostMessages = 100

type ruleTally struct {
	SummaryRule
	groups map[unique.Handle[summaryGroup]]groupTally // many rules have the same groups
	// latest is the number, in its section, of the last object that was counted.
	latest int
}

type summaryGroup struct {
	namespace, kind string
	owner           Owner
}

type groupTally struct {
	objects int
	first   string
}

// newSummary fixes the order of some headings. Others follow as they are first used.
func newSummary(headings ...string) *summary {
	s := &summary{}
	for _, heading := range headings {
		s.section(heading)
	}
	return s
}

func (s *summary) section(heading string) *sectionTally {
	i := slices.IndexFunc(s.tallies, func(section *sectionTally) bool { return section.Heading == heading })
	if i < 0 {
		i, s.tallies = len(s.tallies), append(s.tallies, &sectionTally{SummarySection{Heading: heading}, map[ruleKey]*ruleTally{}})
	}
	return s.tallies[i]
}

// add counts an object under a heading, for each of some rules. With none, it does not count.
func (s *summary) add(heading string, object summaryObject, rules ...admission.Violation) {
	if len(rules) == 0 {
		return
	}
	section := s.section(heading)
	section.Objects++
	group := unique.Make(summaryGroup{object.Namespace, object.Kind, object.Owner})
	for _, rule := range rules {
		key := ruleKey{policy: rule.Policy, plugin: rule.Plugin, file: rule.File, line: rule.Line}
		if rule.File == "" {
			key.message = strings.ReplaceAll(rule.Message, `"`+object.Name+`"`, "")
		}
		if section.rules[key] == nil && len(section.rules) >= mostMessages {
			key.message = ""
		}
		tally := section.rules[key]
		if tally == nil {
			tally = &ruleTally{
				SummaryRule: SummaryRule{Policy: rule.Policy, Plugin: rule.Plugin, File: rule.File, Line: rule.Line, Message: rule.Message},
				groups:      map[unique.Handle[summaryGroup]]groupTally{},
			}
			section.rules[key] = tally
		}
		tally.MessagesDiffer = tally.MessagesDiffer || tally.Message != rule.Message
		if tally.latest != section.Objects { // a rule may be false through two bindings
			tally.latest = section.Objects
			tally.Objects++
			known := tally.groups[group]
			tally.groups[group] = groupTally{known.objects + 1, cmp.Or(known.first, object.Name)}
		}
	}
}

// sections gives those that have objects.
func (s *summary) sections() []SummarySection {
	sections := []SummarySection{}
	for _, tally := range s.tallies {
		section := tally.SummarySection
		for _, rule := range tally.rules {
			section.Rules = append(section.Rules, rule.grouped())
		}
		slices.SortFunc(section.Rules, func(a, b SummaryRule) int {
			return cmp.Or(b.Objects-a.Objects, cmp.Compare(a.Policy, b.Policy), cmp.Compare(a.File, b.File), a.Line-b.Line,
				cmp.Compare(a.Message, b.Message))
		})
		if section.Objects > 0 {
			sections = append(sections, section)
		}
	}
	return sections
}

func (t *ruleTally) grouped() SummaryRule {
	byNamespace := map[string]map[Owner][]SummaryKind{}
	for handle, tally := range t.groups {
		group := handle.Value()
		if byNamespace[group.namespace] == nil {
			byNamespace[group.namespace] = map[Owner][]SummaryKind{}
		}
		owners := byNamespace[group.namespace]
		owners[group.owner] = append(owners[group.owner], SummaryKind{group.kind, tally.objects, tally.first})
	}
	rule := t.SummaryRule
	for name, owners := range byNamespace {
		rule.Namespaces = append(rule.Namespaces, summaryNamespace(name, owners))
	}
	slices.SortFunc(rule.Namespaces, func(a, b SummaryNamespace) int { return cmp.Or(b.Objects-a.Objects, cmp.Compare(a.Name, b.Name)) })
	return rule
}

func summaryNamespace(name string, owners map[Owner][]SummaryKind) SummaryNamespace {
	namespace := SummaryNamespace{Name: name, Owners: make([]SummaryOwner, 0, len(owners))}
	for owner, kinds := range owners {
		slices.SortFunc(kinds, func(a, b SummaryKind) int { return cmp.Compare(a.Kind, b.Kind) })
		objects := 0
		for _, kind := range kinds {
			objects += kind.Objects
		}
		namespace.Objects, namespace.Owners = namespace.Objects+objects, append(namespace.Owners, SummaryOwner{owner, objects, kinds})
	}
	slices.SortFunc(namespace.Owners, func(a, b SummaryOwner) int {
		return cmp.Or(b.Objects-a.Objects, cmp.Compare(a.Owner.Kind, b.Owner.Kind), cmp.Compare(a.Owner.Name, b.Owner.Name))
	})
	return namespace
}
