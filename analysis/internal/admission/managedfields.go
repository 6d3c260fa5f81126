package admission

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/utils/ptr"
	mergepath "sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/kube"
)

// fieldManager is the client's name. A server takes it from the User-Agent.
const fieldManager = "preadmit"

var managedFields = fieldpath.Pointer{"metadata", "managedFields"}

// manageFields writes metadata.managedFields, as the handlers do before any policy runs. It costs more than all the rest
// of a request, so it is left undone where no one could tell. old is nil on create.
func (x *exchange) manageFields(object, old runtime.Object) error {
	if x.endpoint.kind != x.main.kind || x.endpoint.strategy() == nil {
		return nil
	}
	uses := func(h *hook) bool { return h.policy.mayUseManagedFields }
	if !x.showsManagedFields() && !slices.ContainsFunc(x.hooks.mutating, uses) && !slices.ContainsFunc(x.hooks.validating, uses) {
		return nil
	}
	if old != nil && len(metadataOf(old).GetManagedFields()) == 0 {
		if err := x.main.recordManager(old, nil); err != nil {
			return err
		}
	}
	return x.endpoint.recordManager(object, old)
}

// showsManagedFields reports whether the resulting object has them. That is up to the request, and never to a policy.
func (x *exchange) showsManagedFields() bool {
	has := func(object map[string]any) bool {
		_, found := managedFields.Lookup(object)
		return found
	}
	return x.request.KeepManagedFields || has(x.request.Object) || has(x.subject)
}

func (e *endpoint) recordManager(object, old runtime.Object) (err error) {
	if old == nil {
		if old, err = e.codec.New(e.kind); err != nil {
			return err
		}
	}
	var reset map[mergepath.APIVersion]*mergepath.Set
	if strategy, ok := e.strategy().(rest.ResetFieldsStrategy); ok {
		reset = strategy.GetResetFields()
	}
	newManager, hub := managedfields.NewDefaultCRDFieldManager, e.kind.GroupVersion()
	if e.definition == nil {
		newManager, hub.Version = managedfields.NewDefaultFieldManager, runtime.APIVersionInternal
	}
	manager, err := newManager(lazyTypeConverter{e.codec, e.kind}, e.codec, e.codec, e.codec, e.kind,
		hub, e.subresource, mergepath.NewExcludeFilterSetMap(reset))
	if err != nil {
		return err
	}
	entries := metadataOf(manager.UpdateNoErrors(old.DeepCopyObject(), object.DeepCopyObject(), fieldManager)).GetManagedFields()
	for i := range entries {
		if entries[i].Manager == fieldManager {
			entries[i].Time = ptr.To(kube.Now())
		}
	}
	metadataOf(object).SetManagedFields(entries)
	return nil
}
