package kube

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"k8s.io/apimachinery/pkg/api/operation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/kubernetes/pkg/apis/admissionregistration"
)

// Validate returns why the server would refuse to create a policy, a binding or a CRD that Decode gave.
func Validate(ctx context.Context, kind schema.GroupKind, internal runtime.Object) field.ErrorList {
	return validate(ctx, kind, internal.DeepCopyObject())
}

// ValidateStructure is Validate for a caller that compiles a policy's expressions itself.
// A CRD's rules are still compiled.
func ValidateStructure(ctx context.Context, kind schema.GroupKind, internal runtime.Object) field.ErrorList {
	internal = internal.DeepCopyObject()
	// The server does not compile a blank expression. It calls it required, which is then dropped.
	blanked := map[string]bool{}
	for path, expression := range expressionsOf(internal) {
		if strings.TrimSpace(*expression) != "" {
			*expression, blanked[path.String()] = "", true
		}
	}
	if len(blanked) == 0 {
		return validate(ctx, kind, internal)
	}
	data, err := json.Marshal(internal)
	key := structure{kind, sha256.Sum256(data)}
	errs, known := structures().Get(key)
	if !known {
		if errs = validate(ctx, kind, internal); err == nil && ctx.Err() == nil {
			structures().Add(key, errs)
		}
	}
	return slices.DeleteFunc(slices.Clone(errs), func(err *field.Error) bool { return blanked[err.Field] })
}

// A structure is a policy less its expressions, so typing in one leaves it the same.
type structure struct {
	kind   schema.GroupKind
	digest [sha256.Size]byte
}

var structures = sync.OnceValue(func() *lru.Cache[structure, field.ErrorList] {
	cache, _ := lru.New[structure, field.ErrorList](64) // fails only for a size below 1
	return cache
})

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
	errs = strategy.Validate(ctx, internal)
	if declarative, ok := strategy.(rest.DeclarativeValidationStrategy); ok {
		config := declarative.DeclarativeValidationConfig(ctx, internal, nil)
		errs = rest.ValidateDeclarativelyWithMigrationChecks(ctx, Scheme(kind.Group), internal, nil, errs, operation.Create, config)
	}
	return errs
}

type named interface {
	GetName() string
	SetName(string)
	GetGenerateName() string
	SetNamespace(string)
}

// maxAnnotationExpression is the length over which the server refuses an audit annotation without compiling it.
const maxAnnotationExpression = 5 * 1024

func expressionsOf(internal runtime.Object) map[*field.Path]*string {
	spec := field.NewPath("spec")
	expressions := map[*field.Path]*string{}
	var conditions []admissionregistration.MatchCondition
	var variables []admissionregistration.Variable
	switch policy := internal.(type) {
	case *admissionregistration.ValidatingAdmissionPolicy:
		conditions, variables = policy.Spec.MatchConditions, policy.Spec.Variables
		for i := range policy.Spec.Validations {
			expressions[spec.Child("validations").Index(i).Child("expression")] = &policy.Spec.Validations[i].Expression
			expressions[spec.Child("validations").Index(i).Child("messageExpression")] = &policy.Spec.Validations[i].MessageExpression
		}
		for i, annotation := range policy.Spec.AuditAnnotations {
			if len(strings.TrimSpace(annotation.ValueExpression)) <= maxAnnotationExpression {
				expressions[spec.Child("auditAnnotations").Index(i).Child("valueExpression")] = &policy.Spec.AuditAnnotations[i].ValueExpression
			}
		}
	case *admissionregistration.MutatingAdmissionPolicy:
		conditions, variables = policy.Spec.MatchConditions, policy.Spec.Variables
		for i, mutation := range policy.Spec.Mutations {
			if mutation.JSONPatch != nil {
				expressions[spec.Child("mutations").Index(i).Child("jsonPatch", "expression")] = &mutation.JSONPatch.Expression
			}
			if mutation.ApplyConfiguration != nil {
				expressions[spec.Child("mutations").Index(i).Child("applyConfiguration", "expression")] = &mutation.ApplyConfiguration.Expression
			}
		}
	}
	for i := range conditions {
		expressions[spec.Child("matchConditions").Index(i).Child("expression")] = &conditions[i].Expression
	}
	for i := range variables {
		expressions[spec.Child("variables").Index(i).Child("expression")] = &variables[i].Expression
	}
	return expressions
}
