// Package policy describes the programs that run CEL from YAML, finds their expressions, and compiles each as they do.
//
// A Host says where its expressions stand and what they can read. Sites lists those of a document. Compile gives
// each its tree as written, with exact spans, and what the host would refuse in it.
package policy

import (
	"slices"
	"strings"

	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A Site is one expression in a document.
type Site struct {
	Node *source.Node // the scalar
	Text string       // Node.Text; set it in a copy of the site to try other text, as completion does
	Host *Host
	Role *Role
	// Owner is what the expression runs for: a policy's spec, a webhook, or the schema node that is a CRD rule's self.
	Owner *source.Node
	// Name is that of the variable, match condition or audit annotation.
	Name string
	// Copy is nil for an expression as it is written.
	Copy *Copy

	// The rest is set under the order BySchema.

	// Version is the entry of a CRD's spec.versions that holds the rule.
	Version *source.Node
	// OptionalOldSelf is set for a rule that also runs when there is no old value.
	OptionalOldSelf bool
	Schema          SelfSchema
}

// A SelfSchema is as much of a schema node as decides the type and size of self.
type SelfSchema interface {
	// Digest stays the same after an edit that changes neither, so that the compiled rules can be kept.
	Digest() cache.Digest
	// DeclType is nil where the server can give self no type.
	DeclType() *apiservercel.DeclType
}

// A Section is a list, below an owner, whose items hold expressions. In a path, * stands for every item of a list.
type Section struct {
	Path string
	// NameKey is the field of an item that names its expressions, or "".
	NameKey string
	Slots   []Slot
}

// A Slot is a place for an expression in an item of a Section.
type Slot struct {
	Path string
	Role *Role
	// Unless tells of an item in which the host never compiles it. It may be nil.
	Unless func(item *source.Node) bool
	// Parts finds the expressions in a text that is not one itself. It is usually nil.
	Parts func(text string) []source.Span
}

// OwnersAt gives the Owners of a kind that has them at some paths.
func OwnersAt(paths ...string) func(root *source.Node) []Site {
	return func(root *source.Node) []Site {
		var owners []Site
		for _, path := range paths {
			for _, node := range Descend(root, path) {
				owners = append(owners, Site{Owner: node})
			}
		}
		return owners
	}
}

// Sites lists the expressions of a document, blank ones too, in the order of its kind's sections and slots.
// So each comes after those that it depends on, and a message right after its rule.
func (h *Host) Sites(doc *source.Document) []*Site { return Scalars(h.Slots(doc)) }

// Scalars picks the slots that hold an expression.
func Scalars(slots []*Site) []*Site {
	return slices.DeleteFunc(slices.Clone(slots), func(site *Site) bool { return site.Node.Kind != source.Scalar })
}

// Slots is Sites, with the places where YAML has made a list or a map of an expression.
func (h *Host) Slots(doc *source.Document) []*Site {
	kind := h.KindOf(doc)
	if kind == nil || kind.Owners == nil || doc.Root == nil {
		return nil
	}
	var sites []*Site
	for _, owner := range kind.Owners(doc.Root) {
		owner.Host = h
		for _, section := range kind.Sections {
			for _, item := range Descend(owner.Owner, section.Path) {
				sites = append(sites, section.sitesIn(item, owner)...)
			}
		}
	}
	return sites
}

func (s Section) sitesIn(item *source.Node, owner Site) []*Site {
	var sites []*Site
	owner.Name, owner.OptionalOldSelf = item.Get(s.NameKey).Str(), item.Get("optionalOldSelf").Value() == true
	for _, slot := range s.Slots {
		if slot.Unless != nil && slot.Unless(item) {
			continue
		}
		for _, node := range Descend(item, slot.Path) {
			site := owner
			site.Node, site.Text, site.Role = node, node.Str(), slot.Role
			if slot.Parts == nil {
				sites = append(sites, &site)
				continue
			}
			for _, part := range slot.Parts(site.Text) {
				// The blanks keep its offsets those of the scalar.
				sites = append(sites, site.WithText(strings.Repeat(" ", part.Start)+site.Text[part.Start:part.End]))
			}
		}
	}
	return sites
}

// Key is the last field on a path. isList is set if the path goes on to that field's items.
func Key(path string) (key string, isList bool) {
	path, isList = strings.CutSuffix(path, ".*")
	return path[strings.LastIndex(path, ".")+1:], isList
}

// Is reports whether the expression has one of some purposes.
func (s *Site) Is(purposes ...Purpose) bool { return slices.Contains(purposes, s.Role.Purpose) }

// IsMutation reports whether the expression changes the object.
func (s *Site) IsMutation() bool { return s.Is(ApplyConfiguration, JSONPatch) }

// OnSchema reports whether the expression stands on a schema node, which its author can change too.
func (s *Site) OnSchema() bool { return s.Schema != nil }

// Inputs lists the variables that are in scope at the site.
func (s *Site) Inputs() []*Input {
	return slices.DeleteFunc(slices.Clone(s.Role.Inputs), func(input *Input) bool { return !s.has(input) })
}

// Input finds a variable that is in scope at the site, or gives nil.
func (s *Site) Input(name string) *Input {
	for _, input := range s.Role.Inputs {
		if input.Name == name && s.has(input) {
			return input
		}
	}
	return nil
}

func (s *Site) has(input *Input) bool { return input.In == nil || input.In(s) }

// Declares reports whether a variable is in scope at the site.
func (s *Site) Declares(name string) bool { return s.Input(name) != nil }

// WithText gives a copy of the site that has other text.
func (s *Site) WithText(text string) *Site {
	other := *s
	other.Text = text
	return &other
}

// Location gives the place in the file of a span of the site's text.
func (s *Site) Location(span source.Span) source.Location {
	return s.Node.LocationOf(span.Start, span.End)
}

// Compilable gives the paths of the expressions that the server's validation would compile. It refuses the rest unread.
func Compilable(sites []*Site) []fieldpath.Path {
	var paths []fieldpath.Path
	for _, site := range sites {
		if length := len(strings.TrimSpace(site.Text)); length > 0 && (site.Role.MaxLength == 0 || length <= site.Role.MaxLength) {
			paths = append(paths, site.Node.Steps())
		}
	}
	return paths
}

// Descend follows a dotted path, in which * stands for every item of a list, and ^ for the parent.
func Descend(from *source.Node, path string) []*source.Node {
	nodes := []*source.Node{from}
	for key := range strings.SplitSeq(path, ".") {
		var next []*source.Node
		for _, node := range nodes {
			if key == "*" {
				next = append(next, node.Items()...)
			} else if key == "^" {
				next = append(next, node.Parent)
			} else if child := node.Get(key); child != nil {
				next = append(next, child)
			}
		}
		nodes = next
	}
	return nodes
}
