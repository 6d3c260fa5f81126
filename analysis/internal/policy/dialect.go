package policy

// A Dialect is how a policy engine departs from the API server. The zero value is the API server's own.
type Dialect struct {
	// Bundled is set if its CEL is that of the Kubernetes that it was built with, whatever the cluster's version.
	Bundled bool
	// PlainOrValue makes orValue an ordinary function of two values of any type: it takes a receiver that is no optional,
	// and its default is always evaluated.
	PlainOrValue bool
	// TypedVariables keeps the whole type of each variable, where the server keeps only scalars, lists and maps.
	TypedVariables bool

	// The rest is for the order AsAdmission.

	// Webhook is set if requests come to it as JSON. It then sees the resources that the server keeps from policies,
	// and its mutations do not go through an object's Go type.
	Webhook bool
	// StopsAtFirst is set if a validation that is false or fails ends the policy, and so guards the later ones.
	StopsAtFirst bool
	// EmptyObjects makes an absent object an empty map, and not null. `request` then has both objects too.
	EmptyObjects bool
	// EarlyNamespace gives match conditions the Namespace.
	EarlyNamespace bool
}

// FollowsCluster reports whether the cluster's version of Kubernetes decides what the host accepts and answers.
func (h *Host) FollowsCluster() bool { return !h.Standalone && !h.Bundled }
