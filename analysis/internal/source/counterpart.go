package source

import (
	"slices"
	"strings"
	"unicode"
)

// Counterpart finds in this version of a document the value that an earlier version had at old, or gives nil where that is gone.
// It goes by path, and knows the items of a list again although they have been edited or moved.
func (d *Document) Counterpart(old *Node) *Node {
	if d == nil || old == nil {
		return nil
	}
	if old.Parent == nil {
		return d.Root
	}
	parent := d.Counterpart(old.Parent)
	if old.Parent.Kind == Mapping {
		return parent.Get(old.Name)
	}
	sameItem := func(item *Node) bool { return identity(item) == identity(old) }
	if inPlace := parent.At(old.Index); inPlace != nil && sameItem(inPlace) {
		return inPlace
	}
	if place := slices.IndexFunc(parent.Items(), sameItem); place >= 0 {
		return parent.At(place)
	}
	if old.Get("name") != nil {
		return nil
	}
	return editedItem(old, parent.Items())
}

// identity tells a list's items apart: by name, else by all their text.
func identity(item *Node) string {
	if name := item.Get("name"); name != nil {
		return name.Text
	}
	return item.Location().Text()
}

// editedItem finds what has become of an item whose text is no longer in its list.
func editedItem(old *Node, items []*Node) *Node {
	before := old.Parent.Items()
	gone, added := notAmong(before, items), notAmong(items, before)
	// A field that tells the item from all others, such as a rule's message, still does after an edit to another field.
	for _, field := range old.Fields() {
		differs := func(item *Node) bool { return item.Get(field.Name).Str() != field.Str() }
		had, have := slices.DeleteFunc(slices.Clone(before), differs), slices.DeleteFunc(slices.Clone(items), differs)
		if field.Str() != "" && len(had) == 1 && len(have) == 1 && slices.Contains(added, have[0]) {
			return have[0]
		}
	}
	if item := mostAlike(old, added); item != nil && mostAlike(item, gone) == old {
		return item
	}
	// An item that is one value has nothing to be known by but its place.
	if i := slices.Index(gone, old); len(old.Children) <= 1 && len(gone) == len(added) && added[i].Index == old.Index &&
		mostAlike(added[i], gone) == nil {
		return added[i]
	}
	return nil
}

func notAmong(items, others []*Node) []*Node {
	known := map[string]bool{}
	for _, other := range others {
		known[identity(other)] = true
	}
	return slices.DeleteFunc(slices.Clone(items), func(item *Node) bool { return known[identity(item)] })
}

// mostAlike finds the candidate that shares the most of its words with an item, and more than half. Of equals it takes the nearest.
func mostAlike(item *Node, candidates []*Node) (best *Node) {
	words, total := wordsOf(item)
	away := func(n *Node) int { return max(n.Index-item.Index, item.Index-n.Index) }
	highest := 0.5
	for _, candidate := range candidates {
		others, otherTotal := wordsOf(candidate)
		shared := 0
		for word, count := range others {
			shared += min(count, words[word])
		}
		score := 2 * float64(shared) / float64(max(1, total+otherTotal))
		if score > highest || score == highest && best != nil && away(candidate) < away(best) {
			best, highest = candidate, score
		}
	}
	return best
}

// wordsOf weighs the words of a node's values by their length. A path such as object.spec.replicas is one, since most start alike.
func wordsOf(n *Node) (counts map[string]int, total int) {
	counts = map[string]int{}
	isBreak := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("()[]{},!", r) }
	n.Walk(func(n *Node) bool {
		for word := range strings.FieldsFuncSeq(n.Text, isBreak) {
			counts[word] += len(word)
			total += len(word)
		}
		return true
	})
	return counts, total
}
