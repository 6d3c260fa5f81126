package kyverno

import (
	"github.com/google/cel-go/cel"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/preadmit/preadmit/analysis/internal/policy"
)

func input(name string, typ *cel.Type, doc string) *policy.Input {
	return &policy.Input{Name: name, Doc: doc, Declare: func(*policy.Declarer) *cel.Type { return typ }}
}

func external(name string, typ *cel.Type, doc string) *policy.Input {
	in := input(name, typ, doc)
	in.IsExternal = true
	return in
}

// inEachScope declares a variable twice, since in a namespaced policy its functions take no namespace.
func inEachScope(name string, clusterwide, namespaced *cel.Type, doc string) (_, own *policy.Input) {
	all, own := external(name, clusterwide, doc), external(name, namespaced, doc+" It is confined to the policy's own namespace.")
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
	exceptions = &policy.Input{
		Name: "exceptions", Doc: "The `allowedImages` and `allowedValues` of the PolicyExceptions that apply to the request.",
		Declare:    func(*policy.Declarer) *cel.Type { return cel.ObjectType("kyverno.Exceptions") },
		IsExternal: true, Empty: map[string][]string{"allowedImages": {}, "allowedValues": {}},
	}

	resources, ownResources = inEachScope("resource", resourcesType, ownResourcesType,
		"Reads other objects. In a test, those are the objects under `cluster`.")
	generator, ownGenerator = inEachScope("generator", generatorType, ownGeneratorType, "Creates objects.")

	httpClient    = external("http", httpType, "Calls a web service. In a test, the answers come from an `ExternalData` under `cluster`.")
	globalContext = external("globalContext", globalContextType, "Reads the data that Kyverno caches for a GlobalContextEntry.")
	imageData     = external("image", imageDataType, "Asks a registry about an image. The function `image()` only parses a name.")

	images = input("images", cel.MapType(cel.StringType, cel.ListType(cel.StringType)),
		"The images of the object: `containers`, `initContainers`, `ephemeralContainers`, and each name under `spec.images`.")
	attestors    = input("attestors", cel.MapType(cel.StringType, cel.DynType), "The entries of `spec.attestors`, by name.")
	attestations = input("attestations", cel.MapType(cel.StringType, cel.StringType), "The entries of `spec.attestations`, by name.")
)
