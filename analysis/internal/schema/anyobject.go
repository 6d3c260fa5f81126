package schema

import "sync"

// AnyObject is what every custom resource has: a kind, a version, metadata, and fields that are not known.
func AnyObject() *Type { return anyObject() }

var anyObject = sync.OnceValue(func() *Type {
	tr := &tree{custom: true}
	return tr.newType(nil, "", definition{raw: map[string]any{"type": "object", "x-kubernetes-preserve-unknown-fields": true}})
})
