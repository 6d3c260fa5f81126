package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/objectfile"
	"github.com/preadmit/preadmit/analysis/internal/pattern"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// The further changes of a custom resource that is stored.
const (
	// Ratcheted is one that stays and can be updated, but could not be created, nor changed in some field.
	Ratcheted Change = "ratcheted"
	// Pruned is one that loses a field.
	Pruned Change = "pruned"
)

// A Store compares what the sides make of the objects that a cluster has. It is safe for concurrent use.
type Store struct {
	*Pair
	// before and after are the sides, with the cluster's Namespaces and CRDs.
	before, after *admission.Cluster
	same          map[schema.GVK]bool
}

// An Impact is what the new side changes for one object.
type Impact struct {
	Target admission.Target
	// Change is empty if both sides treat it alike.
	Change   Change
	Old, New *admission.Result
	// Causes has the rules behind Change. One that is refused or ratcheted may be Pruned too.
	Causes map[Change][]admission.Violation
}

// NewStore adds to both sides the Namespaces, the CRDs and the plugins' settings that neither has. The kinds are what Kinds gave.
func (p *Pair) NewStore(groundwork []admission.Object, compared []*Kind) (*Store, error) {
	type identity struct {
		objectName
		namespace string
	}
	identityOf := func(doc *source.Document) identity {
		if r := p.old.catalog.ResourceOf(kube.KindOf(doc.Value())); r != nil && r.Namespaced {
			return identity{nameOf(doc), cmp.Or(doc.Namespace, p.namespace, "default")}
		}
		return identity{objectName: nameOf(doc)}
	}
	own := map[identity]bool{}
	for _, doc := range slices.Concat(p.old.docs, p.next.docs) {
		own[identityOf(doc)] = true
	}
	groundwork = slices.DeleteFunc(slices.Clone(groundwork), func(o admission.Object) bool {
		return own[identityOf(objectfile.DocumentOf(o.Origin))]
	})
	store := &Store{Pair: p, same: map[schema.GVK]bool{}}
	for _, kind := range compared {
		store.same[kind.GVK] = kind.Effect == Same
	}
	var errs [2]error
	store.before, errs[0] = p.old.Replacing(groundwork)
	store.after, errs[1] = p.next.Replacing(groundwork)
	return store, cmp.Or(errs[:]...)
}

// Compare sends an object to both sides: as a new one, as an update that changes nothing, and with its status.
// An *admission.InvalidError says that neither side takes such an object.
func (s *Store) Compare(ctx context.Context, object map[string]any) (impact Impact, err error) {
	kind := kube.KindOf(object)
	if s.same[kind] {
		return impact, nil
	}
	create := admission.Request{Object: object, Namespace: s.namespace}
	if impact.Target, err = s.before.Target(create); err != nil {
		return Impact{}, err
	}
	was, is := s.old.definitionOf(kind), s.next.definitionOf(kind)
	requests := []admission.Request{create}
	if update := create; impact.Target.Name != "" {
		update.OldObject = object
		requests = append(requests, update)
		if r := s.old.catalog.ResourceOf(kind); was != nil && object["status"] != nil && s.old.catalog.Subresource(r, "status") != nil {
			update.OldObject, update.Subresource = objectdiff.Without(object, fieldpath.Pointer{"status"}), "status"
			requests = append(requests, update)
		}
	}
	for _, request := range requests {
		old, err := s.before.Admit(ctx, request)
		if err != nil {
			return Impact{}, err
		}
		next, err := s.after.Admit(ctx, request)
		if invalid, ok := errors.AsType[*admission.InvalidError](err); ok {
			next = refusal(invalid.Message)
		} else if err != nil {
			return Impact{}, err
		} else if was != nil && is == nil {
			next = refusal(kind.GroupVersion().String() + " " + kind.Kind + " is no longer served")
		}
		if change := ChangeOf(old, next); change != "" && (impact.Change == "" || change != Changed) {
			impact.Change, impact.Old, impact.New = change, old, next
			if change == NewlyRefused && is != nil && next.By.Policy == is.Name && s.canBeUpdated(ctx, request, object) {
				impact.Change = Ratcheted
			}
			if change != Changed {
				break
			}
		}
	}
	if impact.Change != "" {
		impact.Causes = map[Change][]admission.Violation{impact.Change: impact.causes()}
		s.notePruning(&impact, object, was, is)
	}
	return impact, nil
}

func refusal(message string) *admission.Result {
	return &admission.Result{Answer: admission.Answer{Outcome: admission.Error, Message: message}}
}

// canBeUpdated reports whether the new side lets a stored object get an annotation, or else a write of the status that it has.
func (s *Store) canBeUpdated(ctx context.Context, request admission.Request, object map[string]any) bool {
	annotated := unstructured.Unstructured{Object: runtime.DeepCopyJSON(object)}
	annotations := map[string]string{"example.com/touched": "true"}
	maps.Copy(annotations, annotated.GetAnnotations())
	annotated.SetAnnotations(annotations)
	request.OldObject, request.Object = object, annotated.Object
	result, err := s.after.Admit(ctx, request)
	return err == nil && result.Allowed
}

func (im *Impact) causes() (causes []admission.Violation) {
	list := func(result *admission.Result, all []admission.Cause) {
		for _, cause := range all {
			causes = append(causes, result.Shown(cause))
		}
	}
	if refused := cmp.Or(map[Change]*admission.Result{NewlyAdmitted: im.Old}[im.Change], im.New); im.Change != Changed {
		if list(refused, refused.Refusing); causes == nil {
			list(refused, []admission.Cause{{Message: refused.Message}})
		}
		return causes
	}
	for _, sides := range [][2]*admission.Result{{im.New, im.Old}, {im.Old, im.New}} {
		list(sides[0], slices.DeleteFunc(slices.Clone(sides[0].Warning), func(own admission.Cause) bool {
			return slices.ContainsFunc(sides[1].Warning, func(other admission.Cause) bool { return own.Message == other.Message })
		}))
		for _, own := range sides[0].Mutations {
			isSame := func(other admission.Mutation) bool { return objectdiff.Equal(changesOf(own), changesOf(other)) }
			if !slices.ContainsFunc(sides[1].Mutations, isSame) {
				list(sides[0], []admission.Cause{{By: own.By, Rule: own.Rule}})
			}
		}
		if causes != nil {
			return causes
		}
	}
	list(im.New, []admission.Cause{{Message: "a default or a warning differs"}})
	return causes
}

func changesOf(m admission.Mutation) string { return fmt.Sprint(objectdiff.Diff(m.Before, m.After)) }

// notePruning finds the fields of an object that the old CRD keeps and the new one does not.
func (s *Store) notePruning(impact *Impact, object map[string]any, was, is *source.Document) {
	if was == nil || is == nil {
		return
	}
	kept, _ := s.before.AsStored(object, s.namespace)
	left, err := s.after.AsStored(object, s.namespace)
	for _, change := range objectdiff.Diff(kept, left) {
		if _, isWritten := change.Path.Pointer().Lookup(object); err != nil || change.Kind != objectdiff.Removed || !isWritten {
			continue
		}
		message := anyIndex().ReplaceAllString(change.Path.String(), "[]") + " is removed"
		impact.Causes[Pruned] = append(impact.Causes[Pruned], admission.Violation{By: admission.By{Policy: is.Name}, Message: message})
		if impact.Change != NewlyRefused {
			impact.Change = Pruned
			delete(impact.Causes, Changed)
		}
	}
}

var anyIndex = pattern.Lazy(`\[\d+\]`)
