package crd

import (
	"cmp"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Copies has an entry for each expression that is no copy of an earlier one, which lists its own copies. A copy of a rule has
// the same text and message. It stands on the same field of another version, on a field of the same type and description,
// or comes from the same Go marker.
func Copies(expressions []policy.Expression) map[*policy.Site][]policy.Expression {
	type key struct {
		text, message, path, description string
		optionalOldSelf                  bool
		self                             cache.Digest
		marker                           source.Location
	}
	originals, copies := map[key]*policy.Site{}, map[*policy.Site][]policy.Expression{}
	for _, e := range expressions {
		if !e.OnSchema() {
			copies[e.Site] = nil
			continue
		}
		message := e.Node.Parent.Get("message").Str() + e.Node.Parent.Get("messageExpression").Str()
		byField := key{text: e.Text, message: message, optionalOldSelf: e.OptionalOldSelf}
		byType := byField
		byField.path = "self" + schema.PathTo(e.Owner)
		byType.description, byType.self = e.Owner.Get("description").Str(), e.Schema.Digest()
		byMarker := byType
		if e.Node.Style == source.Other {
			byMarker = key{text: e.Text, marker: e.Node.Location()}
		}
		original := cmp.Or(originals[byField], originals[byType], originals[byMarker], e.Site)
		if originals[byField], originals[byType], originals[byMarker] = original, original, original; original == e.Site {
			copies[original] = nil
		} else {
			copies[original] = append(copies[original], e)
		}
	}
	return copies
}
