package plugins

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/resourcequota"
	"k8s.io/apiserver/pkg/quota/v1/generic"
	"k8s.io/kubernetes/pkg/quota/v1/install"
)

// quota makes the check of upstream's plugin, without its workers and its writes: no request is charged to the next.
type quota struct {
	*admission.Handler
	store *store
}

func newQuota(store *store) quota {
	return quota{admission.NewHandler(admission.Create, admission.Update), store}
}

func (q quota) Validate(_ context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	resource := a.GetResource().GroupResource()
	_, ignored := install.DefaultIgnoredResources()[resource]
	if ignored || a.GetNamespace() == "" || a.GetKind() == namespaceKind && a.GetOperation() == admission.Create {
		return nil
	}
	var quotas []corev1.ResourceQuota
	for _, object := range q.store.cluster.List(quotaKind, a.GetNamespace()) {
		quotas = append(quotas, *object.(*corev1.ResourceQuota))
	}
	if len(quotas) == 0 {
		return nil
	}
	configuration, err := install.NewQuotaConfigurationForAdmission(informerFactory{store: q.store}, nil)
	if err != nil {
		return err
	}
	evaluator := generic.NewRegistry(configuration.Evaluators()).Get(resource)
	if evaluator == nil {
		evaluator = generic.NewObjectCountEvaluator(resource, nil, "")
	}
	_, err = resourcequota.CheckRequest(quotas, a, evaluator, nil)
	return err
}

// Notes tell of what is in a namespace and has no effect here, though it would in a cluster.
func Notes(cluster Cluster, namespace string) (notes []string) {
	if namespace == "" {
		return nil
	}
	for _, object := range cluster.List(quotaKind, namespace) {
		if quota := object.(*corev1.ResourceQuota); len(quota.Spec.Hard) > 0 && len(quota.Status.Hard) == 0 {
			notes = append(notes, fmt.Sprintf("the ResourceQuota %s/%s limits nothing, since the server reads only its status, "+
				"which a controller writes: give it `status.hard` and `status.used`", namespace, quota.Name))
		}
	}
	return notes
}
