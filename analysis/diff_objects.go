package analysis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/compare"
	"github.com/preadmit/preadmit/analysis/internal/eval"
	"github.com/preadmit/preadmit/analysis/internal/kube"
)

// ObjectChange is an object that exists, and that the sides treat differently.
type ObjectChange struct {
	APIVersion, Kind, Namespace, Name string
	// Location keeps the object's text alive.
	Location Location
	Owner    Owner
	Change   Change
	Old, New Verdict
}

// A comparedObject is empty if both sides treat it alike.
type comparedObject struct {
	ObjectChange
	causes map[Change][]admission.Violation
	unsent error
}

// compareObjects sends each object of an export to both sides.
func (l *loader) compareObjects(ctx context.Context, diff *Diff, pair *compare.Pair, kinds []*compare.Kind, options DiffOptions) error {
	objects, err := l.exportAt(ctx, options.Against, exportOptions{namespace: options.Namespace, progress: options.Progress})
	if err != nil {
		return err
	}
	store, err := pair.NewStore(objects.groundwork, kinds)
	if err != nil {
		return eval.At(nil, err)
	}
	heading := func(change Change) string { return strings.ReplaceAll(string(change), "-", " ") }
	summary := newSummary(heading(NewlyRefused), heading(Pruned), heading(Ratcheted), heading(NewlyAdmitted), heading(Changed))
	var firstUnsent string
	unsent := 0
	err = mapObjects(ctx, objects, objects.files, func(ctx context.Context, object admission.Object) (comparedObject, error) {
		impact, err := store.Compare(ctx, object.Value)
		if _, isInvalid := errors.AsType[*admission.InvalidError](err); isInvalid {
			return comparedObject{unsent: eval.At(object.Origin, err)}, nil
		} else if err != nil || impact.Change == "" {
			return comparedObject{}, err
		}
		kind, target := kube.KindOf(object.Value), impact.Target
		return comparedObject{causes: impact.Causes, ObjectChange: ObjectChange{
			kind.GroupVersion().String(), kind.Kind, target.Namespace, target.Name, object.Origin.Head(),
			objects.owners.Of(object.Value, target.Namespace), impact.Change, newVerdict(impact.Old, nil), newVerdict(impact.New, nil),
		}}, nil
	}, func(object comparedObject) error {
		if object.unsent != nil {
			if unsent++; unsent == 1 {
				firstUnsent = object.unsent.Error()
			}
			return nil
		} else if diff.Objects++; object.Change == "" {
			return nil
		}
		for change, causes := range object.causes {
			summary.add(heading(change), summaryObject{object.Kind, object.Namespace, object.Name, object.Owner}, causes...)
		}
		if diff.noteChange(object.ObjectChange); options.Each == nil {
			return nil
		}
		return options.Each(object.ObjectChange)
	})
	if err == nil && unsent > 0 {
		complaint := fmt.Sprintf("%d of the objects cannot be sent, and were not compared; the first is %s", unsent, firstUnsent)
		if diff.Objects == 0 {
			return errors.New(complaint)
		}
		l.notes = append(l.notes, complaint)
	}
	diff.Summary = summary.sections()
	return err
}

// noteChange lets an object show an effect for which the search found no request.
func (d *Diff) noteChange(object ObjectChange) {
	i := slices.IndexFunc(d.Kinds, func(kind KindDiff) bool { return kind.APIVersion == object.APIVersion && kind.Kind == object.Kind })
	if i < 0 {
		i, d.Kinds = len(d.Kinds), append(d.Kinds, KindDiff{APIVersion: object.APIVersion, Kind: object.Kind})
	}
	d.Kinds[i].Effect = d.Kinds[i].Effect.With(object.Change)
}
