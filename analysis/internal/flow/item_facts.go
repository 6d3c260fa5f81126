package flow

import "github.com/preadmit/preadmit/analysis/internal/schema"

// itemFacts are what is known of every item of a list once a loop over it has run to its end. The loop was walked
// for one item, and what it shows of that one holds of any other: list[0], or the item of an inner loop.
type itemFacts struct {
	item *term
	when cond
}

// notePassed records when no item of a list ends an all or an exists early.
func (w *walker) notePassed(list variant, passed cond) {
	if list.contents == nil && list.Schema != nil && list.Schema.Kind == schema.List {
		w.itemFacts = append(w.itemFacts, itemFacts{w.child(list.term, w.keyOfItem(list.term), nil), w.and(list.when, passed)})
	}
}

// known holds when a place exists, given that its parent does, by its own facts or by those of all items.
func (w *walker) known(t *term) cond {
	when := t.present
	for _, p := range w.itemFacts {
		if when == always {
			break
		}
		if twin := counterpart(t, p.item); twin != nil && twin != t &&
			w.andNot(w.and(p.when, w.hasItems(p.item.parent)), twin.present) == never {
			when = w.or(when, p.when)
		}
	}
	return when
}

// counterpart finds the place in an item that is where t is in another item of that list, if it has been read.
func counterpart(t, item *term) *term {
	switch t.parent {
	case nil:
		return nil
	case item.parent:
		return item
	}
	if holder := counterpart(t.parent, item); holder != nil {
		return holder.children[t.step]
	}
	return nil
}
