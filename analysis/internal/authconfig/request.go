package authconfig

import (
	configv1 "k8s.io/apiserver/pkg/apis/apiserver/v1"

	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// requestsOf gives the request that a webhook's conditions run on.
func requestsOf(site *policy.Site, _ *lookup.World) []*policy.Subject {
	subject := &policy.Subject{
		Noun: "request", Type: requestType(), OneOf: [2]string{"resourceAttributes", "nonResourceAttributes"}, Lacking: requestLacking,
	}
	switch site.Owner.Get("failurePolicy").Str() {
	case configv1.FailurePolicyDeny:
		subject.Failure = "that gets to this authorizer is denied with %q, as its `failurePolicy` is `Deny`"
	case configv1.FailurePolicyNoOpinion:
		subject.Failure = "fails with %q and skips the webhook, as its `failurePolicy` is `NoOpinion`"
	}
	return []*policy.Subject{subject}
}

func requestLacking(steps []any) policy.Absence {
	switch last := steps[len(steps)-1]; {
	case last == "resourceAttributes":
		return policy.Absence{Who: "every request for a path such as `/healthz` or `/apis`"}
	case last == "nonResourceAttributes":
		return policy.Absence{Who: "every request for a resource"}
	case steps[0] == "extra":
		return policy.Absence{Who: "a request by a user with no such `extra`"}
	}
	return policy.Absence{Who: "a request with no `" + fieldpath.Path(steps[1:]).AsServer() + "`"}
}
