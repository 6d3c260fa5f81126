package kube

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/operation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/kubernetes/pkg/apis/authentication"
	authenticationvalidation "k8s.io/kubernetes/pkg/apis/authentication/validation"
	"k8s.io/kubernetes/pkg/apis/autoscaling"
	autoscalingvalidation "k8s.io/kubernetes/pkg/apis/autoscaling/validation"
	"k8s.io/kubernetes/pkg/apis/core"
	corevalidation "k8s.io/kubernetes/pkg/apis/core/validation"
	"k8s.io/kubernetes/pkg/capabilities"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/pattern"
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
	if meta, ok := internal.(metav1.Object); ok {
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
// The context must come from WithCluster.
func ValidateObject(ctx context.Context, group string, strategy rest.RESTUpdateStrategy, object, old runtime.Object) field.ErrorList {
	allowPrivileged()
	// The wrappers hide the declarative part, which would look for the kind in the server's one scheme.
	if old == nil {
		handwritten := struct{ rest.RESTCreateStrategy }{strategy.(rest.RESTCreateStrategy)}
		return inFixedOrder(withDeclared(ctx, group, strategy, object, nil, rest.ValidateCreate(ctx, object, handwritten)))
	}
	return inFixedOrder(withDeclared(ctx, group, strategy, object, old,
		rest.ValidateUpdate(ctx, object, old, struct{ rest.RESTUpdateStrategy }{strategy})))
}

// ValidateSent runs the validation of what is sent to a subresource, and never stored.
func ValidateSent(object runtime.Object) field.ErrorList {
	switch sent := object.(type) {
	case *autoscaling.Scale:
		return autoscalingvalidation.ValidateScale(sent)
	case *core.Binding:
		return corevalidation.ValidatePodBinding(sent)
	case *authentication.TokenRequest:
		return authenticationvalidation.ValidateTokenRequest(sent)
	}
	return nil
}

// mapKey matches the last step of a field that is an entry of a map.
var mapKey = pattern.Lazy(`\[[^\]]*[^\]\d][^\]]*\]$`)

// inFixedOrder keeps the server's order of errors, and sorts those that it finds by walking one map.
func inFixedOrder(errs field.ErrorList) field.ErrorList {
	holder := func(err *field.Error) string { return mapKey().ReplaceAllString(err.Field, "") }
	for start, end := 0, 0; start < len(errs); start = end {
		for end < len(errs) && holder(errs[end]) == holder(errs[start]) {
			end++
		}
		slices.SortStableFunc(errs[start:end], func(a, b *field.Error) int {
			first, aIsText := a.BadValue.(string)
			second, bIsText := b.BadValue.(string)
			if a.Field != b.Field || !aIsText || !bIsText {
				return cmp.Compare(a.Field, b.Field)
			}
			return cmp.Compare(first, second)
		})
	}
	return errs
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
