// Package olm expands an operator bundle into the requests with which Operator Lifecycle Manager v0 installs it,
// admits them in order, and tells how the install would fail.
package olm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/eval"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// The phases of an install. A refusal in each fails it in a way of its own.
const (
	phasePlan       = "plan"
	phaseDeployment = "deployment"
	phasePod        = "pod"
)

// Options are what an install depends on and a bundle does not say.
type Options struct {
	Namespace    string // to install into
	OLMNamespace string // where OLM runs
	Replaces     string
	Properties   []Property
	Catalog      string             // NAMESPACE/NAME, for an operator that is pulled in as a dependency
	Cluster      []admission.Object // searched for the OperatorGroup and the Subscription
}

// Install is how an install ends.
type Install struct {
	CSV          string
	Failure      *Failure // nil if the operator starts
	NotSimulated []string
}

// Failure is the step at which an install stops, and what OLM then shows.
type Failure struct {
	Phase       string
	Kind, Name  string // of the step
	Origin      *source.Node
	Reason      string // OLM's word for it
	Consequence string
}

type installer struct {
	run     *eval.Run
	bundle  *Bundle
	options Options
	setting setting
	csv     *csv
	failure *Failure
}

// Install sends a bundle's requests to a run, up to the first that is refused.
func (b *Bundle) Install(ctx context.Context, run *eval.Run, options Options) (*Install, error) {
	options.Namespace, options.OLMNamespace = cmp.Or(options.Namespace, metav1.NamespaceDefault), cmp.Or(options.OLMNamespace, "olm")
	in := &installer{run: run, bundle: b, options: options}
	var err error
	if in.setting, err = b.readSetting(options); err != nil {
		return nil, err
	}
	for _, phase := range []func(context.Context) error{in.createCSV, in.createManifests, in.createRBAC, in.deploy} {
		if err := phase(ctx); err != nil && !errors.Is(err, errStopped) {
			return nil, err
		}
		if in.failure != nil {
			break
		}
	}
	return &Install{CSV: b.csv.Name, Failure: in.failure, NotSimulated: in.notSimulated()}, nil
}

// errStopped ends a phase once a failure is recorded.
var errStopped = errors.New("the install has failed")

// create admits objects in order, and returns the last step.
func (in *installer) create(ctx context.Context, phase string, origin *source.Node, objects ...metav1.Object) (step *eval.Step, err error) {
	for _, object := range objects {
		step = &eval.Step{Origin: origin, Derived: true, Phase: phase}
		if step.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(object); err != nil {
			return nil, err
		}
		step.User = eval.ServiceAccount(in.options.OLMNamespace, "olm-operator-serviceaccount")
		if in.setting.serviceAccount != "" && !kinds.OfObject(step.Object).IsCRD() {
			step.User = eval.ServiceAccount(in.options.Namespace, in.setting.serviceAccount)
		}
		if err := in.run.Install(ctx, step); err != nil {
			return nil, err
		}
		if !step.Result.Allowed {
			in.failure = failureOf(step)
			return nil, errStopped
		}
	}
	return step, nil
}

func (in *installer) createCSV(ctx context.Context) error {
	planned, err := plannedCSV(in.bundle.csvManifest.Value, in.options)
	if err != nil {
		return eval.At(in.bundle.csvManifest.Origin, err)
	}
	in.bundle.csv.claim(planned, unowned)
	step, err := in.create(ctx, phasePlan, in.bundle.csvManifest.Origin, planned)
	if err != nil {
		return err
	}
	// What follows from the CSV follows from the stored one, which a policy may have changed.
	in.csv = &csv{}
	if err := decode(step.Result.Object, in.csv); err != nil {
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
			in.failure = &Failure{
				Phase: phasePlan, Kind: kube.KindOf(manifest.Value).Kind, Name: step.Name(),
				Origin: manifest.Origin, Reason: "UnsupportedResource",
				Consequence: `OLM does not install this kind from a bundle. The step's status is UnsupportedResource, ` +
					`and the plan stops with "the InstallPlan contains invalid data".`,
			}
			return errStopped
		}
		if _, err := in.create(ctx, phasePlan, manifest.Origin, object); err != nil {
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
	_, err := in.create(ctx, phasePlan, in.bundle.csvManifest.Origin.Nearest("spec", "install", "spec"), objects...)
	return err
}

func (in *installer) deploy(ctx context.Context) error {
	c, root := in.csv, in.bundle.csvManifest.Origin
	c.Annotations = labels.Merge(c.Annotations, labels.Set{
		"olm.operatorGroup": in.setting.group, "olm.operatorNamespace": c.Namespace,
		"olm.targetNamespaces": strings.Join(in.setting.targets, ","),
	})
	entries := c.Spec.Install.Spec.Deployments
	origin := func(i int) *source.Node { return root.Nearest("spec", "install", "spec", "deployments", i) }
	for i, entry := range entries {
		if _, err := in.create(ctx, phaseDeployment, origin(i), c.servingObjects(entry)...); err != nil {
			return err
		}
	}
	var deployments []*eval.Step
	for i, entry := range entries {
		step, err := in.create(ctx, phaseDeployment, origin(i), c.deployment(entry, in.setting.config))
		if err != nil {
			return err
		}
		deployments = append(deployments, step)
	}
	if _, err := in.create(ctx, phaseDeployment, root.Nearest("spec", "webhookdefinitions"), c.registrations()...); err != nil {
		return err
	}
	// Each Deployment's controller goes on whatever becomes of the others.
	for _, deployment := range deployments {
		refused, err := in.run.AdmitPods(ctx, deployment, phasePod)
		if err != nil {
			return err
		}
		if refused != nil && in.failure == nil {
			in.failure = failureOf(refused)
		}
	}
	return nil
}

func failureOf(step *eval.Step) *Failure {
	failure := &Failure{Phase: step.Phase, Kind: kube.KindOf(step.Object).Kind, Name: step.Name(), Origin: step.Origin}
	if failure.Kind == "Secret" && step.Phase == phasePlan {
		failure.Kind = "BundleSecret" // the plan's name for it
	}
	forbidden := step.Result.Reason == string(metav1.StatusReasonForbidden)
	switch {
	case step.Phase == phasePlan && forbidden:
		failure.Reason = "Forbidden"
		failure.Consequence = "The plan stops here, and what it has created stays. Since the reason is Forbidden, " +
			"OLM retries the step forever."
	case step.Phase == phasePlan:
		failure.Reason = "Failed"
		failure.Consequence = "The plan stops here, and what it has created stays. The InstallPlan is Failed after 1 minute of retries."
	case step.Phase == phaseDeployment:
		failure.Reason = "InstallComponentFailed"
		if forbidden {
			failure.Reason += "NoRetry"
		}
		failure.Consequence = "The InstallPlan completes, but the CSV becomes Failed with reason " + failure.Reason + "."
	default:
		failure.Reason = "install timeout"
		failure.Consequence = `The Deployment gets no Pod. ` +
			`The CSV stays Installing, and after 5 minutes becomes Failed with "install timeout".`
	}
	return failure
}

func (in *installer) notSimulated() []string {
	items := []string{
		"the unpack Job and its Pod, in the catalog's namespace",
		"the OperatorCondition, with its Role and RoleBinding",
		"copied CSVs in the target namespaces",
		"the OperatorGroup's ClusterRoles",
		"updates: of the CSV's annotations and status, and of objects that exist already",
	}
	if len(in.setting.targets) == 0 {
		items = append(items, "the ClusterRole and ClusterRoleBinding that an all-namespace install makes from each generated Role")
	}
	for _, hook := range in.bundle.csv.Spec.Webhooks {
		if hook.Type == "ConversionWebhook" {
			return append(items, "the update that points a CRD at its conversion webhook")
		}
	}
	return items
}
