package olm

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/preadmit/preadmit/analysis/internal/eval"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
)

// This file has what OLM looks for in the objects that it has made. A mutation that takes it away stops an install with no denial.

const (
	needsReinstall = "NeedsReinstall"
	reinstalls     = "The CSV returns to Pending with reason " + needsReinstall + ", without end."
)

// lost tells which mutation has removed or changed one of some entries of a map in a step's object, or returns "".
func lost(step *eval.Step, noun string, in fieldpath.Pointer, keys ...string) string {
	for _, key := range keys {
		pointer := append(slices.Clip(in), key)
		sent, _ := pointer.Lookup(step.Object)
		lacks := func(object map[string]any) bool { found, _ := pointer.Lookup(object); return found != sent }
		if !lacks(step.Result.Object) {
			continue
		}
		culprit := "A mutation"
		for _, mutation := range step.Result.Mutations {
			if !lacks(mutation.Before) && lacks(mutation.After) {
				culprit = "The policy " + mutation.Policy
			}
		}
		return fmt.Sprintf("%s removes or changes the %s %s, which OLM looks for: have it leave that alone. ", culprit, noun, key)
	}
	return ""
}

func lostLabel(step *eval.Step, keys ...string) string {
	return lost(step, "label", fieldpath.Pointer{"metadata", "labels"}, keys...)
}

func sortedKeys(entries map[string]string) []string { return slices.Sorted(maps.Keys(entries)) }

// checkServing follows OLM as it finds each webhook's Deployment, certificate and configuration again.
func (in *installer) checkServing() error {
	for i, hook := range in.csv.Spec.Webhooks {
		if !in.csv.hasDeployment(hook.DeploymentName) {
			return in.fail(Failure{
				Phase: phaseDeployment, Kind: hook.Type, Name: hook.GenerateName, Reason: needsReinstall,
				Origin:      in.inSpec("webhookdefinitions", i, "deploymentName"),
				Consequence: fmt.Sprintf("The CSV has no Deployment %q: name one. %s", hook.DeploymentName, reinstalls),
			})
		}
	}
	for _, secret := range in.secrets {
		if why := lostLabel(secret, managedLabel); why != "" {
			return in.failAt(secret, needsReinstall, why+reinstalls)
		}
	}
	for _, configuration := range in.configurations {
		if why := lostLabel(configuration, append(sortedKeys(in.csv.ownerLabels()), webhookNameLabel)...); why != "" {
			return in.failAt(configuration, needsReinstall, why+reinstalls)
		}
		if why := lostLabel(configuration, webhookHashLabel); why != "" {
			return in.failAt(configuration, installTimeout, why+timesOut)
		}
	}
	return nil
}

func (in *installer) checkFound(deployment *eval.Step) error {
	if why := lostLabel(deployment, append(sortedKeys(in.csv.ownerLabels()), managedLabel)...); why != "" {
		return in.failAt(deployment, installTimeout, why+`OLM reports a "missing deployment". `+timesOut)
	}
	return nil
}

// staleness gives the reason for which OLM takes a Deployment to be another than the CSV's, and the cause.
func (in *installer) staleness(deployment *eval.Step) (reason, why string) {
	annotations := fieldpath.Pointer{"spec", "template", "metadata", "annotations"}
	if why := lost(deployment, "Pod template's annotation", annotations, sortedKeys(in.csv.Annotations)...); why != "" {
		return "AnnotationsMissing", why
	}
	if why := lostLabel(deployment, specHashLabel); why != "" {
		return "DeploymentUpdated", why
	}
	return "", ""
}

// checkCurrent writes a stale Deployment again, as OLM does. That helps if only the create is mutated.
func (in *installer) checkCurrent(ctx context.Context, created *eval.Step) error {
	if reason, _ := in.staleness(created); reason == "" {
		return nil
	}
	updated, err := in.send(ctx, deploying, created.Origin, &unstructured.Unstructured{Object: created.Object}, created.Result.Object)
	if err != nil {
		return err
	}
	if reason, why := in.staleness(updated); reason != "" {
		return in.failAt(updated, reason, why+"OLM finds "+reason+", and the CSV returns to InstallReady without end.")
	}
	return in.checkFound(updated)
}
