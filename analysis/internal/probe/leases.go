package probe

import (
	"slices"

	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/search"
)

const leaseGroup = "coordination.k8s.io"

func leases() *schema.Resource { return builtin(leaseGroup, "leases") }

// A heartbeat is a write to a Lease on which the cluster depends.
type heartbeat struct {
	operation       admission.Operation
	namespace, name string
	user            admission.User
	// what names the request, and harm what comes of refusing it.
	what, harm string
}

var node = admission.User{Username: "system:node:node-1", Groups: []string{user.NodesGroup}}

var heartbeats = []heartbeat{
	{admission.Update, nodeLeaseNamespace, "node-1", node, "the renewal of a node's Lease", "nodes turn NotReady"},
	{admission.Update, systemNamespace, "kube-controller-manager", admission.User{Username: user.KubeControllerManager},
		"the renewal of kube-controller-manager's Lease", "it loses its leader election and stops"},
	{admission.Update, systemNamespace, "kube-scheduler", admission.User{Username: user.KubeScheduler},
		"the renewal of kube-scheduler's Lease", "it loses its leader election and stops"},
	{admission.Create, nodeLeaseNamespace, "node-1", node, "the Lease of a new node", "that node does not stay Ready"},
}

func (h heartbeat) request() admission.Request {
	lease := withMetadata(newObject(leaseGroup+"/v1", "Lease", h.name), "namespace", h.namespace)
	if h.namespace == nodeLeaseNamespace {
		lease = withOwner(lease, "v1", "Node")
	}
	renewedAt := func(second string) map[string]any {
		return with(lease, "spec", map[string]any{
			"holderIdentity": "node-1", "leaseDurationSeconds": int64(40), "renewTime": "2026-01-01T00:00:" + second + ".000000Z",
		})
	}
	request := admission.Request{Object: renewedAt("10"), User: h.user}
	if h.operation == admission.Update {
		request.OldObject = renewedAt("00")
	}
	return request
}

// firstHeartbeat finds one that is refused in a certain way. The example is nil if there is none.
func (c *cluster) firstHeartbeat(objects []map[string]any, isRefused func(*search.Example) bool) (heartbeat, *search.Example) {
	for _, h := range heartbeats {
		if example := c.send(h.request(), objects, "by "+h.user.Username); example != nil && isRefused(example) {
			return h, example
		}
	}
	return heartbeat{}, nil
}

func (t *target) seesLeases() bool {
	return t.matches(leases(), admission.Update) || t.matches(leases(), admission.Create)
}

func matchesLeases(t *target) bool { return t.enforces() && t.seesLeases() }

// refusedLeases reports an expression that refuses a heartbeat. That is grave enough to say even where another check explains it.
func refusedLeases(t *target) []Finding {
	c := t.clusterFor(leases())
	if c == nil {
		return nil
	}
	var objects []map[string]any
	if least := c.least(admission.Update, node); least != nil {
		objects = without(least.Cluster, kinds.Namespace) // a param that is made up
	}
	var cause admission.Cause
	h, example := c.firstHeartbeat(objects, func(example *search.Example) bool {
		return slices.ContainsFunc(example.Trace.Result.Refusing, func(refusing admission.Cause) bool {
			e, isOurs := c.expression(refusing.Rule)
			cause = refusing
			return isOurs && !c.restsOnMadeUpParam(e)
		})
	})
	if example == nil {
		return nil
	}
	verb := "refuses"
	if !slices.Contains(example.Trace.Result.Violations, cause) {
		verb = "fails on, and so refuses,"
	}
	advice := "match only the resources that the policy is for, or exclude `leases`"
	if t.Policy.BindingsAreParams() {
		advice = "list the kinds that it is for in the constraint's `match`"
	}
	return c.finding(diag.New(diag.LockOut, c.written(cause.Rule).Head(), "this %s %s, so %s; %s", verb, h.what, h.harm, advice).
		WithFix(t.excluding("Exclude Leases", leases())), example)
}
