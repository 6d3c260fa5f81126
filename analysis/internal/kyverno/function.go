package kyverno

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// A function is one overload of Kyverno's, with its documentation.
type function struct {
	// names are its spellings, with blanks between.
	names string
	// receiver is nil unless it is a method.
	receiver   *cel.Type
	parameters []parameter
	result     *cel.Type
	doc        string
	// call gets the receiver first. It is nil for a function that only the policies have which are never run.
	call func(args arguments) (any, error)
}

type parameter struct {
	name string
	typ  *cel.Type
}

func texts(names ...string) (parameters []parameter) {
	for _, name := range names {
		parameters = append(parameters, parameter{name, cel.StringType})
	}
	return parameters
}

var (
	anyObject = cel.MapType(cel.StringType, cel.AnyType)
	anyList   = cel.ListType(cel.DynType)
	textMap   = cel.MapType(cel.StringType, cel.StringType)
)

func (f function) argumentTypes() (all []*cel.Type) {
	if f.receiver != nil {
		all = append(all, f.receiver)
	}
	for _, p := range f.parameters {
		all = append(all, p.typ)
	}
	return all
}

func (f function) overloadID(name string) string {
	return fmt.Sprint("kyverno_", name, f.argumentTypes())
}

func declare(libraries ...[]function) (options []cel.EnvOption) {
	for _, f := range slices.Concat(libraries...) {
		overload := cel.Overload
		if f.receiver != nil {
			overload = cel.MemberOverload
		}
		for name := range strings.FieldsSeq(f.names) {
			declared := overload(f.overloadID(name), f.argumentTypes(), f.result, cel.FunctionBinding(f.run))
			options = append(options, cel.Function(name, declared))
		}
	}
	return options
}

func (f function) run(args ...ref.Val) ref.Val {
	if f.call == nil {
		return types.NewErr("%s cannot be run", f.names)
	}
	result, err := f.call(args)
	if err != nil {
		return types.WrapErr(err)
	}
	return types.DefaultTypeAdapter.NativeToValue(result)
}

var documentation = sync.OnceValue(func() map[string]policy.Function {
	docs := map[string]policy.Function{}
	for _, f := range slices.Concat(commonFunctions, userFunctions, certificateFunctions, generatingFunctions, verifyingFunctions) {
		described := policy.Function{Doc: f.doc}
		for _, p := range f.parameters {
			described.Parameters = append(described.Parameters, p.name)
		}
		for name := range strings.FieldsSeq(f.names) {
			docs[f.overloadID(name)] = described
		}
	}
	return docs
})

// arguments have the types of their overload: cel-go checks that before the call.
type arguments []ref.Val

func (a arguments) text(i int) string {
	text, _ := a[i].Value().(string)
	return text
}

// native gives an argument as it would be decoded from JSON, in which every number is a double.
func (a arguments) native(i int) (any, error) {
	value, err := a[i].ConvertToNative(reflect.TypeFor[*structpb.Value]())
	if err != nil {
		return nil, err
	}
	return value.(*structpb.Value).AsInterface(), nil
}

// An opaque is a value with no fields, which only Kyverno's functions take.
type opaque[T comparable] struct {
	typ   *cel.Type
	value T
}

func held[T comparable](value ref.Val) T { return value.(opaque[T]).value }

func (o opaque[T]) Type() ref.Type { return o.typ }

func (o opaque[T]) Value() any { return o.value }

func (o opaque[T]) Equal(other ref.Val) ref.Val {
	same, isSameType := other.(opaque[T])
	return types.Bool(isSameType && same == o)
}

func (o opaque[T]) ConvertToType(to ref.Type) ref.Val {
	if to == types.TypeType {
		return o.typ
	}
	return types.NewErr("type conversion error from '%s' to '%s'", o.typ, to)
}

func (o opaque[T]) ConvertToNative(to reflect.Type) (any, error) {
	return nil, fmt.Errorf("type conversion error from '%s' to '%v'", o.typ, to)
}
