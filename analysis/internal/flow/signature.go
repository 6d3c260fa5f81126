package flow

import (
	"fmt"
	"hash/maphash"
	"slices"
)

// A signature is the same for a place, or a call on places, in every walk. Terms that have no name share one.
type signature uint64

const (
	unnamed signature = iota
	// everything is what a validation that is always false is about.
	everything
)

var signatureSeed = maphash.MakeSeed()

// then gives the signature of what is made of this and of a name, an index or another signature.
func (s signature) then(part any) signature {
	return signature(maphash.Comparable(signatureSeed, [2]any{s, part}))
}

func (s signature) step(step any) signature {
	if key, ok := step.(*term); ok {
		step = key.signature
	}
	return s.then(step)
}

// signatureOfCall does not depend on the order of the operands, which a comparison takes in the order that the walk met them.
func signatureOfCall(function string, args []variant) signature {
	call := unnamed.then(function)
	for _, arg := range args {
		if arg.constant != nil {
			call += unnamed.then(fmt.Sprint(arg.constant.Value()))
		} else {
			call += arg.term.signature
		}
	}
	return call
}

// signaturesOf adds those of the terms that a condition is about to a set, which is kept in order.
func (w *walker) signaturesOf(c cond, set []signature) []signature {
	atoms := map[*atom]bool{}
	w.support(c, atoms)
	for a := range atoms {
		set = append(set, a.term.signature)
	}
	slices.Sort(set)
	return slices.Compact(set)
}
