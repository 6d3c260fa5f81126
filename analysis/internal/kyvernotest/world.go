package kyvernotest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/engine"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kyverno"
	"github.com/preadmit/preadmit/analysis/internal/objectfile"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	apischema "github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

// A world is what the cases of a test share.
type world struct {
	blame     func(fault, fallback *source.Node, message string) suite.Failure
	resources []*resource
	catalog   *apischema.Catalog
	values    *source.Node
	user      authenticationv1.UserInfo
	cli       *kyverno.CLI
	lookups   lookups
	// notes tell where `kyverno test` takes the test otherwise than its author may think.
	notes []string
	// cluster has the policies and the CRDs. It is built once a case runs.
	cluster func() (*admission.Cluster, error)
	// offline runs its policies. It is for once the cluster is built.
	offline func() *admission.Offline
	// native has the API server's own policies, their params and the Namespaces.
	native func() (*admission.Cluster, error)
}

func (l *loader) newWorld() *world {
	root := l.Doc.Root
	w := &world{blame: l.Blame, values: at(root, "values"), cli: &kyverno.CLI{}}
	if name := at(root, "name"); name.Str() != "" {
		w.notes = append(w.notes, "`kyverno test` now refuses a test with `name` at its top: move it under `metadata`")
	}
	if path := at(root, "variables"); path.Str() != "" && w.values.IsNull() {
		w.values = l.rootOf(path)
	}
	if path := at(root, "userinfo"); path.Str() != "" {
		l.decode(at(l.rootOf(path), "userInfo"), path, &w.user)
	}
	var crds, existing []*source.Document
	for _, path := range at(root, "clusterResources").Items() {
		spec := at(l.rootOf(path), "spec")
		crds, existing = append(crds, l.read(at(spec, "crds"))...), append(existing, documentsIn(at(spec, "resources"))...)
		w.lookups.isCluster = true
	}
	w.catalog = apischema.NewCatalog(func() []*source.Document { return crds })
	w.resources = w.resourcesIn(l.read(at(root, "resources")))
	params := l.read(at(root, "paramResources"))
	if path := at(root, "context"); w.lookups.isCluster {
		w.lookups.objects = w.resourcesIn(slices.Concat(l.read(at(root, "resources")), params, existing))
	} else if path.Str() != "" {
		spec := at(l.rootOf(path), "spec")
		w.lookups.objects = asWritten(documentsIn(at(spec, "resources")))
		for _, image := range at(spec, "images").Items() {
			w.cli.Images = append(w.cli.Images, kyverno.ImageAnswer{Image: at(image, "image").Str(), Response: asRead("", image.Value())})
		}
	}
	l.addAnswers(w.cli)

	var ofEngines, native []*source.Document
	exceptions := l.read(at(root, "exceptions"))
	for _, doc := range slices.Concat(l.policies, exceptions) {
		switch kind := doc.GroupKind(); {
		case kind == kinds.KyvernoException && !slices.Contains(exceptions, doc):
			w.notes = append(w.notes, fmt.Sprintf("the exception %s is left out, since its file is not under `exceptions`", doc.Name))
		case kind.IsNative():
			native = append(native, doc)
		case kind.IsOfEngine() && !isLegacy(doc) && !slices.Contains(ofEngines, doc):
			ofEngines = append(ofEngines, doc)
		}
	}
	w.cluster = sync.OnceValues(func() (*admission.Cluster, error) { return clusterOf(ofEngines, crds) })
	w.offline = sync.OnceValue(func() *admission.Offline {
		cluster, _ := w.cluster()
		return cluster.Offline(w.cli)
	})
	w.native = sync.OnceValues(func() (*admission.Cluster, error) { return clusterOf(native, slices.Concat(crds, params)) })
	return w
}

func clusterOf(underTest, others []*source.Document) (*admission.Cluster, error) {
	var objects []admission.Object
	for i, doc := range slices.Concat(underTest, others) {
		objects = append(objects, objectfile.ObjectOf(doc))
		objects[i].UnderTest = i < len(underTest)
	}
	empty, _ := admission.NewCluster(nil, "")
	return empty.Replacing(objects)
}

func documentsIn(list *source.Node) (docs []*source.Document) {
	for _, item := range list.Items() {
		docs = append(docs, objectfile.DocumentOf(item))
	}
	return docs
}

// rootOf reads a file of settings, which need have no header. It gives nil if it cannot, and has then recorded why.
func (l *loader) rootOf(path *source.Node) *source.Node {
	if doc := l.Document(path); doc != nil {
		return doc.Root
	}
	return nil
}

// decode fills a type of Kubernetes from a node, which may be nil.
func (l *loader) decode(node, path *source.Node, target any) {
	if fields, ok := node.Value().(map[string]any); ok {
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, target); err != nil {
			l.Problemf(path, "%s cannot be used: %v", path.Text, err)
		}
	}
}

// addAnswers reads those to calls that would leave the cluster.
func (l *loader) addAnswers(cli *kyverno.CLI) {
	for _, call := range at(l.Doc.Root, "apiCallResponses").Items() {
		// A real answer has its fields beside statusCode. That of a test has them under body.
		code := cmp.Or(at(call, "response", "statusCode").Value(), any(int64(200)))
		response := map[string]any{"body": asRead("", at(call, "response", "body").Value()), "statusCode": code}
		url := strings.TrimSpace(cmp.Or(at(call, "url").Str(), at(call, "urlPath").Str()))
		cli.HTTP = append(cli.HTTP, kyverno.HTTPAnswer{URL: url, Method: at(call, "method").Str(), Response: response})
	}
	for _, entry := range at(l.Doc.Root, "globalContextEntries").Items() {
		if jmesPath := cmp.Or(at(entry, "fieldPath"), at(entry, "projections")); !jmesPath.IsNull() {
			l.unsupported = new(suite.Unsupportedf(jmesPath, "this test is not run, since `%s` is JMESPath: give the `data` itself",
				jmesPath.Name))
		}
		data := cmp.Or(at(entry, "data"), at(entry, "resources")).Value()
		if files := at(entry, "resourceFiles"); files != nil {
			objects := []any{}
			for _, doc := range l.read(files) {
				objects = append(objects, doc.Value())
			}
			data = objects
		}
		name := at(entry, "name").Str()
		cli.GlobalContext = append(cli.GlobalContext, kyverno.ContextEntry{Name: name, Response: asRead("", data)})
		for _, projection := range at(entry, "data").Fields() {
			answer := kyverno.ContextEntry{Name: name, Projection: projection.Name, Response: asRead("", projection.Value())}
			cli.GlobalContext = append(cli.GlobalContext, answer)
		}
	}
}

// namespace gives nil for one that the values do not declare.
func (w *world) namespace(name string) *corev1.Namespace {
	for _, node := range at(w.values, "namespaces").Items() {
		namespace := &corev1.Namespace{}
		fields, _ := node.Value().(map[string]any)
		if runtime.DefaultUnstructuredConverter.FromUnstructured(fields, namespace) == nil && namespace.Name == name {
			return namespace
		}
	}
	for _, node := range at(w.values, "namespaceSelector").Items() {
		if at(node, "name").Str() != name {
			continue
		}
		namespace := &corev1.Namespace{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}}
		namespace.Name, namespace.Labels = name, map[string]string{}
		for _, label := range at(node, "labels").Fields() {
			namespace.Labels[label.Name] = label.Text
		}
		return namespace
	}
	return nil
}

// request is the one that Kyverno makes of a resource. The operation may be empty.
func (w *world) request(cluster *admission.Cluster, r *resource, operation string) engine.Request {
	kind, subresource := r.GroupVersionKind(), ""
	for _, declared := range policy.Descend(w.values, "subresources.*") {
		if _, name, isOne := strings.Cut(at(declared, "subresource", "name").Str(), "/"); isOne &&
			kindIn(at(declared, "subresource")) == kind {
			kind, subresource = kindIn(at(declared, "parentResource")), name
			break
		}
	}
	sentKind, sentResource := metav1.GroupVersionKind(kind), metav1.GroupVersionResource(cluster.ResourceOf(kind))
	operation = cmp.Or(operation, at(w.values, "globalValues", "request.operation").Str())
	if operation != string(admissionv1.Update) && operation != string(admissionv1.Delete) {
		operation = string(admissionv1.Create)
	}
	request := engine.Request{
		Review: admissionv1.AdmissionRequest{
			Kind: sentKind, RequestKind: &sentKind, Resource: sentResource, RequestResource: &sentResource,
			SubResource: subresource, RequestSubResource: subresource, Name: r.GetName(), Namespace: r.GetNamespace(),
			Operation: admissionv1.Operation(operation), UserInfo: w.user, DryRun: new(false),
		},
		Namespace: w.namespace(r.GetNamespace()), Cluster: lookupsIn{w.lookups, cluster},
	}
	if operation != string(admissionv1.Delete) {
		request.Object = r.Object
	}
	if operation != string(admissionv1.Create) {
		request.OldObject = r.Object
	}
	return request
}

func kindIn(node *source.Node) kubeschema.GroupVersionKind {
	return kubeschema.GroupVersionKind{Group: at(node, "group").Str(), Version: at(node, "version").Str(), Kind: at(node, "kind").Str()}
}
