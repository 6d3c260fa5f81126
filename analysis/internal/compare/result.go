package compare

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// result tells of each edit once for each change, although it has a suspect on both sides.
func (c *comparison) result() *Kind {
	kind, told := &Kind{GVK: c.kind, Effect: NoDifferenceFound, Differences: c.evident}, toldEdits{}
	suspects := slices.Concat(c.directions[0].suspects, c.directions[1].suspects)
	for _, s := range suspects {
		if s.found != nil && !s.isUneditedMutation() && told.add(s, s.found.Change) {
			kind.Differences = append(kind.Differences, s.found)
		}
	}
	// A mutation that is as before is blamed only for a change that nothing else in its policy explains.
	for _, s := range suspects {
		switch {
		case !s.isUneditedMutation():
		case slices.ContainsFunc(kind.Differences, s.isExplainedBy):
			told.add(s, "")
		case s.found != nil && told.add(s, s.found.Change):
			kind.Differences = append(kind.Differences, s.found)
		}
	}
	for _, s := range suspects {
		if !s.isBystander && told.add(s, "") && !slices.ContainsFunc(suspects, s.isShownBy) {
			kind.Unconfirmed = append(kind.Unconfirmed, s.cause)
		}
	}
	slices.SortStableFunc(kind.Differences, func(a, b *Difference) int {
		return slices.Index(changes, a.Change) - slices.Index(changes, b.Change)
	})
	if !c.unproved && len(suspects) == 0 {
		kind.Effect = Same
	}
	for _, d := range kind.Differences {
		kind.Effect = kind.Effect.With(d.Change)
	}
	return kind
}

type toldEdits map[toldEdit]bool

// A toldEdit with no change stands for any mention.
type toldEdit struct {
	*source.Node
	Change
}

// add notes a suspect and its twin, and reports whether that is news.
func (told toldEdits) add(s *suspect, change Change) bool {
	isNews := !told[toldEdit{s.edit, change}] && (change != "" || s.twin == nil || !told[toldEdit{s.twin, ""}])
	for _, node := range []*source.Node{s.edit, s.twin} {
		told[toldEdit{node, change}], told[toldEdit{node, ""}] = true, true
	}
	return isNews
}

func (s *suspect) isExplainedBy(d *Difference) bool {
	return (d.Policy == s.doc.Name || d.Policy == s.twinPolicy) && (s.found == nil || s.found.Change == d.Change)
}

// isShownBy reports whether another keyword on the same field has a request. They are often edited together,
// as when a pattern takes the place of an enum. What comes before a policy's rules is shown by one of those that is as before.
func (s *suspect) isShownBy(other *suspect) bool {
	if s.unit != nil && s.rule == nil {
		return other.found != nil && other.rule != nil && other.isUnedited() && other.twinPolicy == s.doc.Name
	}
	return s.at != nil && other.at != nil && other.found != nil && schema.PathTo(other.at) == schema.PathTo(s.at)
}
