package probe

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/objectfile"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/sample"
	"github.com/preadmit/preadmit/analysis/internal/search"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

func mutates(t *target) bool { return t.Policy.Mutates() }

// invalidMutations reports each mutation that gets a usual request refused, by the first such request.
func invalidMutations(t *target) (found []Finding) {
	try := func(c *cluster, operation admission.Operation) {
		if c == nil {
			return
		}
		for start := range c.usualRequests(operation) {
			for _, f := range c.invalidatedFrom(start) {
				if !slices.ContainsFunc(found, func(other Finding) bool { return other.Location == f.Location }) {
					found = append(found, f)
				}
			}
		}
	}
	for _, r := range t.matching(admission.Create) {
		if try(t.clusterFor(r), admission.Create); r.GVR() == pods().GVR() {
			try(t.clusterWithPlugins(r), admission.Create)
		}
	}
	for _, r := range t.matching(admission.Update) {
		try(t.clusterFor(r), admission.Update)
	}
	return found
}

func (c *cluster) mutations() []policy.Expression {
	return slices.DeleteFunc(slices.Clone(c.subject.Expressions), func(e policy.Expression) bool { return !e.IsMutation() })
}

// invalidatedFrom has each mutation act on a request, or on the nearest to it that the mutation changes.
func (c *cluster) invalidatedFrom(start *search.Example) (found []Finding) {
	for _, mutation := range c.mutations() {
		switch mutated := start.Mutated(c.ctx, mutation); {
		case mutated == nil:
		case !mutated.Trace.Result.Allowed:
			found = append(found, c.invalidation(start, mutated)...)
		case mutated.Request.OldObject != nil:
			for older := range c.withOtherValues(mutated) {
				found = append(found, c.invalidation(start, older)...)
			}
		}
	}
	return found
}

// invalidation gives a finding if a mutated request is refused for what a mutation made of it.
func (c *cluster) invalidation(start, mutated *search.Example) []Finding {
	request, title := mutated.Request, "that a mutation makes invalid"
	isUpdate := request.OldObject != nil
	if isUpdate {
		labels := partOf(partOf(request.Object, "metadata"), "labels")
		request.Object = withMetadata(request.Object, "labels", with(labels, "example.com/updated", "true"))
	}
	example := c.send(request, mutated.Cluster, title)
	if example == nil {
		return nil
	}
	cause, mutation, isInvalid := c.blame(example.Trace.Result)
	if !isInvalid || lacksObject(cause) || !c.admitsUnmutated(example) {
		return nil
	}
	fault := &field.Error{}
	if i := slices.IndexFunc(example.Trace.Invalid, func(err *field.Error) bool { return err.Field == cause.Field }); i >= 0 {
		fault = example.Trace.Invalid[i]
	}
	place := c.written(mutation.Node)
	isRepetition := fault.Type == field.ErrorTypeDuplicate &&
		c.explains(place.Span, func(d diag.Diagnostic) bool { return d.Code == diag.RepeatedMutation })
	if isRepetition || c.mayBeMadeUp(start, mutated, mutation, fault) ||
		fault.Type == field.ErrorTypeNotFound && c.isFixedByOthers(example) {
		return nil
	}
	kind, words := c.named(c.resource), brief(cause.Message)
	d := diag.New(diag.InvalidMutation, place.Head(), "this makes the server refuse %s that is valid without it: %s; %s",
		kind, words, adviceOn(fault))
	switch {
	case cause.Plugin == "Priority":
		d.Message = "the Priority plugin sets a Pod's `priority` and `preemptionPolicy` by its class before this runs, and then refuses " +
			"the Pod, since they no longer fit; remove both with a JSON patch as well, or set the class in the workload's template"
	case isUpdate && fault.Type != field.ErrorTypeDuplicate && c.isFineWhenNew(example):
		d.Message = "on UPDATE this changes what cannot change, so " + kind + " from before the policy is refused every update, " +
			"even a new label or the removal of a finalizer: " + words + "; match only CREATE"
		d = d.WithFix(c.onlyOnCreation(c.resource))
	case example.Request.User.Username != "":
		d.Message = strings.Replace(d.Message, "without it", "without it, when `"+example.Request.User.Username+"` sends it", 1)
	}
	return c.finding(d, example)
}

// blame finds the refusal of a mutated object by validation or by a plugin, and the mutation behind it.
func (c *cluster) blame(result *admission.Result) (cause admission.Cause, mutation policy.Expression, found bool) {
	if len(result.Invalidating) > 0 {
		mutation, found = c.expression(result.Invalidating[0].Rule)
		return result.Invalidating[0], mutation, found
	} else if len(result.Refusing) == 0 || len(result.Mutations) == 0 || result.Refusing[0].Policy == c.subject.Doc.Name {
		return cause, mutation, false
	}
	// A CRD or a plugin refuses. The blame goes to the last mutation of a field that it names.
	cause, blamed := result.Refusing[0], result.Mutations[len(result.Mutations)-1]
	for _, m := range result.Mutations {
		if slices.ContainsFunc(objectdiff.Diff(m.Before, m.After), func(change objectdiff.Change) bool {
			name, _ := change.Path[len(change.Path)-1].(string)
			return name != "" && strings.Contains(strings.ToLower(cause.Message), strings.ToLower(strings.TrimSuffix(name, "Name")))
		}) {
			blamed = m
		}
	}
	mutation, found = c.expression(blamed.Rule)
	return cause, mutation, found
}

// lacksObject reports whether a plugin misses an account or a class, which the cluster may well have.
func lacksObject(cause admission.Cause) bool {
	return cause.Plugin != "" && (strings.Contains(cause.Message, "not found") || strings.Contains(cause.Message, "was found"))
}

// admitsUnmutated reports whether a request is valid where there is no policy.
func (c *cluster) admitsUnmutated(example *search.Example) bool {
	objects := slices.DeleteFunc(slices.Clone(c.objects), func(o admission.Object) bool { return o.Origin.Doc.GroupKind().IsBinding() })
	bare, err := admission.NewCluster(objects, sample.Name)
	if err == nil {
		bare, err = bare.On(c.generator.Cluster().Server())
	}
	if err == nil {
		bare, err = example.In(bare)
	}
	if err != nil {
		return false
	}
	trace, err := bare.Examine(c.ctx, example.Request)
	return err == nil && trace.Result.Allowed && len(trace.Invalid) == 0
}

// isFineWhenNew reports whether the object of a refused update could be created.
func (c *cluster) isFineWhenNew(update *search.Example) bool {
	creation := update.Request
	creation.OldObject = nil
	example := c.send(creation, update.Cluster, "")
	return example != nil && example.Trace.Result.Allowed && (c.matches(c.resource, admission.Create) || isAboutChange(update))
}

func isAboutChange(update *search.Example) bool {
	return slices.ContainsFunc([]string{"immutable", "may not change", "forbidden"}, func(words string) bool {
		return strings.Contains(strings.ToLower(update.Trace.Result.Message), words)
	})
}

// mayBeMadeUp reports whether a fault may lie in a value that the generator made up, for a param or to reach the mutation,
// or in a variable that is yet to be filled in.
func (c *cluster) mayBeMadeUp(start, mutated *search.Example, mutation policy.Expression, fault *field.Error) bool {
	guessesParam := len(c.params) == 0 && c.reads(mutation, "params")
	isEdited := !objectdiff.Equal(start.Fields(), mutated.Fields())
	bad := reflect.Indirect(reflect.ValueOf(fault.BadValue)) // Many fields have a type of their own.
	value, isText := bad.String(), bad.Kind() == reflect.String
	switch {
	case source.IsPlaceholder(value):
		return true
	case !guessesParam && !isEdited, mutated.Request.OldObject != nil && isAboutChange(mutated):
		return false
	case !isText || value == "":
		return guessesParam
	}
	sent, _ := json.Marshal([]any{start.Request.Object, start.Request.User}) // It has been decoded.
	own := strings.ReplaceAll(value, sample.Name, "")
	return own == "" || !c.spells(own) && !strings.Contains(string(sent), value)
}

// isFixedByOthers reports whether the workspace's other mutating policies add what a mutation refers to, such as a volume.
func (c *cluster) isFixedByOthers(example *search.Example) bool {
	world := example.World()
	for _, other := range model.Matching(c.World, c.resource) {
		if !other.Mutates() || other.Doc.Name == c.Policy.Doc.Name {
			continue
		}
		bindings := other.Bindings(c.World)
		docs := append([]*source.Document{other.Doc}, other.Params(c.World, bindings)...)
		for _, binding := range bindings {
			docs = append(docs, binding.Doc)
		}
		var objects []admission.Object
		for _, doc := range docs {
			objects = append(objects, objectfile.ObjectOf(doc))
		}
		if joined, err := world.With(objects); err == nil && joined.Fault() == nil {
			if result, err := joined.Admit(c.ctx, example.Request); err == nil && result.Allowed {
				return true
			}
		}
	}
	return false
}

func adviceOn(fault *field.Error) string {
	switch fault.Type {
	case field.ErrorTypeNotFound:
		return "add what it refers to as well, or correct the name"
	case field.ErrorTypeDuplicate:
		return "add the item only where there is none like it"
	case field.ErrorTypeRequired:
		return "set that field too"
	}
	if strings.HasSuffix(fault.Field, "labels") {
		return "write what a label can hold, or use an annotation"
	}
	return "write a value that the server accepts there"
}

// brief cuts the server's words before its examples, patterns and diffs.
func brief(message string) string {
	const most = 200
	for _, tail := range []string{"\n", " (e.g.", " other than `", ": a valid label", ": a lowercase RFC", ": name part"} {
		message, _, _ = strings.Cut(message, tail)
	}
	if start, rest, found := strings.Cut(message, ": Invalid value: {"); found && strings.Contains(rest, "}: ") {
		message = start + rest[strings.LastIndex(rest, "}: ")+1:]
	}
	if runes := []rune(message); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return message
}
