package admission

import (
	"context"

	"github.com/preadmit/preadmit/analysis/internal/kube"
)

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

// AsStored gives an object with its defaults, and without what the server drops. It is not validated.
// A namespaced object that names no namespace is put in the given one.
func (c *Cluster) AsStored(value map[string]any, namespace string) (_ map[string]any, err error) {
	defer catchPanic(&err)
	kind := kube.KindOf(value)
	if kube.HasGoType(kind) && builtins.ResourceOf(kind) == nil {
		sent := &endpoint{kind: kind, codec: builtinCodec{kube.Scheme(kind.Group)}} // to a subresource
		object, _, err := sent.codec.decode(value)
		if err != nil {
			return nil, err
		}
		return sent.encode(object)
	}
	e, err := c.endpointOf(value)
	if err != nil {
		return nil, err
	}
	if !e.namespaced {
		namespace = ""
	} else if own := namespaceOf(value); own != "" {
		namespace = own
	}
	stored, err := e.store(value, namespace)
	if err != nil {
		return nil, err
	}
	return e.encode(stored)
}

// Listed gives the cluster's objects by kind, namespace and name.
func (c *Cluster) Listed() []Object {
	var objects []Object
	for _, e := range c.where(func(*entry) bool { return true }) {
		objects = append(objects, e.Object)
	}
	return objects
}
