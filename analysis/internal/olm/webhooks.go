package olm

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

const (
	webhookNameLabel = "olm.webhook-description-generate-name"
	webhookHashLabel = "olm.webhook-description-hash"
)

func (in *installer) checkWebhooks() error {
	const reason = "InvalidWebhookDescription"
	hooks := in.csv.Spec.Webhooks
	for i, hook := range hooks {
		at := in.inSpec("webhookdefinitions", i)
		if slices.ContainsFunc(hooks[:i], func(earlier webhook) bool { return earlier.GenerateName == hook.GenerateName }) {
			return in.failCSV(at.Nearest("generateName"), reason, "Two webhooks have the generateName %q: rename one.", hook.GenerateName)
		}
		for j, rule := range hook.Rules {
			if what := forbiddenIn(rule.Rule); what != "" {
				return in.failCSV(at.Nearest("rules", j), reason, "OLM allows no webhook rule for %s: narrow this one.", what)
			}
		}
	}
	return nil
}

// forbiddenIn tells with what a rule could get in OLM's own way. OLM compares the resources with the names of kinds.
func forbiddenIn(rule admissionv1.Rule) string {
	isWebhooks := func(resource string) bool {
		return resource == "*" || kinds.Kind{Group: admissionv1.GroupName, Kind: resource}.IsWebhooks()
	}
	switch {
	case slices.Contains(rule.APIGroups, "*"):
		return "all API groups"
	case slices.Contains(rule.APIGroups, operatorsGroup):
		return "the group " + operatorsGroup
	case slices.Contains(rule.APIGroups, admissionv1.GroupName) && slices.ContainsFunc(rule.Resources, isWebhooks):
		return "webhook configurations"
	}
	return ""
}

// register tells the API server of all API services and webhooks, whichever Deployment serves them.
func (in *installer) register(ctx context.Context) error {
	for i, service := range in.csv.Spec.APIServices.Owned {
		if _, err := in.create(ctx, deploying, in.inSpec("apiservicedefinitions", "owned", i), in.apiService(service)); err != nil {
			return err
		}
	}
	for i, hook := range in.csv.Spec.Webhooks {
		at := in.inSpec("webhookdefinitions", i)
		if plugin, isAdmission := strings.CutSuffix(hook.Type, "AdmissionWebhook"); isAdmission {
			step, err := in.create(ctx, deploying, at, in.configuration(plugin, hook))
			if err != nil {
				return err
			}
			in.configurations = append(in.configurations, step)
		} else if hook.Type == "ConversionWebhook" {
			if err := in.convertWith(ctx, hook, at); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s apiService) objectName() string { return s.Version + "." + s.Group }

func (in *installer) apiService(service apiService) metav1.Object {
	object := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": apiServiceKind.Group + "/v1", "kind": apiServiceKind.Kind, "metadata": map[string]any{"name": service.objectName()},
		"spec": map[string]any{
			"group": service.Group, "version": service.Version, "groupPriorityMinimum": int64(2000), "versionPriority": int64(15),
			"caBundle": base64.StdEncoding.EncodeToString(in.pair.certificate),
			"service": map[string]any{
				"namespace": in.csv.Namespace, "name": serviceName(service.DeploymentName),
				"port": int64(cmp.Or(service.ContainerPort, defaultPort)),
			},
		},
	}}
	object.SetAnnotations(in.setting.config.Annotations)
	in.csv.claim(object, byLabels)
	return object
}

// configuration uses one type for both plugins: a validating webhook is a mutating one less the reinvocation policy.
func (in *installer) configuration(plugin string, hook webhook) metav1.Object {
	entry := admissionv1.MutatingWebhook{
		Name: hook.GenerateName, Rules: hook.Rules, FailurePolicy: hook.FailurePolicy, MatchPolicy: hook.MatchPolicy,
		NamespaceSelector: in.setting.namespaceSelector(), ObjectSelector: hook.ObjectSelector, SideEffects: hook.SideEffects,
		TimeoutSeconds: hook.TimeoutSeconds, AdmissionReviewVersions: hook.AdmissionReviewVersions,
		ClientConfig: admissionv1.WebhookClientConfig{CABundle: in.pair.certificate, Service: &admissionv1.ServiceReference{
			Namespace: in.csv.Namespace, Name: serviceName(hook.DeploymentName), Path: hook.WebhookPath, Port: &hook.ContainerPort,
		}},
	}
	if plugin == "Mutating" {
		entry.ReinvocationPolicy = hook.ReinvocationPolicy
	}
	object := &admissionv1.MutatingWebhookConfiguration{
		TypeMeta: typeMeta(admissionv1.SchemeGroupVersion.String(), plugin+"WebhookConfiguration"),
		ObjectMeta: metav1.ObjectMeta{
			GenerateName: hook.GenerateName + "-",
			Labels:       map[string]string{webhookNameLabel: hook.GenerateName, webhookHashLabel: digest(hook, "\n")},
		},
		Webhooks: []admissionv1.MutatingWebhook{entry},
	}
	in.csv.claim(object, byLabels)
	return object
}

// convertWith points a conversion webhook's CRDs at it.
func (in *installer) convertWith(ctx context.Context, hook webhook, at *source.Node) error {
	fail := func(at *source.Node, format string, args ...any) error {
		return in.fail(Failure{
			Phase: phaseDeployment, Kind: hook.Type, Name: hook.GenerateName, Origin: at, Reason: componentFailed,
			Consequence: fmt.Sprintf(format, args...) + " " + csvFails(componentFailed),
		})
	}
	if modes := in.csv.supportedModes(); !slices.Equal(modes, []string{allNamespaces}) {
		return fail(in.inSpec("installModes"), "A CSV with a conversion webhook must support %s alone, and this one supports %s.",
			allNamespaces, strings.Join(modes, ", "))
	}
	if len(hook.ConversionCRDs) == 0 {
		return fail(at, "A conversion webhook needs conversionCRDs: name the CRDs that it converts.")
	}
	for i, name := range hook.ConversionCRDs {
		if !slices.ContainsFunc(in.csv.Spec.CRDs.Owned, func(owned api) bool { return owned.Name == name }) {
			return fail(at.Nearest("conversionCRDs", i), "The CSV does not own %s: list it under customresourcedefinitions.owned.", name)
		}
		crd, old := &apiextensionsv1.CustomResourceDefinition{}, in.named(kinds.CRD, name) // what is owned exists by now
		if err := kube.ViaJSON(old, crd); err != nil {
			return err
		}
		crd.Spec.Conversion = in.conversion(hook)
		if _, err := in.send(ctx, deploying, at, crd, old); err != nil {
			return err
		}
	}
	return nil
}

func (in *installer) conversion(hook webhook) *apiextensionsv1.CustomResourceConversion {
	service := &apiextensionsv1.ServiceReference{
		Namespace: in.csv.Namespace, Name: serviceName(hook.DeploymentName),
		Path: cmp.Or(hook.WebhookPath, new("/")), Port: &hook.ContainerPort,
	}
	return &apiextensionsv1.CustomResourceConversion{
		Strategy: apiextensionsv1.WebhookConverter,
		Webhook: &apiextensionsv1.WebhookConversion{
			ConversionReviewVersions: hook.AdmissionReviewVersions,
			ClientConfig:             &apiextensionsv1.WebhookClientConfig{CABundle: in.pair.certificate, Service: service},
		},
	}
}
