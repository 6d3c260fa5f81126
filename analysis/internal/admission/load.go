package admission

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/kube"
)

// decodeAccepted decodes a policy, a binding or a CRD, and fails if the server would refuse it.
func decodeAccepted(value map[string]any, withheld ...fieldpath.Path) (runtime.Object, error) {
	kind := kube.KindOf(value)
	if !kube.Scheme(kind.Group).Recognizes(kind) {
		return nil, invalidPath([]any{"apiVersion"}, "%s %s is not served: use %s/v1", kind.GroupVersion(), kind.Kind, kind.Group)
	}
	subject := fmt.Sprintf("the API server would refuse the %s %q", kind.Kind, kube.NameOf(value))
	internal, problems := kube.Decode(value)
	if len(problems) > 0 {
		return nil, invalidPath(problems[0].Path, "%s: %s", subject, problems[0].Message)
	}
	// The result is cached for every caller, so no one's context may cut it short.
	errs := kube.Validate(context.Background(), value, withheld...)
	if len(errs) == 0 {
		return internal, nil
	}
	// An error about a whole, such as a schema's total cost, says less than one about a part of it.
	specific := slices.DeleteFunc(slices.Clone(errs), func(whole *field.Error) bool {
		return slices.ContainsFunc(errs, func(part *field.Error) bool { return strings.HasPrefix(part.Field, whole.Field+".") })
	})
	first := slices.MinFunc(specific, func(a, b *field.Error) int { return strings.Compare(a.Field, b.Field) })
	message := first.Error()
	if _, isText := first.BadValue.(string); !isText || len(first.Error()) > len(first.Detail)+200 {
		brief := *first
		brief.BadValue = field.OmitValueType{}
		message = brief.Error()
	}
	if len(errs) > 1 {
		message += fmt.Sprintf(" (and %d more)", len(errs)-1)
	}
	return nil, invalidPath(documentPath(value, first.Field), "%s: %s", subject, message)
}

// documentPath finds a field that validation names. It sees a CRD with what all versions share moved to the top.
func documentPath(value map[string]any, name string) []any {
	if rest, ok := strings.CutPrefix(name, "spec.validation."); ok {
		name = "spec.versions[0].schema." + rest
	}
	return fieldpath.Parse(value, name)
}
