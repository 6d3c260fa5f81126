package analysis

import (
	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/eval"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
)

// EvalOptions say what is in the cluster, and how manifests are sent to it.
type EvalOptions struct {
	// Cluster has the paths of what exists: policies, bindings, params, CRDs, Namespaces, RBAC.
	Cluster []string
	// Namespace replaces "default", and is where an operator is installed.
	Namespace string
	// Server is "full" for the default admission plugins too. The default is "policies".
	Server string
	User   string
	Groups []string
	// Old has the paths of stored objects. A manifest of one of them is an update.
	Old []string
	// Pods also admits the first Pod of each workload.
	Pods     bool
	Operator OperatorOptions
	// OmitObjects and OmitWhy are faster. They may leave the resulting object out of Actual, and leave Why empty.
	OmitObjects, OmitWhy bool
	// Progress, if set, is called for each object, one call at a time.
	Progress func(ObjectProgress)
}

// OperatorOptions are what the install of an operator bundle depends on and the bundle does not say.
type OperatorOptions struct {
	// OLMNamespace is where OLM runs. The default is "olm".
	OLMNamespace string
	// Replaces and Properties come from the catalog. Each property is TYPE=JSON.
	Replaces   string
	Properties []string
	// Catalog is NAMESPACE/NAME, for an operator that is pulled in as a dependency.
	Catalog string
	// Samples also admits the CSV's alm-examples, once the operator is installed.
	Samples bool
}

// Evaluation is what came of some manifests and bundles. As JSON it is the report of `preadmit eval`.
type Evaluation struct {
	Requests []EvalRequest     `json:"requests"`
	Installs []OperatorInstall `json:"installs,omitempty"`
	// Notes tell what was assumed or passed over.
	Notes  []string   `json:"notes,omitempty"`
	Counts EvalCounts `json:"counts"`
	// Summary has the requests that were not plainly admitted.
	Summary []SummarySection `json:"summary"`
}

// EvalRequest is one request and its answer.
type EvalRequest struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	// Name is the generateName of an object that has no other.
	Name      string `json:"name"`
	Operation string `json:"operation,omitempty"`
	User      string `json:"user,omitempty"`
	// Phase is "plan", "csv", "deployment" or "pod" for a request that installs an operator.
	Phase string `json:"phase,omitempty"`
	Owner Owner  `json:"owner,omitzero"`
	// Actual is the answer in full. It is good only for encoding as JSON.
	Actual    any            `json:"actual"`
	Mutations []EvalMutation `json:"mutations,omitempty"`
	// Plugins are the admission plugins that changed the object.
	Plugins []EvalPlugin `json:"plugins,omitempty"`
	// Invalid says, with the place, why no client could send the request.
	Invalid error `json:"-"`

	// Location is the manifest that the object is or, if it is Derived, that it comes from.
	Location Location `json:"-"`
	Derived  bool     `json:"-"`
	Outcome  string   `json:"-"`
	Allowed  bool     `json:"-"`
	// Message is the server's refusal, and Warnings are what it tells the client.
	Message  string   `json:"-"`
	Warnings []string `json:"-"`
	// Why has the rules behind any outcome but allow and skip, with the values that mattered.
	Why []Related `json:"-"`
	// Mutated is the object as the mutations and the plugins left it, with nothing that the server sets later. It must not be changed.
	Mutated map[string]any `json:"-"`
}

// PlainlyAdmitted reports whether the object went in as it came, with no warning, audit or error.
func (r EvalRequest) PlainlyAdmitted() bool {
	outcome := admission.Outcome(r.Outcome)
	return (outcome == admission.Allow || outcome == admission.Skip) && len(r.Warnings) == 0 && len(r.Mutations) == 0
}

// EvalMutation is what one mutation of a policy changed.
type EvalMutation struct {
	Policy  string `json:"policy"`
	Binding string `json:"binding,omitempty"`
	// Changes are lines of a diff by path, such as `~ spec.replicas: 1 -> 3`.
	Changes []string `json:"changes"`
}

// EvalPlugin is what an admission plugin changed.
type EvalPlugin struct {
	Plugin string `json:"plugin"`
	// Changes are as those of an EvalMutation.
	Changes []string `json:"changes"`
}

// OperatorInstall is how the install of a bundle ends.
type OperatorInstall struct {
	CSV string `json:"csv"`
	// Failure is nil if the operator starts.
	Failure      *InstallFailure `json:"failure,omitempty"`
	NotSimulated []string        `json:"notSimulated"`
}

// InstallFailure is the step at which an install stops, and what OLM then shows.
type InstallFailure struct {
	Phase       string   `json:"phase"`
	Kind        string   `json:"kind"`
	Name        string   `json:"name"`
	Reason      string   `json:"reason"`
	Consequence string   `json:"consequence"`
	Location    Location `json:"-"`
}

func newEvalRequest(step *eval.Step) EvalRequest {
	kind, result := kube.KindOf(step.Object), step.Result
	request := EvalRequest{
		APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Namespace: step.Target.Namespace, Name: step.Name(),
		Operation: string(step.Target.Operation), User: step.Target.User.Username, Phase: step.Phase,
		Actual: result.Reported(), Invalid: step.Err(),
		Location: step.Origin.Head(), Derived: step.Derived,
		Outcome: string(result.Outcome), Allowed: result.Allowed, Message: result.Message,
		Warnings: result.Warnings, Mutated: eval.Mutated(step),
	}
	if len(result.Changes) > 0 || step.Derived {
		// It has been through its Go type, which writes nulls and an empty status.
		request.Mutated = objectdiff.Without(objectdiff.Normalize(request.Mutated), fieldpath.Pointer{"status"})
	}
	for _, change := range result.Changes {
		if lines := diffLines(result, change); change.Plugin == "" {
			request.Mutations = append(request.Mutations, EvalMutation{change.Policy, change.Binding, lines})
		} else {
			request.Plugins = append(request.Plugins, EvalPlugin{change.Plugin, lines})
		}
	}
	return request
}

func diffLines(result *admission.Result, mutation admission.Mutation) (lines []string) {
	for _, change := range objectdiff.Diff(mutation.Before, mutation.After) {
		parts := []objectdiff.Change{change}
		if !result.Secrets.Change(change).FitsLine() {
			parts = change.Leaves()
		}
		for _, part := range parts {
			lines = append(lines, result.Secrets.Change(part).String())
		}
	}
	return lines
}
