package suite

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// maxDiffLines keeps the diff of two unrelated objects readable.
const maxDiffLines = 20

func (j *judge) parts(ctx context.Context) {
	got := j.Result.Object
	if j.Contains != nil {
		changes := j.withoutDefaults(ctx, got, objectdiff.Subset(j.Contains, got))
		j.failDiff("contains", "the resulting object lacks what `contains` asks for", changes)
	}
	var present []objectdiff.Change
	for _, pointer := range j.absent {
		if path, value, found := pointer.Resolve(got); found {
			present = append(present, objectdiff.Change{Kind: objectdiff.Added, Path: path, New: value})
		}
	}
	j.failDiff("absent", "the resulting object has what should be absent", present)
}

func (j *judge) wholeObject(ctx context.Context) error {
	if j.object.Value == nil {
		return nil
	}
	want, err := j.Cluster.Normalize(ctx, j.Request, j.object.Value)
	if err != nil {
		return err
	}
	ignored := slices.Clip(j.ignore)
	// Status is the work of controllers, unless this request is about it.
	status := fieldpath.Pointer{"status"}
	if j.Request.Subresource != "status" &&
		!slices.ContainsFunc(netChanges(j.Result.Mutations), func(c objectdiff.Change) bool { return status.Covers(c.Path) }) {
		ignored = append(ignored, status)
	}
	want = objectdiff.Without(objectdiff.Normalize(want), ignored...)
	got := objectdiff.Without(objectdiff.Normalize(j.Result.Object), ignored...)
	if changes := objectdiff.Diff(want, got); changes != nil {
		j.failDiff("object", "the resulting object is not the expected one", j.withoutDefaults(ctx, got, changes))
		last := &j.failures[len(j.failures)-1]
		last.Want, last.Got = asYAML(j.Result.Secrets.Object(want)), asYAML(j.Result.Secrets.Object(got))
		j.wantObject, j.gotObject = want, got
	}
	return nil
}

func (j *judge) changes() {
	if j.Unchanged == nil && j.Changed == nil {
		return
	}
	changes := netChanges(j.Result.Mutations)
	if j.Unchanged != nil && *j.Unchanged {
		j.failChanges("unchanged", "expected no mutation to change the object, got", changes, j.Result.Mutations)
	} else if j.Unchanged != nil && changes == nil {
		j.fail("unchanged", "", "", "expected a mutation to change the object, but none did")
		j.mismatch.Unwritten = true
	}
	if j.Changed == nil {
		return
	}
	touched, elsewhere := j.sortChanges(changes)
	for _, pointer := range j.changed {
		if !slices.ContainsFunc(touched, func(other fieldpath.Pointer) bool { return slices.Equal(pointer, other) }) {
			j.fail("changed", "", "", "expected a change under %s, but the mutations made none there", pointer)
			j.mismatch.Unwritten = true
		}
	}
	j.failChanges("changed", "mutations changed what `changed` does not list", elsewhere, j.Result.Mutations)
}

// sortChanges returns the pointers of `changed` under which something changed, and the changes under none of them.
func (j *judge) sortChanges(changes []objectdiff.Change) (touched []fieldpath.Pointer, elsewhere []objectdiff.Change) {
	var leaves []objectdiff.Change
	for _, change := range changes {
		parts := change.Leaves()
		leaves = append(leaves, parts...)
		stray := slices.DeleteFunc(slices.Clone(parts), func(leaf objectdiff.Change) bool {
			return slices.ContainsFunc(j.changed, func(pointer fieldpath.Pointer) bool { return pointer.Covers(leaf.Path) })
		})
		if len(stray) == len(parts) {
			stray = []objectdiff.Change{change}
		}
		elsewhere = append(elsewhere, stray...)
	}
	for _, pointer := range j.changed {
		if slices.ContainsFunc(leaves, func(leaf objectdiff.Change) bool { return pointer.Covers(leaf.Path) }) {
			touched = append(touched, pointer)
		}
	}
	return touched, elsewhere
}

func (j *judge) idempotence(ctx context.Context) error {
	if j.Idempotent == nil {
		return nil
	}
	again, err := j.Cluster.MutateAgain(ctx, j.Request)
	if err != nil {
		return err
	}
	refused := slices.IndexFunc(again, func(mutation admission.Mutation) bool { return mutation.Failure != "" })
	if refused >= 0 {
		if *j.Idempotent {
			j.fail("idempotent", "", "", "running the mutations again fails: %s", again[refused].Failure)
			j.mismatch.Writers = append(j.mismatch.Writers, again[refused].Rule)
		}
	} else if changes := netChanges(again); *j.Idempotent {
		j.failChanges("idempotent", "running the mutations again changes the object again", changes, again)
	} else if changes == nil {
		j.fail("idempotent", "", "", "expected a second run of the mutations to change the object, but it does not")
		j.mismatch.Unwritten = true
	}
	return nil
}

func netChanges(mutations []admission.Mutation) []objectdiff.Change {
	if len(mutations) == 0 {
		return nil
	}
	return objectdiff.Diff(mutations[0].Before, mutations[len(mutations)-1].After)
}

// failDiff fails a field if the expected object, the old side of the changes, is not the actual one.
func (j *judge) failDiff(field, heading string, changes []objectdiff.Change) {
	if len(changes) > 0 {
		j.failures = append(j.failures, Mismatch(j.node.Get(field), heading, changes, j.Result))
		j.failed = append(j.failed, field)
	}
}

// failChanges fails a field if the mutations made any of the changes.
func (j *judge) failChanges(field, heading string, changes []objectdiff.Change, mutations []admission.Mutation) {
	if len(changes) > 0 {
		j.failures = append(j.failures, diffFailure(j.node.Get(field), heading, changes, mutations, func(c objectdiff.Change) string {
			return j.Result.Secrets.Change(c).String()
		}))
		j.failed = append(j.failed, field)
	}
}

// Mismatch is the failure of a wrong object: a short diff from the expected to the actual one, which names the
// mutation that wrote each field.
func Mismatch(at *source.Node, heading string, changes []objectdiff.Change, got *admission.Result) Failure {
	return diffFailure(at, heading, changes, got.Changes, func(c objectdiff.Change) string {
		switch c = got.Secrets.Change(c); c.Kind {
		case objectdiff.Added:
			return fmt.Sprintf("%s: expected nothing, got %s", c.Path, objectdiff.Brief(c.New))
		case objectdiff.Removed:
			return fmt.Sprintf("%s: expected %s, got nothing", c.Path, objectdiff.Brief(c.Old))
		}
		return fmt.Sprintf("%s: expected %s, got %s", c.Path, objectdiff.Brief(c.Old), objectdiff.Brief(c.New))
	})
}

func diffFailure(at *source.Node, heading string, changes []objectdiff.Change, mutations []admission.Mutation,
	spell func(objectdiff.Change) string) Failure {
	var lines []string
	var writers []*source.Node
	unwritten := false
	for _, change := range changes[:min(len(changes), maxDiffLines)] {
		line := spell(change)
		if writer := lastWriter(mutations, change); writer != nil {
			line += fmt.Sprintf(" (by %s)", describeMutation(writer))
			writers = append(writers, writer.Rule)
		} else {
			unwritten = true
		}
		lines = append(lines, line)
	}
	if len(changes) > maxDiffLines {
		lines = append(lines, fmt.Sprintf("and %d more", len(changes)-maxDiffLines))
	}
	failure := Failf(at, "%s%s", heading, indented(lines))
	failure.writers, failure.unwritten = writers, unwritten
	return failure
}

// lastWriter returns the last mutation that changed the place of a difference, or nil if none did.
func lastWriter(mutations []admission.Mutation, difference objectdiff.Change) *admission.Mutation {
	place := difference.Path.Pointer()
	for i, mutation := range slices.Backward(mutations) {
		for _, change := range objectdiff.Diff(mutation.Before, mutation.After) {
			if slices.ContainsFunc(change.Leaves(), func(leaf objectdiff.Change) bool {
				return place.Covers(followed(leaf, mutations[i+1:])) &&
					(leaf.Kind == objectdiff.Removed) == (difference.Kind == objectdiff.Removed)
			}) {
				return &mutations[i]
			}
		}
	}
	return nil
}

// followed returns where a changed field is once later mutations have inserted and removed list items before it.
func followed(leaf objectdiff.Change, later []admission.Mutation) fieldpath.Path {
	path := leaf.Path
	for _, mutation := range later {
		path = objectdiff.Follow(path, mutation.Before, mutation.After)
	}
	return path
}

// describeMutation is "sidecar, mutations[1]", or names a plugin.
func describeMutation(mutation *admission.Mutation) string {
	for node := mutation.Rule; node != nil && node.Parent != nil; node = node.Parent {
		if node.Parent.Name == "mutations" {
			return fmt.Sprintf("%s, mutations[%d]", mutation.Policy, node.Index)
		}
	}
	return admission.By{Policy: mutation.Policy, Plugin: mutation.Plugin}.Title()
}

func asYAML(value any) string {
	text, err := yaml.Marshal(value)
	if err != nil {
		return fmt.Sprint(value)
	}
	return string(text)
}
