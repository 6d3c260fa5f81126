// Package release knows the releases of Kubernetes that can be targeted, and what differs between them.
package release

import (
	"fmt"
	"iter"
	"math/bits"
	"strconv"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/pattern"
)

// The minor versions of Kubernetes 1 that can be targeted. The newest is the one that is linked.
const (
	Oldest = 30
	Newest = 37
)

// A Set holds minor versions, a bit for each.
type Set uint64

// All has every version that can be targeted, and Default the newest alone.
const (
	All     Set = 1<<(Newest+1) - 1<<Oldest
	Default Set = 1 << Newest
)

// Only gives the set of one version.
func Only(minor int) Set { return 1 << minor }

// From gives a version and the later ones.
func From(minor int) Set { return All &^ Before(minor) }

// Before gives the versions that are older than one.
func Before(minor int) Set { return All & (Only(min(minor, Newest+1)) - 1) }

// Has reports whether a version is in the set.
func (s Set) Has(minor int) bool { return s&Only(minor) != 0 }

// First is the oldest version of a set that is not empty.
func (s Set) First() int { return bits.TrailingZeros64(uint64(s)) }

// Last is the newest.
func (s Set) Last() int { return bits.Len64(uint64(s)) - 1 }

// Later gives the versions that come after all of the set.
func (s Set) Later() Set { return From(s.Last() + 1) }

// Nearest gives the next version of the set after one, or else the last before it.
func (s Set) Nearest(minor int) int {
	if after := s & From(minor); after != 0 {
		return after.First()
	}
	return s.Last()
}

// Minors yields the versions, oldest first.
func (s Set) Minors() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := s; rest != 0 && yield(rest.First()); rest &= rest - 1 {
		}
	}
}

// Where gives the versions of the set that pass a test.
func (s Set) Where(passes func(minor int) bool) (passing Set) {
	for minor := range s.Minors() {
		if passes(minor) {
			passing |= Only(minor)
		}
	}
	return passing
}

// String names the versions in a sentence: "1.30 to 1.32", "1.33 and later".
func (s Set) String() string {
	var runs []string
	for s != 0 {
		first := s.First()
		last := first + bits.TrailingZeros64(^uint64(s>>first)) - 1
		switch s &= From(last + 1); last {
		case first:
			runs = append(runs, fmt.Sprintf("1.%d", first))
		case Newest:
			runs = append(runs, fmt.Sprintf("1.%d and later", first))
		case first + 1:
			runs = append(runs, fmt.Sprintf("1.%d and 1.%d", first, last))
		default:
			runs = append(runs, fmt.Sprintf("1.%d to 1.%d", first, last))
		}
	}
	return strings.Join(runs, " and ")
}

// Setting spells a version or a range as Parse reads it.
func (s Set) Setting() string {
	if s.First() == s.Last() {
		return fmt.Sprintf("1.%d", s.First())
	}
	return fmt.Sprintf("1.%d-1.%d", s.First(), s.Last())
}

// Parse reads 1.N, v1.N or 1.N.P, or two of those with a dash between them. What follows P, as in 1.33.4-gke.1, is passed over.
func Parse(text string) (Set, error) {
	from, to := text, text
	if dash := strings.LastIndex(text, "-"); dash >= 0 && rangeEnd().MatchString(text[dash+1:]) {
		from, to = strings.TrimSpace(text[:dash]), strings.TrimSpace(text[dash+1:])
	}
	first, last := minorOf(from), minorOf(to)
	switch {
	case first == 0 || last == 0:
		return 0, fmt.Errorf("%q is not a Kubernetes version that can be targeted: choose from 1.%d to 1.%d, or a range such as %s",
			text, Oldest, Newest, All.Setting())
	case first > last:
		return 0, fmt.Errorf("%q has the newer version first: write 1.%d-1.%d", text, last, first)
	}
	return From(first) & Before(last+1), nil
}

var rangeEnd = pattern.Lazy(`^ *v?1\.\d+(\.\d+)?$`)

var versionText = pattern.Lazy(`^v?1\.(\d+)(?:\.[^.].*)?$`)

// minorOf gives 0 for what cannot be targeted.
func minorOf(text string) int {
	if match := versionText().FindStringSubmatch(text); match != nil {
		if minor, _ := strconv.Atoi(match[1]); Oldest <= minor && minor <= Newest {
			return minor
		}
	}
	return 0
}
