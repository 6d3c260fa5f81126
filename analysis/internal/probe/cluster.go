package probe

import (
	"cmp"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/objectfile"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/sample"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/search"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A cluster has a target and what that needs for requests about one resource. It has no other policy, which could hide a refusal.
type cluster struct {
	*target
	generator *search.Generator
	subject   *search.Subject
	resource  *schema.Resource
	// objects are all but the policy.
	objects []admission.Object
	// params are those of the workspace. With none, the generator makes one up.
	params []*source.Document
	setup
}

// A setup is how a cluster differs from the usual one.
type setup struct{ lacksParams, hasPlugins bool }

type clusterKey struct {
	kind        schema.GVK
	subresource string
	setup
}

// clusterFor gives nil if the cluster cannot be built.
func (t *target) clusterFor(r *schema.Resource) *cluster { return t.open(r, setup{}) }

// clusterWithoutParams is clusterFor at a time when the params do not exist.
func (t *target) clusterWithoutParams(r *schema.Resource) *cluster {
	return t.open(r, setup{lacksParams: true})
}

// clusterWithPlugins is clusterFor on a full server.
func (t *target) clusterWithPlugins(r *schema.Resource) *cluster {
	return t.open(r, setup{hasPlugins: true})
}

func (t *target) open(r *schema.Resource, how setup) *cluster {
	key := clusterKey{r.Kind, r.Subresource, how}
	if _, tried := t.clusters[key]; !tried {
		c := &cluster{target: t, setup: how}
		if t.clusters[key] = nil; t.ctx.Err() == nil && c.build(r) {
			t.clusters[key] = c
		}
	}
	return t.clusters[key]
}

func (c *cluster) build(r *schema.Resource) bool {
	policyObject, ok := c.addBinding()
	if !ok || !c.addDefinition(r) || !c.addParams() {
		return false
	}
	c.addNamespaces()
	policyObject.UnderTest = true
	built, err := admission.NewCluster(append([]admission.Object{policyObject}, c.objects...), sample.Name)
	if err == nil && c.hasPlugins {
		built, err = built.On(admission.Full)
	}
	if err != nil && c.explains(c.Policy.Doc.Span, func(d diag.Diagnostic) bool { return d.Severity == diag.Error }) {
		return false // The user has silenced the error that says so.
	} else if err != nil {
		return c.skip("it does not load with its binding, params and CRDs: %v", err)
	}
	c.generator = search.New(built, sample.Name)
	c.subject, c.resource = c.generator.Subjects()[0], r
	if own := c.generator.Catalog().Match([]string{r.Group}, []string{r.Version}, []string{r.Path()}); len(own) > 0 {
		c.resource = own[0]
	}
	return true
}

func (t *target) skip(cause string, args ...any) bool {
	t.skipped = new(t.notChecked(cause, args...))
	return false
}

// addBinding gives the policy. Both get plain names where a template or Kustomize decides those.
func (c *cluster) addBinding() (policyObject admission.Object, ok bool) {
	doc, name := c.Policy.Doc, c.Policy.Doc.Name
	if c.Policy.Spec.Templated() || c.binding != nil && slices.ContainsFunc(c.binding.Spec.Fields(), func(field *source.Node) bool {
		return field != c.binding.PolicyName() && field.Templated()
	}) {
		return policyObject, c.skip("a template decides a part of it or of its binding; %s", diag.RenderAdvice)
	}
	if c.Policy.BindingsAreParams() && (doc.Root.Templated() || c.binding != nil && c.binding.Doc.Root.Templated()) {
		return policyObject, c.skip("a template decides a part of it or of its constraint; %s", diag.RenderAdvice)
	}
	if policyObject = objectfile.ObjectOf(doc); doc.Root.Templated() {
		name = sample.Name
		policyObject = madeUp(renamed(doc, name, c.Policy.Spec.Value()))
	}
	switch b := c.binding; {
	case b == nil:
	case b.Doc.Root.Templated() || !b.IsParam() && b.Bound() != name:
		spec, _ := b.Spec.Value().(map[string]any)
		spec["policyName"] = name
		c.objects = append(c.objects, madeUp(renamed(b.Doc, name, spec)))
	default:
		c.objects = append(c.objects, objectfile.ObjectOf(b.Doc))
	}
	return policyObject, true
}

func renamed(doc *source.Document, name string, spec any) map[string]any {
	return map[string]any{"apiVersion": doc.APIVersion, "kind": doc.Kind, "metadata": map[string]any{"name": name}, "spec": spec}
}

// madeUp gives a value a document, which is what the generator reads. That is in a file of no name.
func madeUp(value map[string]any) admission.Object {
	return objectfile.ObjectOf(source.NewFile("", source.Format(value)).Documents()[0])
}

// addDefinition adds the CRD of a resource that is not built in: the workspace's, or else one that takes any object.
func (c *cluster) addDefinition(r *schema.Resource) bool {
	kind := kinds.Kind(r.Kind.GroupKind())
	switch {
	case r.Source == nil && !c.isGuessed(r), slices.ContainsFunc(c.objects, func(o admission.Object) bool { return defines(o, kind) }):
	case r.Source != nil && r.Source.GroupKind().IsCRD():
		object, err := c.Definition(r.Source)
		if err != nil {
			return c.skip("the CRD of %s does not load: %v", kind.Kind, err)
		} else if r.Source.Templated() {
			object = madeUp(object.Value)
		}
		c.objects = append(c.objects, object)
	case !strings.Contains(r.Group, "."):
		return false // No CRD can be in such a group, so the rule has a mistake, which has a finding of its own.
	default:
		c.objects = append(c.objects, madeUp(openDefinition(r)))
	}
	return true
}

func defines(object admission.Object, kind kinds.Kind) bool {
	spec := object.Origin.Get("spec")
	return kinds.OfObject(object.Value).IsCRD() && spec.Get("group").Str() == kind.Group && spec.At("names", "kind").Str() == kind.Kind
}

func openDefinition(r *schema.Resource) map[string]any {
	scope := "Cluster"
	if r.Namespaced {
		scope = "Namespaced"
	}
	return map[string]any{
		"apiVersion": kinds.CRD.Group + "/v1", "kind": kinds.CRD.Kind,
		"metadata": map[string]any{
			"name": r.Name + "." + r.Group, "annotations": map[string]any{"api-approved.kubernetes.io": "unapproved"},
		},
		"spec": map[string]any{
			"group": r.Group, "scope": scope, "names": map[string]any{"kind": r.Kind.Kind, "plural": r.Name},
			"versions": []any{map[string]any{
				"name": r.Version, "served": true, "storage": true,
				"schema": map[string]any{"openAPIV3Schema": map[string]any{"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
			}},
		},
	}
}

// addNamespaces adds those of the workspace in which the cluster works or the params are, since selectors may read their labels.
func (c *cluster) addNamespaces() {
	names := []string{systemNamespace, nodeLeaseNamespace, c.binding.ParamRef().Get("namespace").Str()}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if name == "" {
			continue
		}
		if doc := c.World.Named(kinds.Namespace, name); doc != nil && !doc.Partial && doc.Name == name {
			c.objects = append(c.objects, objectfile.ObjectOf(doc))
		}
	}
}

// least gives the least request about the cluster's resource, or nil.
func (c *cluster) least(operation admission.Operation, user admission.User) *search.Example {
	least := c.generator.Least(c.ctx, c.subject, search.Sort{Resource: c.resource, Operation: string(operation)}, user)
	if least != nil && operation != admission.Create && c.resource.GVR() == pods().GVR() {
		least = c.asServed(least)
	}
	if least == nil || operation != admission.Update || len(least.Trace.Invalid) == len(least.Trace.Result.Invalidating) {
		return least
	}
	// A client has read what it updates, with what the server has generated, such as a Job's selector.
	stored, _ := c.generator.Cluster().AsStored(least.Request.Object, sample.Name) // It has been decoded.
	return least.About(c.ctx, stored)
}

// send runs a request among some more objects. It gives nil if no client could send it.
// What belongs in a namespace is given one, so that the request means the same in a test file.
func (c *cluster) send(request admission.Request, objects []map[string]any, title string) *search.Example {
	request.Object, request.OldObject, request.Namespace = c.placed(request.Object), c.placed(request.OldObject), ""
	request.Params = c.placed(request.Params)
	var placed []map[string]any
	for _, object := range objects {
		placed = append(placed, c.placed(object))
	}
	return c.generator.Given(c.ctx, c.subject, request, placed, title)
}

func (c *cluster) placed(object map[string]any) map[string]any {
	if r := c.resourceOf(object); r == nil || !r.Namespaced {
		return object
	}
	return withMetadata(object, "namespace", cmp.Or(kube.NamespaceOf(object), sample.Name))
}

// expression finds the policy's expression at a node of the cluster.
func (c *cluster) expression(node *source.Node) (policy.Expression, bool) {
	i := slices.IndexFunc(c.subject.Expressions, func(e policy.Expression) bool { return e.Node == node })
	if i < 0 {
		return policy.Expression{}, false
	}
	return c.subject.Expressions[i], true
}

func (c *cluster) reads(e policy.Expression, names ...string) bool {
	return mentions(c.subject.Expressions, e, names...)
}

// decidesBy reports whether an expression reads one of some names, or a match condition does.
func (c *cluster) decidesBy(e policy.Expression, names ...string) bool {
	return c.reads(e, names...) || slices.ContainsFunc(c.subject.Expressions, func(other policy.Expression) bool {
		return other.Is(policy.MatchCondition) && c.reads(other, names...)
	})
}

// written gives the user's node for one of the cluster's policy.
func (c *cluster) written(node *source.Node) *source.Node {
	return c.Policy.Doc.Root.Nearest(node.Steps()...)
}

// refuser gives the first expression that refuses a request, unless the refusal is no news or may be of our own making:
// another check explains the failure, or it depends on a param that was made up. It accepts nil.
func (c *cluster) refuser(example *search.Example) (policy.Expression, bool) {
	if example == nil {
		return policy.Expression{}, false
	}
	result := example.Trace.Result
	for _, cause := range result.Refusing {
		e, isOurs := c.expression(cause.Rule)
		if isOurs && !c.restsOnMadeUpParam(e) && (slices.Contains(result.Violations, cause) || !c.isKnownToFail(e)) {
			return e, true
		}
	}
	return policy.Expression{}, false
}

var failureCodes = []diag.Code{diag.NullObject, diag.UnguardedField, diag.MayFail, diag.PatchPath, diag.UnknownParamKey, diag.UnknownField}

func (c *cluster) isKnownToFail(e policy.Expression) bool {
	isFailure := func(d diag.Diagnostic) bool { return slices.Contains(failureCodes, d.Code) }
	return c.explains(c.written(e.Node).Span, isFailure) || c.explains(c.Policy.Spec.Get("variables").Location().Span, isFailure)
}

func (c *cluster) finding(d diag.Diagnostic, example *search.Example) []Finding {
	if c.binding != nil && d.Related == nil && c.binding.Doc.File != c.Policy.Doc.File {
		d = d.WithRelated(c.binding.PolicyName().Head(), "under this binding")
	}
	return []Finding{{d, &Evidence{example, c}}}
}

func (c *cluster) resourceOf(object map[string]any) *schema.Resource {
	if object == nil {
		return nil
	}
	return c.generator.Catalog().ResourceOf(kube.KindOf(object))
}
