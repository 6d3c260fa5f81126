package admission

import (
	"context"
	"reflect"

	"github.com/preadmit/preadmit/analysis/internal/kube"
)

// Normalize returns the resulting object that a request would have if its mutations had produced the given
// object, so that the two can be compared. An error about the object has the Field "expect".
func (c *Cluster) Normalize(ctx context.Context, request Request, object map[string]any) (_ map[string]any, err error) {
	defer catchPanic(&err)
	r, err := c.route(request)
	if err != nil {
		return nil, err
	}
	if kind := kube.KindOf(object); kind != r.endpoint.kind {
		return object, nil // which differs as it is
	}
	decoded, _, err := r.endpoint.codec.decode(object)
	if err != nil {
		return nil, inField("expect", err)
	}
	defaulted, err := r.endpoint.encode(decoded)
	if err != nil {
		return nil, inField("expect", err)
	}
	sent := request.Object
	request.Object, request.Namespace, request.OmitObject = object, r.Namespace, false
	_, result, err := c.exchange(ctx, request, normalizing)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil || !result.Allowed {
		return defaulted, nil // it has another name or namespace, say, and differs there
	}
	normalized, _ := keepStated(result.Object, defaulted, object, sent).(map[string]any)
	return normalized, nil
}

// keepStated undoes the server's overwriting of what an expectation states and the request does not.
// Without it a wrong status, say, would be reset to the right one and pass.
func keepStated(prepared, defaulted, stated, sent any) any {
	if defaulted == nil || reflect.DeepEqual(stated, sent) {
		return prepared
	}
	switch stated := stated.(type) {
	case map[string]any:
		fields, ok := prepared.(map[string]any)
		if !ok {
			return defaulted
		}
		defaultedFields, _ := defaulted.(map[string]any)
		sentFields, _ := sent.(map[string]any)
		for key, value := range stated {
			if kept := keepStated(fields[key], defaultedFields[key], value, sentFields[key]); kept != nil {
				fields[key] = kept
			}
		}
		return fields
	case []any:
		items, _ := prepared.([]any)
		defaultedItems, _ := defaulted.([]any)
		if len(items) < len(stated) || len(defaultedItems) < len(stated) {
			return defaulted
		}
		for i, item := range stated {
			items[i] = keepStated(items[i], defaultedItems[i], item, itemAt(sent, i))
		}
		return prepared
	}
	return defaulted
}

func itemAt(list any, index int) any {
	if items, _ := list.([]any); index < len(items) {
		return items[index]
	}
	return nil
}
