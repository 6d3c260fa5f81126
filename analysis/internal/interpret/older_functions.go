package interpret

import (
	"math"
	"net/netip"
	"unicode/utf8"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
	"k8s.io/apiserver/pkg/cel/library"

	"github.com/preadmit/preadmit/analysis/internal/release"
)

// plan puts the older functions in place of the linked ones.
func (o older) plan(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	call, ok := step.(interpreter.InterpretableCall)
	if !ok {
		return step, nil
	}
	var function func(...ref.Val) ref.Val
	switch name := call.Function(); {
	case name == optionalMarker:
		function = asOptional
	case release.IndexOutOfRange.Calls(name):
		function = func(args ...ref.Val) ref.Val { return o.indexOf(name, args) }
	case release.ContainsCIDR.Calls(name) && o.Before(release.ContainsCIDR):
		function = func(args ...ref.Val) ref.Val { return o.containsCIDR(name, args) }
	case release.EmptyObjectIsZero.Calls(name) && o.Before(release.EmptyObjectIsZero):
		function = func(args ...ref.Val) ref.Val { return o.ofNonZeroValue(name, args) }
	case release.NegativeRange.Calls(name) && o.Before(release.NegativeRange):
		function = func(args ...ref.Val) ref.Val { return o.listsRange(name, args) }
	default:
		return step, nil
	}
	return interpreter.NewCall(call.ID(), call.Function(), call.OverloadID(), call.Args(), function), nil
}

func asOptional(args ...ref.Val) ref.Val {
	if _, isOptional := args[0].(*types.Optional); isOptional {
		return args[0]
	}
	return types.OptionalOf(args[0])
}

func (o older) indexOf(name string, args []ref.Val) ref.Val {
	text, isText := args[0].(types.String)
	if isText && args[1] == types.String("") && len(args) == 3 && o.Before(release.EmptySubstring) {
		return args[2]
	} else if !isText || args[1] == types.String("") {
		return o.Call(name, args...)
	}
	offset, length := types.IntZero, types.Int(utf8.RuneCountInString(string(text)))
	if len(args) == 3 {
		offset, _ = args[2].(types.Int)
	}
	difference := release.IndexOutOfRange
	if release.LastIndexOfEmpty.Calls(name) && len(args) == 2 {
		difference = release.LastIndexOfEmpty
	}
	if offset >= length && o.Before(difference) {
		return types.NewErr("index out of range")
	}
	return o.Call(name, args...)
}

func (o older) containsCIDR(name string, args []ref.Val) ref.Val {
	if contains := o.Call(name, args...); contains != types.True {
		return contains
	}
	inner, isPrefix := args[1].Value().(netip.Prefix)
	if text, isText := args[1].Value().(string); !isPrefix && isText {
		inner, _ = netip.ParsePrefix(text)
	}
	outer, _ := args[0].Value().(netip.Prefix)
	return types.Bool(outer.Masked().Addr() == inner.Addr())
}

func (o older) ofNonZeroValue(name string, args []ref.Val) ref.Val {
	if sized, ok := args[0].(traits.Sizer); ok && sized.Size() == types.IntZero {
		return types.OptionalNone
	}
	return o.Call(name, args...)
}

func (o older) listsRange(name string, args []ref.Val) ref.Val {
	if length, ok := args[0].(types.Int); ok {
		return o.Call(name, max(length, 0))
	}
	return o.Call(name, args...)
}

// CallCost gives nil where cel-go's own cost holds.
func (o older) CallCost(function, overload string, args []ref.Val, result ref.Val) *uint64 {
	switch {
	case function == optionalMarker:
		return new(uint64(0))
	case o.Before(release.MatchesCost) && overload == overloads.Matches:
		return new(uint64(1))
	case o.Before(release.PrefixCost) && release.PrefixCost.Calls(function):
		text, _ := args[0].(types.String)
		return new(uint64(math.Ceil(float64(utf8.RuneCountInString(string(text))) * common.StringTraversalCostFactor)))
	case o.Before(release.LibraryCost):
		return nil
	}
	return (&library.CostEstimator{}).CallCost(function, overload, args, result)
}
