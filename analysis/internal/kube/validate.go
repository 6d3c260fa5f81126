package kube

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/operation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/kubernetes/pkg/capabilities"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
)

// verdicts are keyed by an object less its withheld expressions, so that typing in one of those is free.
var verdicts = cache.New[cache.Digest, field.ErrorList](256)

// Validate returns why the server would refuse to create a policy, a binding or a CRD.
// The expressions at the withheld paths are for the caller to compile.
func Validate(ctx context.Context, value map[string]any, withheld ...fieldpath.Path) field.ErrorList {
	// The server does not compile a blank expression. It calls it required, which is then dropped.
	blanked := map[string]bool{}
	if len(withheld) > 0 {
		value = runtime.DeepCopyJSON(value)
	}
	for _, path := range withheld {
		holder, _ := path[:len(path)-1].Pointer().Lookup(value)
		fields, _ := holder.(map[string]any)
		key, _ := path[len(path)-1].(string)
		if _, isText := fields[key].(string); isText {
			fields[key], blanked[path.AsServer()] = "", true
		}
	}
	key, err := cache.DigestOf(value)
	if err != nil {
		return field.ErrorList{field.Invalid(nil, nil, err.Error())}
	}
	errs, known := verdicts.Get(key)
	if !known {
		if errs = decodeAndValidate(ctx, value); ctx.Err() == nil {
			verdicts.Add(key, errs)
		}
	}
	return slices.DeleteFunc(slices.Clone(errs), func(err *field.Error) bool { return blanked[err.Field] })
}

func decodeAndValidate(ctx context.Context, value map[string]any) (errs field.ErrorList) {
	object, problems := Decode(value)
	for _, problem := range problems {
		errs = append(errs, &field.Error{Type: field.ErrorTypeInvalid, Field: problem.Path.AsServer(), Detail: problem.Message})
	}
	if object != nil {
		errs = append(errs, validate(ctx, KindOf(value).GroupKind(), object)...)
	}
	return errs
}

func validate(ctx context.Context, kind schema.GroupKind, internal runtime.Object) (errs field.ErrorList) {
	// Some broken CRDs make the server's own validation panic. It then answers with an internal error too.
	defer func() {
		if cause := recover(); cause != nil {
			errs = field.ErrorList{field.InternalError(field.NewPath("spec"), fmt.Errorf("validation fails on this document: %v", cause))}
		}
	}()
	ctx = request.WithRequestInfo(ctx, &request.RequestInfo{APIGroup: kind.Group, APIVersion: "v1"})
	if meta, ok := internal.(named); ok {
		meta.SetNamespace("") // these kinds have none, and the server drops one that is given
		if meta.GetName() == "" && meta.GetGenerateName() != "" {
			meta.SetName(GenerateName(meta.GetGenerateName()))
		}
	}
	strategy := CreateStrategy(kind)
	strategy.PrepareForCreate(ctx, internal)
	return withDeclared(ctx, kind.Group, strategy, internal, nil, strategy.Validate(ctx, internal))
}

// allowPrivileged is the server's flag of that name, which every common installer sets.
var allowPrivileged = sync.OnceFunc(func() { capabilities.Setup(true, 0) })

// ValidateObject runs a built-in kind's own validation on an object that its strategy has prepared. old is nil on create.
func ValidateObject(ctx context.Context, group string, strategy rest.RESTUpdateStrategy, object, old runtime.Object) field.ErrorList {
	allowPrivileged()
	// The wrappers hide the declarative part, which would look for the kind in the server's one scheme.
	if old == nil {
		handwritten := struct{ rest.RESTCreateStrategy }{strategy.(rest.RESTCreateStrategy)}
		return withDeclared(ctx, group, strategy, object, nil, rest.ValidateCreate(ctx, object, handwritten))
	}
	return withDeclared(ctx, group, strategy, object, old,
		rest.ValidateUpdate(ctx, object, old, struct{ rest.RESTUpdateStrategy }{strategy}))
}

// withDeclared adds the errors of a kind's declarative validation to those of its handwritten one.
func withDeclared(ctx context.Context, group string, strategy any, object, old runtime.Object, errs field.ErrorList) field.ErrorList {
	declarative, ok := strategy.(rest.DeclarativeValidationStrategy)
	if !ok {
		return errs
	}
	verb := operation.Create
	if old != nil {
		verb = operation.Update
	}
	return rest.ValidateDeclarativelyWithMigrationChecks(ctx, Scheme(group), object, old, errs, verb,
		declarative.DeclarativeValidationConfig(ctx, object, old))
}

type named interface {
	GetName() string
	SetName(string)
	GetGenerateName() string
	SetNamespace(string)
}
