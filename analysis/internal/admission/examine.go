package admission

import "context"

// Examine is Trace, and also runs a built-in kind's own validation, on the object as it is sent and as it is stored.
// That fills in Invalid, and changes no answer.
func (c *Cluster) Examine(ctx context.Context, request Request) (*Trace, error) {
	request.validatesKind = true
	trace, err := c.Trace(ctx, request)
	// A mutation that fails ends the request before it is validated, and one that works may overwrite what was wrong.
	if err == nil && trace.Invalid == nil && (trace.Result.Outcome == Error && !trace.Result.Allowed || len(trace.Result.Mutations) > 0) {
		if x, _, err := c.exchange(ctx, request, normalizing); err == nil {
			trace.Invalid = x.invalid
		}
	}
	return trace, err
}

// Mutated gives the object of a request as the last mutating policy leaves it, whatever comes of it then. It is nil if none changes it.
func (c *Cluster) Mutated(ctx context.Context, request Request) map[string]any {
	request.OmitObject = true
	result, err := c.Admit(ctx, request)
	if err != nil || len(result.Mutations) == 0 {
		return nil
	}
	return result.Mutations[len(result.Mutations)-1].After
}
