package olm

import (
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/eval"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/objectfile"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

const (
	olmUser  = "system:serviceaccount:olm:olm-operator-serviceaccount"
	opMayGet = `[{serviceAccountName: op, rules: [{verbs: [get], apiGroups: [""], resources: [pods]}]}]`
	ownerRef = `ownerReferences: [{apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, name: demo.v1.0.0,
    controller: false, blockOwnerDeletion: false}]`
	ownerLabel = `olm.managed: "true", olm.owner: demo.v1.0.0, olm.owner.namespace: ops, olm.owner.kind: ClusterServiceVersion`
	operator   = `deployments: [{name: op, label: {tier: ops}, spec: {revisionHistoryLimit: 5, selector: {matchLabels: {team: a}},
    template: {
		metadata: {labels: {team: a}, annotations: {support: template, own: kept}},
		spec: {initContainers: [{name: init, image: i}], containers: [{name: manager, image: "m:latest",
    env: [{name: OPERATOR_CONDITION_NAME, value: x}, {name: B}]}]}}}}]`
	crd = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
    spec: {group: example.com, scope: Namespaced,
		names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true,
    schema: {openAPIV3Schema: {type: object}}}]}}`
)

func demo(install, rest string) string {
	return `{apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, metadata: {name: demo.v1.0.0,
    namespace: placeholder, annotations: {support: csv}},
		spec: {installModes: [{type: AllNamespaces, supported: true}, {type: MultiNamespace, supported: true}],
		install: {strategy: deployment, spec: {` + install + `}}, ` + rest + `}}`
}

func denying(resource, expression, reason string) string {
	return `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: p}, spec: {
		matchConstraints: {resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE], resources: [` + resource + `]}]},
		validations: [{expression: "` + expression + `", reason: ` + reason + `}]}}`
}

func yaml(path, text string) *source.File {
	return source.NewFile(path, strings.ReplaceAll(text, "\t", " "))
}

func read(files map[string]string) (*Bundle, error) {
	layout, err := ReadLayout(yaml("annotations.yaml",
		"annotations: {"+annotationPrefix+"package.v1: demo, "+annotationPrefix+"channels.v1: 'beta,stable'}"))
	if err != nil {
		return nil, err
	}
	var manifests []*source.File
	for name, text := range files {
		manifests = append(manifests, yaml(name, text))
	}
	return layout.Read("manifests", manifests)
}

type outcome struct {
	*testing.T
	*Install
	steps []*eval.Step
}

// install installs into ops, unless the options name another namespace.
func install(t *testing.T, files map[string]string, cluster string, options Options) outcome {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	bundle, err := read(files)
	check(err)
	options.Cluster, err = objectfile.Reader{}.Found(yaml("cluster.yaml", cluster)).Objects()
	check(err)
	if options.Namespace == "" {
		options.Namespace = "ops"
	}
	run := &eval.Run{}
	run.Cluster, err = admission.NewCluster(options.Cluster, options.Namespace)
	check(err)
	result, err := bundle.Install(t.Context(), run, options)
	check(err)
	for _, step := range run.Steps {
		check(step.Err())
	}
	return outcome{t, result, run.Steps}
}

func (o outcome) hasKinds(want string) {
	o.Helper()
	var kinds []string
	for _, step := range o.steps {
		kinds = append(kinds, kube.KindOf(step.Object).Kind)
	}
	if got := strings.Join(kinds, " "); got != want {
		o.Fatalf("got the steps %s, want %s", got, want)
	}
}

// sends checks a part of a step's object, in which null stands for an absent field.
func (o outcome) sends(step int, part string) {
	o.Helper()
	if changes := objectdiff.Subset(yaml("part.yaml", part).Documents()[0].Value(), o.steps[step].Object); len(changes) > 0 {
		o.Errorf("step %d: %v", step, changes)
	}
}

func (o outcome) fails(phase, kind, reason string) {
	o.Helper()
	if f := o.Failure; f == nil || f.Phase != phase || f.Kind != kind || f.Reason != reason {
		o.Errorf("got the failure %+v, want %s %s %s", f, phase, kind, reason)
	}
}

func TestExamples1And2HashedNames(t *testing.T) {
	if got := hashedName("myname", []string{"something"}); got != "myname-5L9sNXi3Y6mcOevFzYY3WOLIukKOeZwz1pfUlT" {
		t.Error(got)
	}
	got := hashedName(strings.Repeat("name", 100), []string{"something", "else"})
	if got != "namenamenamenamenamename-6XtefCelEzfYlFOD1fARIK5vhWVfWfGHja7H3q" {
		t.Error(got)
	}
}

func TestExamples3And4Permissions(t *testing.T) {
	const name = "demo.v1.0.0-op-7pTjC2vGjAzPnRUCoPm2G2KsalRdxZB3s2MOzh"
	o := install(t, map[string]string{"csv": demo("permissions: "+opMayGet, "")}, "", Options{})
	o.hasKinds("ClusterServiceVersion ServiceAccount Role RoleBinding")
	o.sends(1, `metadata: {name: op, namespace: ops, labels: {olm.managed: "true", olm.owner: null}, `+ownerRef+`}`)
	o.sends(2, `metadata: {name: `+name+`, namespace: ops,
    labels: {olm.permissions.hash: 11rrkxEvVvfh9HkCh7cyssbBqZFy9B7koZklln, `+ownerLabel+`}, `+ownerRef+`}`)
	o.sends(3, `{metadata: {name: `+name+`, labels: {olm.permissions.hash: 6P26tSBid7ndOZs3G02c3w4bAwtTtsZ6ZO2SA0}},
		roleRef: {kind: Role, name: `+name+`}, subjects: [{kind: ServiceAccount, name: op, namespace: ops}]}`)
	if user := o.steps[0].Target.User; user.Username != olmUser ||
		!slices.Contains(user.Groups, "system:serviceaccounts:olm") || o.Failure != nil {
		t.Errorf("got the user %v and the failure %v", user, o.Failure)
	}
}

func TestExamples5And6ClusterPermissions(t *testing.T) {
	for namespace, name := range map[string]string{
		"ops": "demo.v1.0.0-chD0SeJoK6yejRaegjAyTTzgzmp0liZKf9bZl5", "other": "demo.v1.0.0-5RvcHTwAtjEgS63lhDqpFzjw4tjJKoGe8M0w9X",
	} {
		o := install(t, map[string]string{"csv": demo("clusterPermissions: "+opMayGet, "")}, "", Options{Namespace: namespace})
		o.hasKinds("ClusterServiceVersion ServiceAccount ClusterRole ClusterRoleBinding")
		o.sends(2, `metadata: {name: `+name+`, namespace: null, ownerReferences: null, labels: {olm.owner.namespace: `+namespace+`}}`)
	}
}

func TestExample7DefaultAccount(t *testing.T) {
	install(t, map[string]string{"csv": demo("permissions: "+strings.Replace(opMayGet, "op,", "default,", 1), "")}, "", Options{}).
		hasKinds("ClusterServiceVersion Role RoleBinding")
}

func TestExample8Secret(t *testing.T) {
	files := map[string]string{"csv": demo("", ""), "a": "{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: x}, stray: 1}"}
	o := install(t, files, denying("secrets", "request.namespace != 'ops'", "Invalid"), Options{})
	o.sends(1, `{kind: Secret, stray: null, metadata: {namespace: ops, `+ownerRef+`}}`)
	o.fails("plan", "BundleSecret", "Failed")
}

func TestExample9CatalogInputs(t *testing.T) {
	files := map[string]string{"csv": demo("", "replaces: a")}
	install(t, files, "", Options{}).sends(0, `{metadata: {namespace: ops, labels: {olm.managed: "true"},
    annotations: {operatorframework.io/properties: "{}"}}, spec: {replaces: null}}`)
	o := install(t, files, "", Options{Replaces: "b", Properties: []Property{{"olm.package", []byte(`{ "a": 1 }`)}}, Catalog: "olm/hub"})
	o.sends(0, `{metadata: {annotations: {
    operatorframework.io/properties: '{"properties":[{"type":"olm.package","value":{"a":1}}]}'}}, spec: {replaces: b}}`)
	o.sends(1, `{kind: Subscription, metadata: {name: demo-beta-hub-olm, annotations: {olm.generated-by: install-bcdfg}},
    spec: {installPlanApproval: Automatic}}`)
}

func TestExample10AndOtherBadBundles(t *testing.T) {
	good := demo("", "")
	for text, want := range map[string]string{
		strings.Replace(good, "apiVersion: operators.coreos.com/v1alpha1,", "", 1): "bundle CSV demo.v1.0.0 missing APIVersion",
		strings.Replace(good, "kind: ClusterServiceVersion,", "", 1):               "bundle CSV demo.v1.0.0 missing Kind",
		strings.Replace(good, "strategy: deployment", "strategy: helm", 1):         "unrecognized install strategy",
		demo("deployments: 1", ""):                     "cannot parse the CSV",
		demo("", "version: latest"):                    "no semantic version",
		"kind: ClusterServiceVersion\nspec: [":         "csv:2",
		"{apiVersion: v1, kind: Secret}\n---\n" + good: "manifests has no ClusterServiceVersion",
	} {
		if _, err := read(map[string]string{"csv": text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestExample11CRDAndOrder(t *testing.T) {
	o := install(t, map[string]string{
		"csv": demo("permissions: "+opMayGet, ""), "csv2": demo("", ""), "b": crd, "notes": "just: text",
		"Z": "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: p}}\n---\n" +
			"{apiVersion: v1, kind: Secret, metadata: {name: unread}}",
	}, "", Options{})
	o.hasKinds("ClusterServiceVersion PriorityClass CustomResourceDefinition")
	o.sends(1, `metadata: {ownerReferences: null, labels: {`+ownerLabel+`}}`)
	o.sends(2, `metadata: {ownerReferences: null,
    annotations: {operatorframework.io/installed-alongside-b9b5b5ea8b9757c6: ops/demo.v1.0.0}}`)
}

func TestTypedKindsAreSentInOneVersion(t *testing.T) {
	o := install(t, map[string]string{
		"a":   "{apiVersion: rbac.authorization.k8s.io/v1beta1, kind: ClusterRole, metadata: {name: a}}",
		"b":   "{kind: ConfigMap, metadata: {name: b}}",
		"c":   "{apiVersion: example.com/v1, kind: Service, metadata: {name: c}}",
		"csv": strings.Replace(demo("", ""), csvAPIVersion, "v1alpha1", 1),
	}, "", Options{})
	for step, apiVersion := range []string{csvAPIVersion, rbacVersion, "v1", "v1"} {
		o.sends(step, "apiVersion: "+apiVersion)
	}
	if len(o.Notes) != 1 || !strings.Contains(o.Notes[0], "the Service c of example.com/v1") {
		t.Errorf("got the notes %q", o.Notes)
	}
}

func TestExample12UnsupportedKind(t *testing.T) {
	o := install(t, map[string]string{"csv": demo("permissions: "+opMayGet, ""),
		"d": "{apiVersion: apps/v1, kind: Deployment, metadata: {name: d}}"}, "", Options{})
	o.hasKinds("ClusterServiceVersion")
	o.fails("plan", "Deployment", "UnsupportedResource")
}

func TestExample13DeploymentDenied(t *testing.T) {
	for reason, want := range map[string]string{"Invalid": "InstallComponentFailed", "Forbidden": "InstallComponentFailedNoRetry"} {
		o := install(t, map[string]string{"csv": demo(operator, "")},
			denying("deployments", "'team' in object.metadata.labels", reason), Options{})
		o.hasKinds("ClusterServiceVersion Deployment")
		o.fails("deployment", "Deployment", want)
	}
}

func TestExample14PodDenied(t *testing.T) {
	o := install(t, map[string]string{"csv": demo(operator, "")},
		denying("pods", "!object.spec.containers[0].image.endsWith(':latest')", "Invalid"), Options{})
	o.hasKinds("ClusterServiceVersion Deployment ReplicaSet Pod")
	o.fails("pod", "Pod", "install timeout")
	o.sends(1, `{metadata: {labels: {tier: ops, `+ownerLabel+`}, `+ownerRef+`}, spec: {revisionHistoryLimit: 1, template: {
		metadata: {labels: {olm.managed: null}, annotations: {support: csv, own: kept, olm.operatorNamespace: ops,
    olm.targetNamespaces: ""}},
		spec: {initContainers: [{env: null}], containers: [{env: [{name: OPERATOR_CONDITION_NAME, value: demo.v1.0.0}, {name: B}]}]}}}}`)
	o.sends(3, `metadata: {name: null, generateName: `+o.steps[2].Name()+`-,
    labels: {pod-template-hash: "`+strings.TrimPrefix(o.steps[2].Name(), "op-")+`"}}`)
	if user := o.steps[3].User.Username; user != "system:serviceaccount:kube-system:replicaset-controller" {
		t.Errorf("got the user %s", user)
	}
}

func TestOperatorGroupAndSubscription(t *testing.T) {
	o := install(t, map[string]string{"csv": demo(operator, ""), "crd": crd}, `
{apiVersion: operators.coreos.com/v1, kind: OperatorGroup, metadata: {name: og, namespace: ops}, spec: {serviceAccountName: scoped,
    targetNamespaces: [b, a]}}
---
{apiVersion: operators.coreos.com/v1alpha1, kind: Subscription, metadata: {name: s}, spec: {name: demo, config: {env: [{name: B,
    value: b}], tolerations: [{key: k}]}}}`, Options{})
	o.sends(2, `spec: {template: {metadata: {annotations: {olm.operatorGroup: og, olm.targetNamespaces: "a,b"}},
    spec: {tolerations: [{key: k}], containers: [{env: [{}, {value: b}]}]}}}`)
	for i, want := range []string{"system:serviceaccount:ops:scoped", olmUser, "system:serviceaccount:ops:scoped"} {
		if got := o.steps[i].User.Username; got != want {
			t.Errorf("step %d is sent by %s, want %s", i, got, want)
		}
	}
}

func TestWebhooksAndAPIServices(t *testing.T) {
	o := install(t, map[string]string{"csv": demo(operator, `apiservicedefinitions: {owned: [{group: example.com, version: v1,
    deploymentName: op, containerPort: 8443}]},
		webhookdefinitions: [{type: ValidatingAdmissionWebhook, generateName: v.example.com, deploymentName: op, targetPort: 9443,
    sideEffects: None, admissionReviewVersions: [v1]}]`)}, "", Options{})
	o.hasKinds(
		"ClusterServiceVersion Service Secret Role RoleBinding ClusterRoleBinding RoleBinding Deployment APIService " +
			"ValidatingWebhookConfiguration ReplicaSet Pod")
	o.sends(1, `{metadata: {name: op-service}, spec: {ports: [{port: 8443}, {port: 443, targetPort: 9443}]}}`)
	o.sends(9, `{metadata: {generateName: v.example.com-}, webhooks: [{name: v.example.com,
    clientConfig: {service: {name: op-service, namespace: ops}}}]}`)
	o.sends(11, `spec: {volumes: [{name: apiservice-cert, secret: {secretName: op-service-cert}}, {name: webhook-cert}],
    containers: [{volumeMounts: [{}, {}]}]}`)
}
