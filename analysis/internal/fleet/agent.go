package fleet

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/eval"
)

// agent sends a bundle's objects as Fleet's agent does.
type agent struct {
	run     eval.Run
	user    admission.User
	release helmRelease
}

// user returns the account that Fleet writes as: the bundle's, else fleet-default if that exists, else the agent's own.
func (c config) user(options Options) admission.User {
	namespace, account := cmp.Or(options.AgentNamespace, "cattle-fleet-system"), "fleet-agent"
	fallback := key{schema.GroupKind{Kind: "ServiceAccount"}, namespace, "fleet-default"}
	if slices.ContainsFunc(options.Cluster, func(object admission.Object) bool { return newManifest(object).key() == fallback }) {
		account = fallback.name
	}
	return eval.ServiceAccount(namespace, cmp.Or(c.get("serviceAccount").Str(), account))
}

func (b *Bundle) newAgent(cluster *admission.Cluster) (*agent, error) {
	a := &agent{run: eval.Run{Cluster: cluster}, user: b.user, release: b.release}
	var objects []admission.Object
	for _, m := range b.desired {
		objects = append(objects, admission.Object{Value: a.release.sent(m.value), Origin: m.origin})
	}
	return a, a.run.Assume(objects)
}

// send is given the run's Admit, or its Answer for a request that is only tried.
func (a *agent) send(ctx context.Context, admit func(context.Context, *eval.Step) error, m manifest, object, old map[string]any,
) (*admission.Result, error) {
	step := &eval.Step{Origin: m.origin, Request: admission.Request{Object: object, OldObject: old, User: a.user}}
	if err := admit(ctx, step); err != nil {
		return nil, err
	}
	if step.Invalid != nil {
		return nil, step.Err()
	}
	return step.Result, nil
}

func (a *agent) create(ctx context.Context, desired manifest) (*admission.Result, error) {
	return a.send(ctx, a.run.Admit, desired, a.release.sent(desired.value), nil)
}

// rewrite applies the desired object over the live one, as a rollback or an upgrade does.
func (a *agent) rewrite(ctx context.Context, desired manifest, live map[string]any) (*admission.Result, error) {
	object, err := predict(desired.identity, desired.value, a.release.sent(desired.value), live)
	if err != nil {
		return nil, desired.wrap(err)
	}
	return a.send(ctx, a.run.Answer, desired, a.release.sent(object), live)
}
