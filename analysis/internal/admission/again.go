package admission

import (
	"context"
	"reflect"

	"k8s.io/apimachinery/pkg/runtime"
)

// MutateAgain runs the mutations on the object that they produced for a request. It returns those that
// change it, and none if they end where they began. One that now refuses the request has a Failure.
func (c *Cluster) MutateAgain(ctx context.Context, request Request) ([]Mutation, error) {
	_, result, err := c.exchange(ctx, request, repeating)
	if err != nil || len(result.Mutations) == 0 {
		return nil, err
	}
	first, last := result.Changes[0], result.Changes[len(result.Changes)-1]
	if last.Failure == "" && reflect.DeepEqual(first.Before, last.After) {
		return nil, nil
	}
	return result.Mutations, nil
}

func (x *exchange) failedMutation(object runtime.Object, refusal error) Mutation {
	value, _ := x.endpoint.encode(object) // the first round encoded it
	failed := Mutation{Before: value, After: value, Failure: refusal.Error()}
	if _, causes := x.refusedOutcome(failed.Failure); len(causes) > 0 && causes[0].Plugin == "" {
		failed.By, failed.Rule = causes[0].By, causes[0].Rule
	}
	return failed
}
