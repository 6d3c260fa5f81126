package policy

import (
	"fmt"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A Copy is a policy that a host makes of another for other resources, by inserting text in its expressions.
// Its expressions are compiled as the host has them, and keep the text and the spans of those that are written.
type Copy struct {
	// Name says what it is for, as in a sentence: "a CronJob". No other copy of the policy has it.
	Name string
	// Match takes the place of the policy's matchConstraints. It is in no file.
	Match *source.Node
	// Insertions gives what the host adds to an expression, in the order of the text.
	Insertions func(*Site) []source.Edit
	// Off gives the edits to the policy after which the host makes no copies of it.
	Off func() []source.Edit
}

// Copies lists those that a host makes of a document. It accepts a document that no host reads.
func (all Hosts) Copies(doc *source.Document) []*Copy {
	if _, kind := all.Of(doc); kind != nil && kind.Copies != nil {
		return kind.Copies(doc)
	}
	return nil
}

// Of gives the sites of a policy as they are in the copy. For nil they stay as they are.
func (c *Copy) Of(sites []*Site) []*Site {
	if c == nil {
		return sites
	}
	copied := make([]*Site, len(sites))
	for i, site := range sites {
		copied[i] = new(*site)
		copied[i].Copy = c
	}
	return copied
}

// Title is the copy's Name, and "" for nil.
func (c *Copy) Title() string {
	if c == nil {
		return ""
	}
	return c.Name
}

func (s *Site) insertions() insertions {
	if s.Copy == nil {
		return nil
	}
	return s.Copy.Insertions(s)
}

type insertions []source.Edit

func (all insertions) key() string {
	if len(all) == 0 {
		return ""
	}
	return fmt.Sprint([]source.Edit(all))
}

// before gives the offset that one in the longer text has without the insertions. All within an insertion is at its place.
func (all insertions) before(offset int) int {
	added := 0
	for _, edit := range all {
		start := edit.Span.Start + added
		if offset <= start {
			break
		}
		added += min(len(edit.Text), offset-start)
	}
	return offset - added
}

func (all insertions) spanBefore(span source.Span) source.Span {
	return source.Span{Start: all.before(span.Start), End: all.before(span.End)}
}

// without gives the compilation with a tree of its own, whose spans are in the text that lacks the insertions.
func (c *Compiled) without(all insertions) *Compiled {
	moved := map[*Node]*Node{nil: nil}
	for n := range c.Root.All() {
		clone := *n
		clone.Span, clone.Outer, clone.NameSpan = all.spanBefore(n.Span), all.spanBefore(n.Outer), all.spanBefore(n.NameSpan)
		moved[n] = &clone
	}
	for n := range c.Root.All() {
		clone := moved[n]
		clone.Parent, clone.Target, clone.Args = moved[n.Parent], moved[n.Target], slices.Clone(n.Args)
		for i, arg := range n.Args {
			clone.Args[i] = moved[arg]
		}
	}
	other := *c
	other.Root, other.Issues, other.byID, other.derived = moved[c.Root], slices.Clone(c.Issues), map[int64]*Node{}, &cache.Memo{}
	for id, n := range c.byID {
		other.byID[id] = moved[n]
	}
	for i, issue := range c.Issues {
		other.Issues[i].Node, other.Issues[i].Span = moved[issue.Node], all.spanBefore(issue.Span)
	}
	return &other
}
