package xrd

import "maps"

// An object is a mapping whose values are objects, lists of strings, and scalars.
type object map[string]any

var (
	text      = object{"type": "string"}
	timestamp = object{"type": "string", "format": "date-time"}
	textMap   = object{"type": "object", "additionalProperties": text}
)

func (o object) with(more object) object {
	merged := maps.Clone(o)
	maps.Copy(merged, more)
	return merged
}

func (o object) described(description string) object {
	return o.with(object{"description": description})
}

func record(properties object, required ...string) object {
	schema := object{"type": "object", "properties": properties}
	if len(required) > 0 {
		schema["required"] = required
	}
	return schema
}

// reference is a record of strings, all of them required.
func reference(names ...string) object {
	properties := object{}
	for _, name := range names {
		properties[name] = text
	}
	return record(properties, names...)
}

func listOf(items object, listType string) object {
	return object{"type": "array", "items": items, "x-kubernetes-list-type": listType}
}

func choice(values ...string) object { return text.with(object{"enum": values}) }

// specFields are those that Crossplane puts under spec.
func (b *builder) specFields() object {
	selector := record(object{"matchLabels": textMap}, "matchLabels")
	updates := choice("Automatic", "Manual").described("Whether Crossplane moves on to new revisions of the Composition.")
	fields := object{
		"compositionRef":              reference("name").described("The Composition that Crossplane uses."),
		"compositionSelector":         selector.described("Picks a Composition by its labels."),
		"compositionRevisionRef":      reference("name").described("The revision of the Composition that Crossplane uses."),
		"compositionRevisionSelector": selector.described("Picks a revision of the Composition by its labels."),
	}
	const secret = "The Secret in which Crossplane puts the connection details."
	if b.isClaim {
		return fields.with(object{
			"compositionUpdatePolicy": updates,
			"compositeDeletePolicy": choice("Background", "Foreground").described("How Crossplane deletes the claim's composite resource.").
				with(object{"default": b.setting("defaultCompositeDeletePolicy", "Background")}),
			"resourceRef":                reference("apiVersion", "kind", "name").described("The claim's composite resource."),
			"writeConnectionSecretToRef": reference("name").described(secret),
		})
	}
	composed := object{"apiVersion": text, "kind": text, "name": text}
	if scopeOf(b.xrd) != namespaced {
		composed["namespace"] = text
	}
	fields["resourceRefs"] = listOf(record(composed, "apiVersion", "kind"), "atomic").
		described("The resources that Crossplane has composed.")
	fields["compositionUpdatePolicy"] = updates.with(object{"default": b.setting("defaultCompositionUpdatePolicy", "Automatic")})
	if !MayOfferClaims(b.xrd) {
		return object{"crossplane": record(fields).described("Crossplane's own settings for this resource.")}
	}
	return fields.with(object{
		"claimRef":                   reference("apiVersion", "kind", "namespace", "name").described("The claim that asked for this."),
		"writeConnectionSecretToRef": reference("name", "namespace").described(secret),
	})
}

// formerSpecFields are those that only Crossplane 1 adds. It knows no `scope`, so an XRD that has one is not for it.
func (b *builder) formerSpecFields() object {
	if !isVersion1(b.xrd) || b.xrd.Root.At("spec", "scope") != nil {
		return nil
	}
	fields := object{"publishConnectionDetailsTo": record(object{
		"name":      text,
		"configRef": record(object{"name": text}).with(object{"default": object{"name": "default"}}),
		"metadata":  record(object{"labels": textMap, "annotations": textMap, "type": text}),
	}, "name").described("The secret store for the connection details. Crossplane 2 has no such field.")}
	if !b.isClaim {
		config := record(object{"apiVersion": text, "kind": text, "name": text}, "apiVersion", "kind")
		fields["environmentConfigRefs"] = listOf(config, "atomic").
			described("The EnvironmentConfigs that Crossplane has picked. From 1.18 on there is no such field.")
	}
	return fields
}

// statusFields are those that Crossplane puts under status.
func (b *builder) statusFields() object {
	condition := record(object{
		"type": text, "status": text, "reason": text, "message": text, "lastTransitionTime": timestamp,
		"observedGeneration": object{"type": "integer", "format": "int64"},
	}, "lastTransitionTime", "reason", "status", "type")
	fields := object{"conditions": listOf(condition, "map").with(object{"x-kubernetes-list-map-keys": []string{"type"}}).
		described("What Crossplane has observed, such as Ready and Synced.")}
	if MayOfferClaims(b.xrd) {
		fields["connectionDetails"] = record(object{"lastPublishedTime": timestamp})
		fields["claimConditionTypes"] = listOf(text, "set")
	}
	return fields
}
