// Package policy knows which fields of which documents hold CEL, and compiles each as the program that runs it does.
//
// Sites lists the expressions of a document. Compile gives each its tree as written, with exact spans, and what the
// server would refuse in it. The table in table.go is the one place that ties kinds and fields to environments.
package policy

import (
	"strings"

	"github.com/google/cel-go/cel"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A Family is a group of kinds whose expressions run on the same inputs.
type Family int

// The families. A document that holds no CEL has None.
const (
	None Family = iota
	Validating
	Mutating
	Webhooks
	CRD
	ConditionRules
)

// A Role is what an expression is for. It decides the variables in scope and the type of the result.
type Role struct {
	Name      string      // as in a sentence: "match condition"
	Variables []string    // the most that can be in scope; see (*Site).Declares
	Results   []*cel.Type // the result must be exactly one of these; any will do if there are none
	CostLimit uint64      // of one evaluation; 0 if there is none

	libraries  func(version int) *cel.Env
	patchTypes bool // Object and JSONPatch can be constructed
}

// A Site is one expression in a document.
type Site struct {
	Node   *source.Node // the scalar
	Text   string       // Node.Text; set it in a copy of the site to try other text, as completion does
	Family Family
	Role   *Role
	// Owner is what the expression runs for: a policy's spec, a webhook, or the schema node that is a CRD rule's self.
	Owner *source.Node
	// Name is that of the variable, match condition or audit annotation.
	Name string
	// Version is the entry of a CRD's spec.versions that holds the rule.
	Version *source.Node
	// OptionalOldSelf is set for a CRD rule that also runs when there is no old value.
	OptionalOldSelf bool

	self *selfSchema
}

// FamilyOf tells what sort of expressions a document holds.
func FamilyOf(doc *source.Document) Family {
	if row := rowOf(doc); row != nil {
		return row.family
	}
	return None
}

// Sites lists the expressions of a document, blank ones too, so that each comes after those it depends on:
// match conditions, variables, then the rest, with a message right after its rule.
func Sites(doc *source.Document) []*Site {
	row := rowOf(doc)
	if row == nil {
		return nil
	}
	var sites []*Site
	for _, owner := range row.owners(doc.Root) {
		for _, list := range row.lists {
			for _, item := range descend(owner.Owner, list.path) {
				for _, field := range list.fields {
					for _, node := range descend(item, field.path) {
						if node.Kind != source.Scalar || isIgnored(item, field.role) {
							continue
						}
						site := owner
						site.Node, site.Text, site.Family, site.Role = node, node.Str(), row.family, field.role
						site.Name = item.Get(list.nameKey).Str()
						site.OptionalOldSelf = item.Get("optionalOldSelf").Value() == true
						sites = append(sites, &site)
					}
				}
			}
		}
	}
	return sites
}

// Declares reports whether a variable is in scope at the site.
func (s *Site) Declares(name string) bool {
	for _, candidate := range s.Role.Variables {
		if candidate != name {
			continue
		}
		switch name {
		case "params":
			return s.Family != Webhooks && (!s.Owner.Get("paramKind").IsNull() || s.Owner.Doc.Partial)
		case "variables":
			return s.Family == Mutating || len(s.Owner.Get("variables").Items()) > 0 || s.Owner.Doc.Partial
		}
		return true
	}
	return false
}

// Location gives the place in the file of a span of the site's text.
func (s *Site) Location(span source.Span) source.Location {
	return s.Node.LocationOf(span.Start, span.End)
}

// descend follows a dotted path, in which * stands for every item of a list.
func descend(from *source.Node, path string) []*source.Node {
	nodes := []*source.Node{from}
	for key := range strings.SplitSeq(path, ".") {
		var next []*source.Node
		for _, node := range nodes {
			if key == "*" {
				next = append(next, node.Items()...)
			} else if child := node.Get(key); child != nil {
				next = append(next, child)
			}
		}
		nodes = next
	}
	return nodes
}
