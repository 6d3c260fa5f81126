package kyverno

import (
	"reflect"
	"slices"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
	"k8s.io/apiserver/pkg/cel/library"

	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// bundledRelease is the version of Kubernetes that Kyverno is built with.
const bundledRelease = 36

var (
	admissionLibraries = onKubernetes(func() []cel.EnvOption {
		return slices.Concat(extensions(), plainOrValue(), declare(commonFunctions, userFunctions, certificateFunctions))
	})
	imagesLibraries = onKubernetes(func() []cel.EnvOption {
		return slices.Concat(extensions(), declare(commonFunctions, userFunctions, verifyingFunctions))
	})
	clusterPolicyLibraries = onKubernetes(plainOrValue)

	generatingLibraries = onPlainCEL(func() []cel.EnvOption { return declare(commonFunctions, certificateFunctions, generatingFunctions) })
	deletingLibraries   = onPlainCEL(func() []cel.EnvOption {
		return append(declare(commonFunctions, certificateFunctions), cel.HomogeneousAggregateLiterals())
	})
)

// onKubernetes adds to the environment of stored expressions, which has all that the next release takes in new ones.
func onKubernetes(options func() []cel.EnvOption) func() *cel.Env {
	return sync.OnceValue(func() *cel.Env {
		return policy.MustEnv(policy.ServerLibraries(bundledRelease + 1).Extend(options()...))
	})
}

func onPlainCEL(options func() []cel.EnvOption) func() *cel.Env {
	return sync.OnceValue(func() *cel.Env {
		base := []cel.EnvOption{
			cel.CrossTypeNumericComparisons(true), cel.OptionalTypes(),
			ext.Lists(ext.ListsVersion(3)), ext.Sets(), ext.Strings(ext.StringsVersion(2)),
			library.CIDR(), library.Format(), library.IP(), library.Lists(), library.Regex(), library.URLs(), library.Quantity(),
			library.SemverLib(library.SemverVersion(1)),
		}
		return policy.MustEnv(cel.NewEnv(slices.Concat(base, extensions(), plainOrValue(), options())...))
	})
}

func extensions() []cel.EnvOption {
	return []cel.EnvOption{
		ext.Bindings(), ext.Encoders(), ext.Math(), ext.Protos(), ext.Regex(ext.RegexVersion(1)),
		structs(),
	}
}

func structs() cel.EnvOption {
	return ext.NativeTypes(reflect.TypeFor[ServiceAccount](), reflect.TypeFor[Exceptions](), ext.ParseStructTags(true))
}

var structAdapter = sync.OnceValue(func() types.Adapter { return policy.MustEnv(cel.NewEnv(structs())).CELTypeAdapter() })

// plainOrValue puts an ordinary function in the place of orValue, so that it also takes a value that is no optional.
func plainOrValue() []cel.EnvOption {
	const name = "@orValue"
	expand := func(factory cel.MacroExprFactory, receiver ast.Expr, args []ast.Expr) (ast.Expr, *cel.Error) {
		return factory.NewCall(name, receiver, args[0]), nil
	}
	choose := func(receiver, fallback ref.Val) ref.Val {
		switch optional, isOptional := receiver.(*types.Optional); {
		case !isOptional:
			return receiver
		case optional.HasValue():
			return optional.GetValue()
		}
		return fallback
	}
	return []cel.EnvOption{
		cel.Macros(cel.ReceiverMacro("orValue", 1, expand)),
		cel.Function(name, cel.Overload("plain_or_value", []*cel.Type{cel.DynType, cel.DynType}, cel.DynType, cel.BinaryBinding(choose))),
	}
}
