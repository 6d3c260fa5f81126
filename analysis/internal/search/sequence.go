package search

import "iter"

// drafts are the ways to do something, the plainest first. They are made only as they are asked for.
type drafts = iter.Seq[*draft]

// these leaves out nil.
func these(all ...*draft) drafts {
	return func(yield func(*draft) bool) {
		for _, d := range all {
			if d != nil && !yield(d) {
				return
			}
		}
	}
}

// each chains what every item gives.
func each[T any](items iter.Seq[T], give func(T) drafts) drafts {
	return func(yield func(*draft) bool) {
		for item := range items {
			for d := range give(item) {
				if !yield(d) {
					return
				}
			}
		}
	}
}

func chain(all ...drafts) drafts {
	return func(yield func(*draft) bool) {
		for _, ways := range all {
			for d := range ways {
				if !yield(d) {
					return
				}
			}
		}
	}
}

// later puts off the work of making a sequence until it is read.
func later(make func() drafts) drafts {
	return func(yield func(*draft) bool) { make()(yield) }
}

func first(most int, ways drafts) drafts {
	return func(yield func(*draft) bool) {
		left := most
		for d := range ways {
			if left--; !yield(d) || left == 0 {
				return
			}
		}
	}
}

func where(ways drafts, keep func(*draft) bool) drafts {
	return func(yield func(*draft) bool) {
		for d := range ways {
			if keep(d) && !yield(d) {
				return
			}
		}
	}
}

// inTurn takes one from each, again and again, so that none with many crowds out the rest.
func inTurn(all ...drafts) drafts {
	return func(yield func(*draft) bool) {
		var open []func() (*draft, bool)
		for _, ways := range all {
			next, stop := iter.Pull(ways)
			defer stop()
			open = append(open, next)
		}
		for ; len(open) > 0; open = open[1:] {
			if d, ok := open[0](); ok {
				if open = append(open, open[0]); !yield(d) {
					return
				}
			}
		}
	}
}

// firstOf gives nil if there is none.
func firstOf(ways drafts) *draft {
	for d := range ways {
		return d
	}
	return nil
}
