package release

import (
	"iter"
	"slices"
)

// A Behavior holds the differences in which a release does as the older ones. That of the linked release is 0.
type Behavior uint64

// BehaviorOf gives that of a version, as far as some differences go.
func BehaviorOf(minor int, among []Difference) (b Behavior) {
	for _, d := range among {
		if minor < d.Since() {
			b = b.Flipped(d)
		}
	}
	return b
}

// Before reports whether it does as the releases before a difference.
func (b Behavior) Before(d Difference) bool { return b&(1<<d) != 0 }

// Flipped gives the behavior that is on the other side of one difference.
func (b Behavior) Flipped(d Difference) Behavior { return b ^ 1<<d }

// Behaviors splits the set by some differences. It yields each behavior with the versions that have it, newest first.
func (s Set) Behaviors(among []Difference) iter.Seq2[Behavior, Set] {
	return func(yield func(Behavior, Set) bool) {
		for rest := s; rest != 0; {
			newest, alike := rest.Last(), rest
			for _, d := range among {
				if d.Since() <= newest {
					alike &= d.Newer()
				}
			}
			if rest &^= alike; !yield(BehaviorOf(newest, among), alike) {
				return
			}
		}
	}
}

// Differing gives those of some differences in which a version of the set does otherwise than the linked release.
func (s Set) Differing(among []Difference) []Difference {
	return slices.DeleteFunc(slices.Clone(among), func(d Difference) bool { return s&d.Older() == 0 })
}
