package admission

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/kube"
)

// checkStored runs a built-in kind's own validation on an object that is about to be stored. old is nil on create.
func (x *exchange) checkStored(ctx context.Context, e *endpoint, object, old runtime.Object) error {
	return x.checkKind(ctx, e.kind.GroupKind(), metadataOf(object).GetName(), func() field.ErrorList {
		if old != nil {
			old = old.DeepCopyObject()
		}
		ctx := kube.WithCluster(ctx, namespaceLister{exchange: x}.Get, clusterAuthorizer{x.cluster})
		return kube.ValidateObject(ctx, e.kind.Group, e.strategy(), object.DeepCopyObject(), old)
	})
}

// checkSent does the same for what is only sent to a subresource.
func (x *exchange) checkSent(ctx context.Context, object runtime.Object) error {
	kind, name := x.endpoint.kind.GroupKind(), x.Name
	if kind.Kind == "TokenRequest" {
		name = ""
	}
	return x.checkKind(ctx, kind, name, func() field.ErrorList { return kube.ValidateSent(object) })
}

// checkKind refuses an object for the errors that count: all of them on a full server, and else those that mutations have caused.
func (x *exchange) checkKind(ctx context.Context, kind schema.GroupKind, name string, validate func() field.ErrorList) error {
	full, mutated := x.cluster.server == Full, len(x.mutations()) > 0
	if x.purpose == repeating || !x.request.validatesKind && (x.purpose == normalizing || !full && !mutated) {
		return nil
	}
	errs := x.validateSafely(validate)
	if x.invalid = append(x.invalid, errs...); len(errs) == 0 || x.purpose == normalizing {
		return nil
	}
	var caused map[*field.Error]Mutation
	if mutated {
		caused = x.blame(ctx, errs)
	}
	if !full {
		errs = slices.DeleteFunc(slices.Clone(errs), func(err *field.Error) bool { _, counts := caused[err]; return !counts })
	}
	if len(errs) == 0 {
		return nil
	}
	for _, err := range errs {
		mutation, failed := caused[err]
		cause := Cause{By: mutation.By, Rule: mutation.Rule, Message: err.Error(), Field: err.Field}
		x.ofServer = append(x.ofServer, finding{Cause: cause, failed: failed, refuses: true})
	}
	if kind.Kind == "Binding" {
		return errs.ToAggregate() // its handler does not wrap them
	}
	return apierrors.NewInvalid(kind, name, errs)
}

// validateSafely lets a partial object pass where validation stumbles over it. A full server is spared nothing.
func (x *exchange) validateSafely(validate func() field.ErrorList) field.ErrorList {
	if x.cluster.server != Full {
		defer func() { x.unvalidated = recover() != nil || x.unvalidated }()
	}
	return validate()
}

// blame finds the errors that the request does not have without the policies, each with the mutation after which it first shows.
func (x *exchange) blame(ctx context.Context, errs field.ErrorList) map[*field.Error]Mutation {
	mutations := x.mutations()
	sent, err := x.faultsOf(ctx, x.request.Object, mutations[0].Before)
	if err != nil {
		return nil
	}
	last := mutations[len(mutations)-1]
	added := without(placed(errs, last.After), sent)
	caused := map[*field.Error]Mutation{}
	for _, fault := range added {
		caused[fault.Error] = last
	}
	// Going back, an error is handed to the mutation before for as long as that one's result has it.
	for i := len(mutations) - 2; i >= 0 && len(added) > 0; i-- {
		earlier, _ := x.faultsOf(ctx, mutations[i].After, mutations[i].After) // with none, the blame stays
		later := without(added, without(earlier, sent))
		added = slices.DeleteFunc(added, func(f fault) bool { return slices.Contains(later, f) })
		for _, fault := range added {
			caused[fault.Error] = mutations[i]
		}
	}
	return caused
}

// faultsOf validates an object in the place of the one that is sent, with no policies. defaulted is that object as they would see it.
func (x *exchange) faultsOf(ctx context.Context, object, defaulted map[string]any) ([]fault, error) {
	request := x.request
	request.Object, request.OmitObject, request.validatesKind = object, true, true
	other, _, err := x.cluster.exchange(ctx, request, normalizing)
	if err != nil {
		return nil, err
	}
	if other.unvalidated {
		return nil, errors.New("the object is too partial to be validated")
	}
	return placed(other.invalid, defaulted), nil
}

// A fault is an error of validation, with a place that stays the same when a mutation moves the items of a list.
type fault struct {
	*field.Error
	place string
}

func placed(errs field.ErrorList, object map[string]any) []fault {
	faults := make([]fault, len(errs))
	for i, err := range errs {
		faults[i] = fault{err, string(err.Type)}
		path := fieldpath.Parse(object, err.Field)
		for depth, step := range path {
			if _, isIndex := step.(int); isIndex {
				step, _ = append(path[:depth+1].Pointer(), "name").Lookup(object)
			}
			faults[i].place += fmt.Sprintf("/%v", step)
		}
	}
	return faults
}

// without takes one fault away for each of the others: the very same if there is one, else one of its type and place.
// An error may quote a value that a mutation has changed, though not for the worse.
func without(faults, others []fault) []fault {
	faults, others = slices.Clone(faults), slices.Clone(others)
	for _, exactly := range []bool{true, false} {
		others = slices.DeleteFunc(others, func(other fault) bool {
			i := slices.IndexFunc(faults, func(f fault) bool {
				return f.place == other.place && (!exactly || f.ErrorBody() == other.ErrorBody())
			})
			if i >= 0 {
				faults = slices.Delete(faults, i, i+1)
			}
			return i >= 0
		})
	}
	return faults
}
