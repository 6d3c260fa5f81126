package kaptest

import (
	"context"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/preadmit/preadmit/analysis/internal/admission"
)

// onServer puts the policy in a cluster. A suite does not say who may do what, so there too everyone may do anything.
func (p *testedPolicy) onServer(namespace string) (*admission.Cluster, error) {
	group := func(name string) any {
		return map[string]any{"apiGroup": rbacv1.GroupName, "kind": rbacv1.GroupKind, "name": name}
	}
	everyone := admission.Object{Value: map[string]any{
		"apiVersion": rbacv1.SchemeGroupVersion.String(), "kind": "ClusterRoleBinding", "metadata": map[string]any{"name": "everyone"},
		"roleRef":  map[string]any{"apiGroup": rbacv1.GroupName, "kind": "ClusterRole", "name": "cluster-admin"},
		"subjects": []any{group("system:authenticated"), group("system:serviceaccounts")},
	}}
	objects := []admission.Object{p.Object}
	if p.mentions("authorizer") {
		objects = append(objects, everyone)
	}
	cluster, err := admission.NewCluster(objects, namespace)
	if err != nil {
		return nil, err
	}
	return cluster.Replacing(p.surroundings) // `resources` and `crds` may have the same CRD
}

// compareWithServer says how the whole path of a request would end otherwise than kaptest's part of it.
func (c *testCase) compareWithServer(ctx context.Context, asWritten *admission.Result) []string {
	cluster, err := c.policy.cluster()
	var onServer *admission.Result
	if err == nil {
		request := c.request
		request.OldObject = c.namedLikeObject(request.OldObject)
		onServer, err = cluster.Admit(ctx, request)
	}
	switch {
	case err != nil:
		return []string{fmt.Sprintf("this could not be tried on a real server: %v", err)}
	case decide(onServer) == decide(asWritten), asWritten.Allowed && onServer.Allowed && sameFailures(asWritten, onServer):
		return nil
	case decide(onServer) == skip:
		return []string{fmt.Sprintf("a real server would answer skip, not %s: the policy does not match this request", decide(asWritten))}
	}
	cause := c.policy.likelyCause(asWritten, onServer)
	return []string{fmt.Sprintf("%s, a real server would answer %s", cause, account(onServer, decide(onServer)))}
}

// sameFailures reports whether the same rules failed and were ignored in both, which only a server calls an error.
func sameFailures(a, b *admission.Result) bool {
	return len(a.Ignored) > 0 && slices.EqualFunc(a.Ignored, b.Ignored, func(a, b admission.Cause) bool { return a.Rule == b.Rule })
}

func (p *testedPolicy) likelyCause(asWritten, onServer *admission.Result) string {
	switch {
	case !p.mutates && len(asWritten.Ignored) > 0 && asWritten.Outcome == admission.Allow && onServer.Outcome == admission.Error:
		return "kaptest ignores an audit annotation that fails; because of it"
	case p.mentions("dryRun"):
		return "kaptest sends every request as a dry run; to one that is not"
	case !p.mutates && (p.mentions("request.resource") || p.mentions("request.requestResource")):
		return "kaptest leaves the name of the request's resource empty; with it"
	}
	return "kaptest leaves out defaults and schemas; with them"
}
