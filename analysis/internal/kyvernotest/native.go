package kyvernotest

import (
	"context"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// askNative puts a resource to one of the API server's own policies. It goes the server's way, and so gets its defaults.
func (c *testCase) askNative(ctx context.Context, r *resource) (*answer, error) {
	cluster, err := admission.Await(ctx, c.world.native)
	if err != nil {
		return nil, err
	}
	if cluster, err = cluster.WithNamespace(c.world.namespace(r.GetNamespace())); err != nil {
		return nil, err
	}
	user := c.world.user
	request := admission.Request{Object: r.doc.Value(), User: admission.User{Username: user.Username, UID: user.UID, Groups: user.Groups}}
	trace, err := cluster.Trace(ctx, request)
	if err != nil {
		return nil, err
	}
	got := &answer{Result: trace.Result, isExcluded: true, trace: func(context.Context) (*admission.Trace, error) { return trace, nil }}
	got.changes = func(want map[string]any) []objectdiff.Change {
		want, _ = cluster.Normalize(ctx, request, want) // One that does not decode differs in all.
		return objectdiff.Diff(tidy(objectdiff.Normalize(want)), tidy(objectdiff.Normalize(trace.Result.Object)))
	}
	for _, visit := range trace.Visits {
		if visit.Policy == c.policy && visit.Skip == nil && !visit.Again {
			got.verdicts = append(got.verdicts, nativeVerdict(visit, trace.Result))
		}
	}
	return got, nil
}

func nativeVerdict(visit admission.Visit, result *admission.Result) verdict {
	isOwn := func(cause admission.Cause) bool { return cause.By == visit.By }
	if i := slices.IndexFunc(result.Violations, isOwn); i >= 0 {
		return verdict{failing(visit.Origin.Doc), result.Violations[i].Message}
	}
	failures := slices.Concat(result.Refusing, result.Warning, result.Auditing, result.Ignored)
	if i := slices.IndexFunc(failures, isOwn); i >= 0 {
		return verdict{failure, failures[i].Message}
	}
	if slices.ContainsFunc(visit.Evaluations, func(e admission.Evaluation) bool { return e.Is(policy.Validation) || e.IsMutation() }) {
		return verdict{status: pass}
	}
	return verdict{status: skip}
}
