// Package olm expands an operator bundle into the requests with which Operator Lifecycle Manager v0 installs it,
// admits them in order, and tells how the install would fail.
package olm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/eval"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Options are what an install depends on and a bundle does not say.
type Options struct {
	Namespace    string // to install into
	OLMNamespace string // where OLM runs
	Replaces     string
	Properties   []Property
	Catalog      string             // NAMESPACE/NAME, for an operator that is pulled in as a dependency
	Cluster      []admission.Object // searched for the OperatorGroup and the Subscription
	Kubernetes   release.Set        // the versions that it must install on
}

// Install is how an install ends.
type Install struct {
	CSV          string
	Failure      *Failure // nil if the operator starts
	NotSimulated []string
	// Notes tell what was assumed.
	Notes []string
}

type installer struct {
	run     *eval.Run
	bundle  *Bundle
	options Options
	setting setting
	pair    keyPair

	// csv is the stored one, which a policy may have changed. All but the plan follows from that.
	csv       *csv
	storedCSV map[string]any
	// These are the steps whose objects OLM reads back.
	secrets, configurations, deployments []*eval.Step

	failure *Failure
	notes   []string
}

// Install sends a bundle's requests to a run, up to where OLM would stop.
func (b *Bundle) Install(ctx context.Context, run *eval.Run, options Options) (_ *Install, err error) {
	options.Namespace, options.OLMNamespace = cmp.Or(options.Namespace, metav1.NamespaceDefault), cmp.Or(options.OLMNamespace, "olm")
	options.Kubernetes = cmp.Or(options.Kubernetes, release.Default)
	in := &installer{run: run, bundle: b, options: options}
	if in.pair, err = standIn(); err != nil {
		return nil, err
	}
	if err := in.readSetting(); err != nil {
		return nil, err
	}
	for _, part := range []func(context.Context) error{
		in.createCSV, in.createManifests, in.createRBAC, in.annotateCSV, in.checkCSV, in.certify, in.deploy, in.await,
	} {
		if err := part(ctx); errors.Is(err, errStopped) {
			break
		} else if err != nil {
			return nil, err
		}
	}
	return &Install{CSV: b.csv.Name, Failure: in.failure, NotSimulated: in.notSimulated(), Notes: in.notes}, nil
}

func (in *installer) note(format string, args ...any) {
	in.notes = append(in.notes, fmt.Sprintf(format, args...))
}

// inSpec gives the place of a field in the CSV as it is written, or the nearest.
func (in *installer) inSpec(path ...any) *source.Node {
	return in.bundle.csvManifest.Origin.Nearest("spec").Nearest(path...)
}

// create admits objects in order, and returns the last step.
func (in *installer) create(ctx context.Context, during stage, origin *source.Node, objects ...metav1.Object) (step *eval.Step, err error) {
	for _, object := range objects {
		if step, err = in.send(ctx, during, origin, object, nil); err != nil {
			return nil, err
		}
	}
	return step, nil
}

// send admits a create or, with an old object, an update.
func (in *installer) send(ctx context.Context, during stage, origin *source.Node, object metav1.Object, old map[string]any,
) (step *eval.Step, err error) {
	step = &eval.Step{Origin: origin, Derived: true, Phase: during.phase()}
	if step.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(object); err != nil {
		return nil, err
	}
	step.OldObject, step.User = old, eval.ServiceAccount(in.options.OLMNamespace, "olm-operator-serviceaccount")
	if isOwnWork := during == annotating || during == planning && kinds.OfObject(step.Object).IsCRD(); !isOwnWork &&
		in.setting.serviceAccount != "" {
		step.User = eval.ServiceAccount(in.options.Namespace, in.setting.serviceAccount)
	}
	admit := in.run.Install
	if old != nil {
		admit = in.run.Answer // a CRD stays without its conversion webhook, which nothing here could call
	}
	if err := admit(ctx, step); err != nil {
		return nil, err
	}
	if !step.Result.Allowed {
		return nil, in.refused(step, during)
	}
	return step, nil
}

func (in *installer) createCSV(ctx context.Context) error {
	planned, err := in.bundle.plannedCSV(in.options)
	if err != nil {
		return eval.At(in.bundle.csvManifest.Origin, err)
	}
	step, err := in.create(ctx, planning, in.bundle.csvManifest.Origin, planned)
	if err != nil {
		return err
	}
	return in.keepCSV(step)
}

func (in *installer) keepCSV(step *eval.Step) (err error) {
	in.storedCSV = step.Result.Object
	if in.csv, err = parseCSV(in.storedCSV); err != nil {
		return eval.At(step.Origin, fmt.Errorf("after mutation, OLM cannot read the CSV: %w", err))
	}
	in.csv.UID = cmp.Or(in.csv.UID, kube.UID(CSVKind, in.csv.Namespace, in.csv.Name))
	return nil
}

func (in *installer) createManifests(ctx context.Context) error {
	for _, manifest := range in.bundle.manifests {
		object, err := in.csv.shipped(manifest.Value)
		if err != nil {
			return eval.At(manifest.Origin, err)
		}
		if object == nil {
			step := eval.Step{Request: admission.Request{Object: manifest.Value}}
			return in.fail(Failure{
				Phase: phasePlan, Kind: kube.KindOf(manifest.Value).Kind, Name: step.Name(),
				Origin: manifest.Origin, Reason: "UnsupportedResource",
				Consequence: `OLM does not install this kind from a bundle. The step's status is UnsupportedResource, ` +
					`and the plan stops with "the InstallPlan contains invalid data".`,
			})
		}
		if written := kube.KindOf(manifest.Value); written.Group != object.GroupVersionKind().Group {
			in.note("OLM goes by the kind alone, and sends the %s %s of %s as one of %s",
				written.Kind, object.GetName(), written.GroupVersion(), object.GetAPIVersion())
		}
		if _, err := in.create(ctx, planning, manifest.Origin, object); err != nil {
			return err
		}
	}
	return nil
}

func (in *installer) createRBAC(ctx context.Context) error {
	// The plan was made before any policy saw the CSV.
	planned := *in.bundle.csv
	planned.ObjectMeta = in.csv.ObjectMeta
	objects := planned.generatedRBAC()
	if in.options.Catalog != "" {
		objects = append(objects, in.bundle.dependencySubscription(in.csv, in.options.Catalog))
	}
	_, err := in.create(ctx, planning, in.inSpec("install", "spec"), objects...)
	return err
}

// annotateCSV gives the CSV its OperatorGroup's annotations. The report has this update only if something comes of it.
func (in *installer) annotateCSV(ctx context.Context) error {
	added := labels.Set{
		"olm.operatorGroup": in.setting.group, "olm.operatorNamespace": in.csv.Namespace,
		"olm.targetNamespaces": strings.Join(in.setting.targets, ","),
	}
	annotated := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(in.storedCSV)}
	annotated.SetAnnotations(labels.Merge(annotated.GetAnnotations(), added))
	step, err := in.send(ctx, annotating, in.bundle.csvManifest.Origin, annotated, in.storedCSV)
	if err != nil {
		return err
	}
	if result := step.Result; len(result.Mutations) == 0 && (result.Outcome == admission.Allow || result.Outcome == admission.Skip) {
		in.run.Steps = slices.DeleteFunc(in.run.Steps, func(other *eval.Step) bool { return other == step })
	}
	if why := lost(step, "annotation", fieldpath.Pointer{"metadata", "annotations"}, sortedKeys(added)...); why != "" {
		return in.failAt(step, stalled, why+stalls)
	}
	return in.keepCSV(step)
}

func (in *installer) checkCSV(context.Context) error {
	for _, check := range []func() error{in.checkModes, in.checkRequirements, in.checkWebhooks} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func (in *installer) deploy(ctx context.Context) error {
	for i, entry := range in.csv.Spec.Install.Spec.Deployments {
		step, err := in.create(ctx, deploying, in.inSpec("install", "spec", "deployments", i), in.deployment(entry))
		if err != nil {
			return err
		}
		if name := repeatedVariable(entry); name != "" {
			return in.failInvalid(step, "A container has the variable %s twice, and OLM sends the second with no name: keep one.", name)
		}
		if in.deployments = append(in.deployments, step); i > 0 {
			continue
		}
		if err := in.register(ctx); err != nil {
			return err
		}
	}
	return nil
}

// await starts the Pods, and then looks at what there is in OLM's order.
func (in *installer) await(ctx context.Context) error {
	var firstRefused *eval.Step
	for _, deployment := range in.deployments { // each one's controller goes on whatever becomes of the others
		refused, err := in.run.AdmitPods(ctx, deployment, starting.phase())
		if err != nil {
			return err
		}
		firstRefused = cmp.Or(firstRefused, refused)
	}
	if err := in.checkServing(); err != nil {
		return err
	}
	if firstRefused != nil {
		return in.refused(firstRefused, starting)
	}
	for _, deployment := range in.deployments {
		if err := in.checkFound(deployment); err != nil {
			return err
		}
		if err := in.checkCurrent(ctx, deployment); err != nil {
			return err
		}
	}
	return nil
}

func (in *installer) notSimulated() []string {
	items := []string{
		"the unpack Job and its Pod, in the catalog's namespace",
		"the OperatorCondition, with its Role and RoleBinding",
		"copied CSVs in the target namespaces",
		"the OperatorGroup's ClusterRoles",
		"updates: of the CSV's labels and status, and of objects that exist already",
	}
	if len(in.setting.targets) == 0 {
		items = append(items, "the ClusterRole and ClusterRoleBinding that an all-namespace install makes from each generated Role")
	}
	return items
}
