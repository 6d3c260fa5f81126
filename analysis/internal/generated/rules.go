package generated

import (
	"cmp"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/marker"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// An expected rule is one that the types give a value.
type expected struct {
	rule
	// entry is nil for a marker that has no text to read.
	entry *source.Node
	// written is the CRD's item for it, or nil.
	written *source.Node
}

func (m *merger) expectedAt(p *place) (all []*expected) {
	for _, r := range p.rules {
		e := &expected{rule: r, entry: r.Value}
		if r.Older != nil && m.version < oneOfAddsUp {
			e.entry = r.Older
		}
		all = append(all, e)
	}
	for _, property := range p.properties {
		for _, r := range property.rules {
			if r.OnParent != nil && r.Decl == property.field && p.fields.get("properties").Get(r.Decl.JSON) != nil {
				required, certain := property.isRequired(m.version)
				if !required || !certain {
					all = append(all, &expected{rule: rule{r.Marker, r.unsure || !certain}, entry: r.OnParent})
				}
			}
		}
	}
	return all
}

// rules puts the markers' rules in place of the CRD's. Those that were generated keep their order.
func (m *merger) rules(p *place) {
	written := p.crd.Get(marker.Validations)
	wanted := m.expectedAt(p)
	if len(wanted) == 0 && written == nil || m.bare {
		return
	}
	pair(wanted, written.Items())
	var merged []*source.Node
	next := map[*expected]int{} // where the rule after each goes
	for _, item := range written.Items() {
		if i := slices.IndexFunc(wanted, func(e *expected) bool { return e.written == item }); i >= 0 {
			merged = append(merged, m.rule(p, wanted[i], item))
			next[wanted[i]] = len(merged)
		} else if i := slices.IndexFunc(wanted, func(e *expected) bool { return sameRule(e.entry, item) }); i >= 0 {
			merged = append(merged, m.rule(p, wanted[i], item)) // Some versions write a rule twice.
		} else if m.hasOtherSource(p, item, wanted) {
			merged = append(merged, item)
		} else if !m.isPure || m.scripts.maySet(marker.Validations, m.path) {
			merged, m.unmarked = append(merged, item), cmp.Or(m.unmarked, item)
		} else {
			m.differ(p.at.Node.Location(), item.Get("rule"), "has a rule on %s that no marker gives", m.here())
			m.Origins = append(m.Origins, Origin{Node: item, At: p.at.Node.Location()})
		}
	}
	at, added := 0, 0
	for _, e := range wanted {
		if e.written != nil {
			at = max(at, next[e]+added)
		} else if isSure := !e.unsure && !e.Gated && e.Since <= m.version; isSure || m.drafts {
			if entry := m.rule(p, e, nil); entry != nil {
				merged, at, added = slices.Insert(merged, at, entry), at+1, added+1
			}
		}
	}
	var list *source.Node
	if len(merged) > 0 {
		list = p.at.Node.With(merged)
		list.Kind = source.Sequence
	}
	p.fields.set(marker.Validations, list)
}

// hasOtherSource reports whether there is a better account of a rule that no marker gives than that its marker has gone.
func (m *merger) hasOtherSource(p *place, item *source.Node, wanted []*expected) bool {
	return m.keepsAll || p.open == toAnything || slices.ContainsFunc(wanted, func(e *expected) bool { return e.Fault != nil }) ||
		p.open == toBuiltin && strings.HasSuffix(item.Get("message").Str(), marker.OnceSet) ||
		m.scripts.maySet(marker.Validations, m.path) && m.scripts.quote(item.Get("rule").Str())
}

// rule gives what the overlay has for a marker, in place of an item of the CRD or of nil.
func (m *merger) rule(p *place, e *expected, written *source.Node) *source.Node {
	for _, form := range []*source.Node{e.Value, e.Older} {
		if e.entry != e.OnParent && sameRule(form, written) {
			e.entry = form
		}
	}
	same := sameRule(e.entry, written)
	switch {
	case same || e.Fault != nil:
	case written == nil:
		m.differ(e.Heading(), p.crd, "lacks this rule on %s", m.here())
	default:
		m.differ(e.Heading(), cmp.Or(written.Get("rule"), written), "has an earlier form of this rule on %s", m.here())
	}
	isGuess := !same && p.areReadBy(e.entry)
	withheld := e.entry == nil || !m.drafts && (e.Fault != nil || isGuess)
	m.Origins = append(m.Origins, Origin{Node: written, Marker: e.Marker, At: e.Location, Same: same, Withheld: withheld})
	if withheld {
		return written
	}
	return e.entry
}

func sameRule(entry, written *source.Node) bool {
	differs := func(field *source.Node) bool { return field.Text != written.Get(field.Name).Str() }
	return entry != nil && len(entry.Children) == len(written.Fields()) && !slices.ContainsFunc(entry.Children, differs)
}

// pair finds the item of the CRD that each marker gave when it was generated, the likest first.
func pair(wanted []*expected, written []*source.Node) {
	type candidate struct {
		*expected
		item     *source.Node
		likeness int
	}
	var candidates []candidate
	for _, e := range wanted {
		for _, item := range written {
			if score := likeness(e, item); score > 0 {
				candidates = append(candidates, candidate{e, item, score})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return b.likeness - a.likeness })
	taken := map[*source.Node]bool{}
	for _, c := range candidates {
		if c.written == nil && !taken[c.item] {
			c.written, taken[c.item] = c.item, true
		}
	}
}

// likeness is 0 unless a marker may be an edit of an item: they share the rule or the message, or most of the rule.
func likeness(e *expected, item *source.Node) int {
	const whole = 100
	now, was := e.entry.Get("rule").Str(), item.Get("rule").Str()
	score := 0
	if message := e.entry.Get("message").Str(); message != "" && message == item.Get("message").Str() {
		score += whole
	}
	if now == was {
		return score + 3*whole + count(sameRule(e.entry, item))
	}
	start, end := 0, 0
	for start < min(len(now), len(was)) && now[start] == was[start] {
		start++
	}
	for end < min(len(now), len(was))-start && now[len(now)-1-end] == was[len(was)-1-end] {
		end++
	}
	if shared := whole * (start + end) / max(len(now), len(was)); score > 0 || shared >= whole*2/3 {
		return score + shared
	}
	return 0
}
