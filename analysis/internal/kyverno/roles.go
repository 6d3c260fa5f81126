package kyverno

import (
	"slices"

	"github.com/google/cel-go/cel"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// roles are those of one kind of policy. No kind has them all.
type roles struct {
	condition, variable, validation, message, annotation              *policy.Role
	apply, patch, target, generation, placeholder, images, credential *policy.Role
}

var (
	ofRequests = []*policy.Input{object, oldObject, request, namespaceObject, resources, ownResources, httpClient, globalContext, imageData}

	admissionRoles  = newRoles(celconfig.PerCallLimit, false, append(slices.Clip(ofRequests), exceptions))
	mutatingRoles   = newRoles(celconfig.PerCallLimit, true, append(slices.Clip(ofRequests), exceptions))
	exceptionRoles  = newRoles(celconfig.PerCallLimit, false, ofRequests)
	imagesRoles     = newRoles(celconfig.PerCallLimit, false, append(slices.Clip(ofRequests), images, attestors, attestations))
	generatingRoles = newRoles(0, false, append(slices.Clip(ofRequests), exceptions, generator, ownGenerator))
	deletingRoles   = newRoles(0, true,
		[]*policy.Input{storedObject, namespaceObject, resources, ownResources, httpClient, globalContext, imageData, exceptions})

	imageReference = &policy.Role{
		Name: "image reference", Purpose: policy.Attribute, Results: []*cel.Type{cel.BoolType},
		Inputs: []*policy.Input{input("ref", cel.StringType, "An image of the object, as it is written there.")},
	}
)

// newRoles puts `variables` in scope for every role, but for match conditions only with hasEarlyVariables.
func newRoles(costLimit uint64, hasEarlyVariables bool, inputs []*policy.Input) roles {
	all := append(slices.Clip(inputs), ownVariables)
	role := func(name string, purpose policy.Purpose, results ...*cel.Type) *policy.Role {
		return &policy.Role{Name: name, Purpose: purpose, Inputs: all, Results: results, CostLimit: costLimit}
	}
	r := roles{
		condition:  role("match condition", policy.MatchCondition, cel.BoolType),
		variable:   role("variable", policy.Variable),
		validation: role("validation", policy.Validation, cel.BoolType),
		message:    role("message expression", policy.Message, cel.StringType),
		annotation: role("audit annotation", policy.AuditAnnotation, cel.StringType, cel.NullType),
		apply:      role("apply configuration", policy.ApplyConfiguration, cel.ObjectType("Object")),
		patch:      role("JSON patch", policy.JSONPatch, cel.ListType(cel.ObjectType("JSONPatch"))),
		target:     role("target expression", policy.Attribute, anyObject),

		generation:  role("generation", policy.Attribute, cel.BoolType),
		placeholder: role("placeholder", policy.Attribute),
		images:      role("image extractor", policy.Attribute, cel.ListType(cel.StringType), cel.ListType(cel.DynType), cel.DynType),
		credential:  role("attestor's expression", policy.Attribute),
	}
	if !hasEarlyVariables {
		r.condition.Inputs = inputs
	}
	r.condition.IfTrue, r.condition.IfFalse = "Match", "Skip"
	r.validation.IfTrue, r.validation.IfFalse = "Admit", "Refuse"
	r.validation.Unignorable, r.annotation.Unignorable = true, !hasEarlyVariables
	return r
}

func (r roles) conditions(key string) policy.Section {
	return policy.Section{Path: key + ".*", NameKey: "name", Slots: []policy.Slot{{Path: "expression", Role: r.condition}}}
}

func (r roles) variables() policy.Section {
	return policy.Section{Path: "variables.*", NameKey: "name", Slots: []policy.Slot{{Path: "expression", Role: r.variable}}}
}

func (r roles) validations() policy.Section {
	return policy.Section{
		Path: "validations.*", Slots: []policy.Slot{{Path: "expression", Role: r.validation}, {Path: "messageExpression", Role: r.message}},
	}
}

func (r roles) annotations() policy.Section {
	return policy.Section{Path: "auditAnnotations.*", NameKey: "key", Slots: []policy.Slot{{Path: "valueExpression", Role: r.annotation}}}
}

func (r roles) mutations() policy.Section {
	return policy.Section{Path: "mutations.*", Slots: []policy.Slot{
		{Path: "applyConfiguration.expression", Role: r.apply}, {Path: "jsonPatch.expression", Role: r.patch},
	}}
}

func input(name string, typ *cel.Type, doc string) *policy.Input {
	return &policy.Input{Name: name, Doc: doc, Declare: func(*policy.Declarer) *cel.Type { return typ }}
}

// inEachScope declares a variable twice, since in a namespaced policy its functions take no namespace.
func inEachScope(name string, clusterwide, namespaced *cel.Type, doc string) (_, own *policy.Input) {
	all, own := input(name, clusterwide, doc), input(name, namespaced, doc+" It is confined to the policy's own namespace.")
	own.In = func(site *policy.Site) bool { return site.Owner.Doc.GroupKind().IsNamespaced() }
	all.In = func(site *policy.Site) bool { return !own.In(site) }
	return all, own
}

var (
	object       = &policy.Input{Name: "object", Doc: "The object that the client sends. On DELETE it is an empty map, and not `null`."}
	oldObject    = &policy.Input{Name: "oldObject", Doc: "The object that is stored. On CREATE it is an empty map, and not `null`."}
	storedObject = &policy.Input{Name: "object", Doc: "An object of the cluster, which is deleted if all the conditions hold."}
	request      = &policy.Input{
		Name: "request", Doc: "The request: who sends it, its operation, the resource that it is about, and its `object` and `oldObject`.",
		Declare: func(d *policy.Declarer) *cel.Type {
			typ := plugincel.BuildRequestType()
			for _, name := range []string{object.Name, oldObject.Name} {
				typ.Fields[name] = apiservercel.NewDeclField(name, apiservercel.DynType, false, nil, nil)
			}
			return d.Object(typ)
		},
	}
	namespaceObject = &policy.Input{
		Name: "namespaceObject", Doc: "The Namespace that the object is in. It is `null` for an object that is in none.",
		Declare: func(d *policy.Declarer) *cel.Type { return d.Object(plugincel.BuildNamespaceType()) },
	}
	ownVariables = &policy.Input{
		Name: "variables", Doc: "The policy's variables. Each is computed when it is first read, and can read those above it.",
		Declare: (*policy.Declarer).Variables,
	}
	exceptions = input("exceptions", cel.ObjectType("kyverno.Exceptions"),
		"The `allowedImages` and `allowedValues` of the PolicyExceptions that apply to the request.")

	resources, ownResources = inEachScope("resource", resourcesType, ownResourcesType,
		"Reads other objects. In a test, those are the objects under `cluster`.")
	generator, ownGenerator = inEachScope("generator", generatorType, ownGeneratorType, "Creates objects.")

	httpClient    = input("http", httpType, "Calls a web service. In a test, the answers come from an `ExternalData` under `cluster`.")
	globalContext = input("globalContext", globalContextType, "Reads the data that Kyverno caches for a GlobalContextEntry.")
	imageData     = input("image", imageDataType, "Asks a registry about an image. The function `image()` only parses a name.")

	images = input("images", cel.MapType(cel.StringType, cel.ListType(cel.StringType)),
		"The images of the object: `containers`, `initContainers`, `ephemeralContainers`, and each name under `spec.images`.")
	attestors    = input("attestors", cel.MapType(cel.StringType, cel.DynType), "The entries of `spec.attestors`, by name.")
	attestations = input("attestations", cel.MapType(cel.StringType, cel.StringType), "The entries of `spec.attestations`, by name.")
)
