package plugins

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	scheduling "k8s.io/kubernetes/pkg/apis/scheduling/v1"
	"k8s.io/kubernetes/plugin/pkg/admission/serviceaccount"
)

var (
	namespaceKind      = corev1.SchemeGroupVersion.WithKind("Namespace")
	serviceAccountKind = corev1.SchemeGroupVersion.WithKind("ServiceAccount")
	quotaKind          = corev1.SchemeGroupVersion.WithKind("ResourceQuota")
	priorityClassKind  = schedulingv1.SchemeGroupVersion.WithKind("PriorityClass")
	runtimeClassKind   = nodev1.SchemeGroupVersion.WithKind("RuntimeClass")
)

// Settings are the kinds whose objects tell the plugins what to do.
var Settings = []schema.GroupVersionKind{
	namespaceKind, serviceAccountKind, quotaKind, priorityClassKind, runtimeClassKind,
	corev1.SchemeGroupVersion.WithKind("LimitRange"),
	networkingv1.SchemeGroupVersion.WithKind("IngressClass"),
	storagev1.SchemeGroupVersion.WithKind("StorageClass"),
}

// Observed are the kinds that they read besides, to warn of running Pods and to see what a Pod's node can do.
var Observed = []schema.GroupVersionKind{corev1.SchemeGroupVersion.WithKind("Node"), corev1.SchemeGroupVersion.WithKind("Pod")}

// A store is a cluster, and what every cluster has: the system's priority classes, and in each namespace its default account.
type store struct{ cluster Cluster }

func (s *store) get(kind schema.GroupVersionKind, namespace, name string) runtime.Object {
	if object := s.cluster.Get(kind, namespace, name); object != nil {
		return object
	}
	switch {
	case kind == serviceAccountKind && name == serviceaccount.DefaultServiceAccountName:
		return &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	case kind == priorityClassKind:
		for _, class := range scheduling.SystemPriorityClasses() {
			if class.Name == name {
				scheduling.SetObjectDefaults_PriorityClass(class)
				return class
			}
		}
	}
	s.cluster.Lacks(kind, name)
	return nil
}
