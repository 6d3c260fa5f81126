package kyverno

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/kube"
)

// A value of one of the first five types holds the run that it belongs to.
var (
	resourcesType     = cel.OpaqueType("kyverno.Resources")
	ownResourcesType  = cel.OpaqueType("kyverno.NamespacedResources")
	httpType          = cel.OpaqueType("kyverno.HTTP")
	globalContextType = cel.OpaqueType("kyverno.GlobalContext")
	imageDataType     = cel.OpaqueType("kyverno.ImageData")
	generatorType     = cel.OpaqueType("kyverno.Generator")
	ownGeneratorType  = cel.OpaqueType("kyverno.NamespacedGenerator")
	gvrType           = cel.OpaqueType("kyverno.GVR")
)

// A query is the arguments of a call on `resource`, in whichever form they were given.
type query struct {
	*run
	resource  schema.GroupVersionResource
	namespace string
	// rest are those that follow.
	rest arguments
}

// resourceFunctions spells out each form: with a resource in two strings or as a GVR, and with a namespace unless the policy has one.
func resourceFunctions() (all []function) {
	byName, byGVR := texts("apiVersion", "plural"), []parameter{{"gvr", gvrType}}
	add := func(f function, resource []parameter, takesNamespace bool, call func(query) (any, error)) {
		place := resource
		if takesNamespace {
			place = append(slices.Clip(resource), texts("namespace")...)
		}
		f.parameters, f.result = slices.Concat(place, f.parameters), anyObject
		f.call = func(args arguments) (any, error) {
			q := query{run: held[*run](args[0]), resource: resourceIn(args), rest: args[1+len(place):]}
			if q.namespace = q.run.namespace; takesNamespace {
				q.namespace = args.text(len(place))
			}
			return call(q)
		}
		all = append(all, f)
	}
	for _, receiver := range []*cel.Type{resourcesType, ownResourcesType} {
		isClusterwide := receiver == resourcesType
		get := function{names: "Get get", receiver: receiver, parameters: texts("name"), doc: "One object of the cluster, or `null`."}
		list := function{names: "List list", receiver: receiver, doc: "Some objects of the cluster, under `items`."}
		selected := list
		selected.parameters = []parameter{{"labels", textMap}}
		for _, resource := range [][]parameter{byName, byGVR} {
			add(get, resource, isClusterwide, query.get)
			add(list, resource, isClusterwide, query.list)
			add(selected, resource, isClusterwide, query.list)
		}
		post := function{
			names: "Post post", receiver: receiver, parameters: []parameter{{"object", anyObject}},
			doc: "Creates an object, such as a SubjectAccessReview, and gives the server's answer.",
		}
		if add(post, byName, false, query.post); isClusterwide {
			add(post, byName, true, query.post)
		}
		all = append(all, function{
			names: "ToGVR toGVR", receiver: receiver, parameters: texts("apiVersion", "kind"), result: gvrType,
			doc: "The resource that has the objects of a kind.",
			call: func(args arguments) (any, error) {
				resource := held[*run](args[0]).Cluster.ResourceOf(schema.FromAPIVersionAndKind(args.text(1), args.text(2)))
				return opaque[schema.GroupVersionResource]{gvrType, resource}, nil
			},
		})
	}
	return all
}

func resourceIn(args arguments) schema.GroupVersionResource {
	if args[1].Type() == gvrType {
		return held[schema.GroupVersionResource](args[1])
	}
	return schema.FromAPIVersionAndKind(args.text(1), "").GroupVersion().WithResource(args.text(2))
}

func (q query) get() (any, error) {
	name := q.rest.text(0)
	if found := q.Cluster.Get(q.resource, q.namespace, name); found != nil {
		return found, nil
	}
	q.Note(fmt.Sprintf("resource.Get finds no %s among the %s of the test, and so gives null",
		kube.QualifiedName(q.namespace, name), q.resource.Resource))
	return types.NullValue, nil
}

func (q query) list() (any, error) {
	selector := labels.Everything()
	if len(q.rest) > 0 {
		wanted, err := q.rest[0].ConvertToNative(reflect.TypeFor[map[string]string]())
		if err != nil {
			return nil, err
		}
		selector = labels.SelectorFromSet(wanted.(map[string]string))
	}
	found, err := q.Cluster.List(q.resource, q.namespace, selector)
	if err != nil {
		return nil, fmt.Errorf("failed to list resource: %w", err)
	}
	return map[string]any{"items": append([]map[string]any{}, found...)}, nil
}
