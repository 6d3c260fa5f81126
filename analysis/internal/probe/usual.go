package probe

import (
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/sample"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/search"
)

func pods() *schema.Resource { return builtin("", "pods") }

// usualRequests yields those that any cluster sees. None is made to suit a mutation: an object that has the very sidecar
// which a policy adds, or asks for more than the limit that it sets, would be refused too.
func (c *cluster) usualRequests(operation admission.Operation) iter.Seq[*search.Example] {
	return func(yield func(*search.Example) bool) {
		for _, sender := range c.senders() {
			least := c.least(operation, sender)
			if least == nil {
				return
			}
			examples := []*search.Example{least}
			if c.resource.Source != nil {
				examples = append(examples, least.Admitted(c.ctx)) // The least object may break a rule of its CRD.
			}
			if fuller := withSecondContainer(least.Request.Object); fuller != nil && !c.hasPlugins {
				examples = append(examples, least.About(c.ctx, fuller))
			}
			if operation == admission.Update {
				examples = append(examples, c.asCreated(least))
			}
			for _, example := range examples {
				if example != nil && !yield(example) {
					return
				}
			}
		}
	}
}

// senders has a ServiceAccount too if the policy asks who sends a request. Its name fits fewer places than a person's.
func (c *cluster) senders() []admission.User {
	if c.hasPlugins || !slices.ContainsFunc(c.subject.Expressions, func(e policy.Expression) bool { return c.reads(e, "userInfo") }) {
		return []admission.User{{}}
	} else if c.resource.GVR() == pods().GVR() {
		return []admission.User{{}, controller{account: "replicaset-controller"}.user()}
	}
	return []admission.User{{}, {Username: "system:serviceaccount:" + sample.Name + ":deployer"}}
}

// asCreated gives the update of an object that the policy has mutated before, or nil.
func (c *cluster) asCreated(update *search.Example) *search.Example {
	for _, mutation := range c.mutations() {
		if first := update.Mutated(c.ctx, mutation); first != nil && first.Trace.Result.Allowed {
			mutations := first.Trace.Result.Mutations
			return first.About(c.ctx, mutations[len(mutations)-1].After)
		}
	}
	return nil
}

// withSecondContainer gives a Pod or a workload one that mounts a volume, and any other object nil.
func withSecondContainer(object map[string]any) map[string]any {
	object = runtime.DeepCopyJSON(object)
	spec := sample.PodSpec(object)
	containers, _ := spec["containers"].([]any)
	if len(containers) == 0 {
		return nil
	}
	first, _ := containers[0].(map[string]any)
	mounts := []any{map[string]any{"name": sample.Name, "mountPath": "/" + sample.Name}}
	spec["containers"] = append(containers, with(with(first, "name", sample.Name), "volumeMounts", mounts))
	spec["volumes"] = []any{map[string]any{"name": sample.Name, "emptyDir": map[string]any{}}}
	return object
}
