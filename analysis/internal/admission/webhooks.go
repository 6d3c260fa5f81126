package admission

import (
	"context"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	webhookerrors "k8s.io/apiserver/pkg/admission/plugin/webhook/errors"

	"github.com/preadmit/preadmit/analysis/internal/engine"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
)

// A call is one phase of the engines at work on a request.
type call struct {
	*exchange
	// request has the object as the programs so far have left it.
	request *engine.Request
	// stored gives an object as the server keeps it.
	stored func(map[string]any) (map[string]any, error)
	// kept is that form of the request's object, once a mutation has needed it.
	kept map[string]any
	ran  []ProgramResult
}

// A ProgramResult is what one program of an engine made of a request.
type ProgramResult struct {
	*engine.Program
	engine.Verdict
}

// callsEngines is false for the configurations of webhooks, which no webhook is asked about.
func (x *exchange) callsEngines() bool {
	return len(x.hooks.engines) > 0 && !kinds.Kind(x.main.kind.GroupKind()).IsWebhooks() && x.purpose != normalizing
}

// runMutatingEngines does what the server does with a webhook's patch: it decodes the result, and gives it defaults.
func (x *exchange) runMutatingEngines(ctx context.Context, attributes admission.Attributes) error {
	if !x.callsEngines() || !slices.ContainsFunc(x.hooks.engines, (*enginePolicy).mutates) ||
		attributes.GetObject() == nil || attributes.GetReinvocationContext().IsReinvoke() {
		return nil
	}
	c, err := x.newCall(attributes)
	if err != nil {
		return err
	}
	earlier := len(x.changes)
	if err := c.answer(ctx, true); err != nil || len(x.changes) == earlier {
		return err
	}
	patched, err := x.decodePatched(c.request.Object)
	if err != nil {
		return apierrors.NewInternalError(err)
	}
	reflect.ValueOf(attributes.GetObject()).Elem().Set(reflect.ValueOf(patched).Elem())
	attributes.GetReinvocationContext().SetShouldReinvoke()
	return nil
}

// decodePatched drops the fields that the kind does not have, of which the server tells nobody.
func (x *exchange) decodePatched(value map[string]any) (runtime.Object, error) {
	decoded, _, err := x.endpoint.codec.decode(value)
	if _, isBuiltin := x.endpoint.codec.(builtinCodec); isBuiltin && err != nil {
		decoded, _, err = x.endpoint.codec.decode(kube.WithoutUnknownFields(value))
	}
	return decoded, err
}

func (x *exchange) runValidatingEngines(ctx context.Context, attributes admission.Attributes) error {
	if !x.callsEngines() {
		return nil
	}
	c, err := x.newCall(attributes)
	if err != nil {
		return err
	}
	return c.answer(ctx, false)
}

func (x *exchange) newCall(attributes admission.Attributes) (c *call, err error) {
	review := plugincel.CreateAdmissionRequest(attributes,
		metav1.GroupVersionResource(x.endpoint.resource), metav1.GroupVersionKind(x.endpoint.kind))
	request := &engine.Request{Review: *review, Cluster: engineView{cluster: x.cluster, namespace: x.Namespace}}
	for target, object := range map[*map[string]any]runtime.Object{
		&request.Object: attributes.GetObject(), &request.OldObject: attributes.GetOldObject(),
	} {
		if object != nil && err == nil {
			*target, err = x.endpoint.encode(object)
		}
	}
	if name := attributes.GetNamespace(); err == nil && name != "" && (x.main.kind != namespaceKind || x.stored != nil) {
		request.Namespace, err = namespaceLister{exchange: x}.Get(name)
	}
	return x.callWith(request, func(value map[string]any) (map[string]any, error) {
		decoded, err := x.decodePatched(value)
		if err != nil {
			return nil, err
		}
		return x.endpoint.encode(decoded)
	}), err
}

func (x *exchange) callWith(request *engine.Request, stored func(map[string]any) (map[string]any, error)) *call {
	request.Watch = watch
	request.Cluster, request.Types = maskingCluster{request.Cluster, x}, lazyTypeConverter{x.endpoint.codec, kube.KindOf(request.Object)}
	request.Note = func(text string) {
		if !slices.Contains(x.assumed, text) {
			x.assumed = append(x.assumed, text)
		}
	}
	return &call{exchange: x, request: request, stored: stored}
}

// answer runs the programs of one phase, and gives the refusal of the first webhook that has one.
func (c *call) answer(ctx context.Context, mutating bool) error {
	if err := c.run(ctx, mutating); err != nil {
		return err
	}
	return c.respond()
}

func (c *call) respond() error {
	var webhooks []engine.Webhook
	told := map[string][]string{}
	for _, result := range c.ran {
		for _, f := range result.Findings {
			if f.Warns {
				c.warnings.AddWarning("", f.Told)
			}
			if name := result.Webhook.Name; f.Refuses {
				if told[name] = append(told[name], f.Told); len(told[name]) == 1 {
					webhooks = append(webhooks, result.Webhook)
				}
			}
		}
	}
	for _, webhook := range webhooks {
		c.byWebhooks = append(c.byWebhooks, webhookerrors.ToStatusErr(webhook.Name, webhook.Refusal(c.request, told[webhook.Name])))
	}
	if len(c.byWebhooks) > 0 {
		return c.byWebhooks[0]
	}
	return nil
}

func (c *call) run(ctx context.Context, mutating bool) error {
	for _, p := range c.hooks.engines {
		first := len(c.visits)
		for _, program := range p.programs {
			if program.Mutates != mutating {
				continue
			}
			if err := c.visit(ctx, p.hook, program); err != nil {
				return err
			}
		}
		c.visits = append(c.visits[:first], withoutIdleCopies(c.visits[first:])...)
	}
	return nil
}

// withoutIdleCopies keeps the visits of one policy that were matched, or else all but those of its copies.
func withoutIdleCopies(visits []*visit) []*visit {
	isAnyMatched := slices.ContainsFunc(visits, func(v *visit) bool { return v.isMatched && v.isCopy })
	return slices.DeleteFunc(visits, func(v *visit) bool { return !v.isMatched && (v.isCopy || isAnyMatched) })
}

func (c *call) visit(ctx context.Context, h *hook, program *engine.Program) error {
	v := &visit{hook: h, isCopy: program.IsCopy}
	if program.Binding != nil {
		v.binding = &entry{identity: identity{name: program.Binding.Name}}
	}
	c.visits, c.current = append(c.visits, v), v
	verdict, err := program.Run(ctx, c.request)
	if err != nil {
		return asEngineFault(err)
	}
	c.ran, v.isMatched, v.ran = append(c.ran, ProgramResult{program, verdict}), verdict.Matched, verdict.Ran
	if skip := verdict.Skip; skip != nil {
		v.skip = &Exclusion{Node: skip.Node, Reason: skip.Reason}
	} else if !verdict.Matched && program.Match != nil && c.purpose == tracing {
		v.skip = mismatch{c.exchange, c.request.Attributes(), program.Match, program.MatchNode, "the policy's"}.explain()
	}
	for _, f := range verdict.Findings {
		cause := Cause{By: v.by(), Rule: f.Rule, Message: f.Message}
		v.findings = append(v.findings, finding{cause, f.Failed, f.Refuses, f.Warns, f.Audits})
		if e := v.evaluationOf(f.Rule); f.Failed && e != nil && e.IsMutation() && e.Err == nil {
			e.Err = &InvalidError{Message: f.Message} // Its value could not be applied.
		}
	}
	for key, value := range verdict.Annotations {
		c.annotations[h.name+"/"+key] = value
	}
	return c.noteChanges(v, verdict.Changes)
}

func (c *call) noteChanges(v *visit, changes []engine.Change) error {
	for _, change := range changes {
		if c.kept == nil {
			c.kept, _ = c.stored(c.request.Object) // The server has just encoded it.
		}
		mutation := Mutation{By: v.by(), Rule: change.Rule, Before: c.kept}
		after, err := c.stored(change.Object)
		if err != nil {
			cause := Cause{By: v.by(), Rule: change.Rule, Message: err.Error()}
			v.findings = append(v.findings, finding{Cause: cause, failed: true, refuses: true})
			return apierrors.NewInternalError(err)
		}
		if c.request.Object, c.kept, mutation.After = change.Object, after, after; reflect.DeepEqual(mutation.Before, after) {
			continue
		}
		e := v.evaluationOf(change.Rule)
		c.changes, e.Changed = append(c.changes, mutation), true
		c.followMutation(*e, mutation)
	}
	return nil
}
