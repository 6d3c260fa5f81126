package eval

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/rand"
	hashutil "k8s.io/kubernetes/pkg/util/hash"

	"github.com/preadmit/preadmit/analysis/internal/kube"
)

const (
	placeholderNode     = "node-1"
	placeholderSchedule = 28000000 // a CronJob names its Jobs by the minute, counted from 1970
)

// childrenOf returns the controller of a stored workload, and what it creates first on the way to a Pod.
// For any other object there is nothing.
func childrenOf(stored map[string]any) (controller string, created []runtime.Object, err error) {
	switch kube.KindOf(stored).GroupKind().String() {
	case "Deployment.apps":
		created, err = as(stored, fromDeployment)
		return "deployment-controller", created, err
	case "ReplicaSet.apps":
		created, err = as(stored, func(set *appsv1.ReplicaSet) []runtime.Object { return one(newPod(set, &set.Spec.Template)) })
		return "replicaset-controller", created, err
	case "ReplicationController":
		created, err = as(stored, fromReplicationController)
		return "replication-controller", created, err
	case "StatefulSet.apps":
		created, err = as(stored, fromStatefulSet)
		return "statefulset-controller", created, err
	case "DaemonSet.apps":
		created, err = as(stored, fromDaemonSet)
		return "daemon-set-controller", created, err
	case "Job.batch":
		created, err = as(stored, fromJob)
		return "job-controller", created, err
	case "CronJob.batch":
		created, err = as(stored, fromCronJob)
		return "cronjob-controller", created, err
	}
	return "", nil, nil
}

func as[T any](stored map[string]any, create func(*T) []runtime.Object) ([]runtime.Object, error) {
	var typed T
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(stored, &typed); err != nil {
		return nil, err
	}
	return create(&typed), nil
}

func one(object runtime.Object) []runtime.Object { return []runtime.Object{object} }

type owner interface {
	metav1.Object
	runtime.Object
}

func controlledBy(o owner, template metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: o.GetNamespace(), Labels: template.Labels, Annotations: template.Annotations,
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(o, o.GetObjectKind().GroupVersionKind())},
	}
}

func newPod(o owner, template *corev1.PodTemplateSpec) *corev1.Pod {
	pod := &corev1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}, ObjectMeta: controlledBy(o, template.ObjectMeta), Spec: template.Spec,
	}
	pod.GenerateName, pod.Finalizers = o.GetName()+"-", template.Finalizers
	return pod
}

func templateHash(template corev1.PodTemplateSpec) string {
	hasher := fnv.New32a()
	hashutil.DeepHashObject(hasher, template)
	return rand.SafeEncodeString(fmt.Sprint(hasher.Sum32()))
}

func fromDeployment(d *appsv1.Deployment) []runtime.Object {
	hash := templateHash(d.Spec.Template)
	hashLabel := labels.Set{appsv1.DefaultDeploymentUniqueLabelKey: hash}
	set := &appsv1.ReplicaSet{
		TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "ReplicaSet"},
		Spec: appsv1.ReplicaSetSpec{
			Replicas: d.Spec.Replicas, MinReadySeconds: d.Spec.MinReadySeconds, Selector: d.Spec.Selector, Template: d.Spec.Template,
		},
	}
	set.Spec.Template.Labels = labels.Merge(d.Spec.Template.Labels, hashLabel)
	if selector := set.Spec.Selector; selector != nil {
		selector.MatchLabels = labels.Merge(selector.MatchLabels, hashLabel)
	}
	annotations := labels.Merge(d.Annotations, labels.Set{"deployment.kubernetes.io/revision": "1"})
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	set.ObjectMeta = controlledBy(d, metav1.ObjectMeta{Labels: set.Spec.Template.Labels, Annotations: annotations})
	set.Name = d.Name + "-" + hash
	return one(set)
}

func fromReplicationController(c *corev1.ReplicationController) []runtime.Object {
	if c.Spec.Template == nil {
		return nil
	}
	return one(newPod(c, c.Spec.Template))
}

// fromStatefulSet returns the claims of the first Pod, and then the Pod.
func fromStatefulSet(set *appsv1.StatefulSet) (created []runtime.Object) {
	ordinal := "0"
	if set.Spec.Ordinals != nil {
		ordinal = strconv.Itoa(int(set.Spec.Ordinals.Start))
	}
	pod := newPod(set, &set.Spec.Template)
	pod.Name = set.Name + "-" + ordinal
	pod.Spec.Hostname, pod.Spec.Subdomain = pod.Name, set.Spec.ServiceName
	pod.Labels = labels.Merge(pod.Labels, labels.Set{
		appsv1.StatefulSetPodNameLabel: pod.Name, appsv1.PodIndexLabel: ordinal,
		appsv1.StatefulSetRevisionLabel: set.Name + "-" + templateHash(set.Spec.Template),
	})
	var volumes []corev1.Volume
	for _, claim := range set.Spec.VolumeClaimTemplates {
		volume := corev1.Volume{Name: claim.Name}
		claim.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "PersistentVolumeClaim"}
		claim.Name, claim.Namespace = claim.Name+"-"+pod.Name, set.Namespace
		if set.Spec.Selector != nil {
			claim.Labels = labels.Merge(claim.Labels, set.Spec.Selector.MatchLabels)
		}
		volume.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name}
		volumes, created = append(volumes, volume), append(created, &claim)
		pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, func(other corev1.Volume) bool { return other.Name == volume.Name })
	}
	pod.Spec.Volumes = append(volumes, pod.Spec.Volumes...)
	return append(created, pod)
}

func fromDaemonSet(set *appsv1.DaemonSet) []runtime.Object {
	pod := newPod(set, &set.Spec.Template)
	pod.Labels = labels.Merge(pod.Labels,
		labels.Set{appsv1.DefaultDaemonSetUniqueLabelKey: templateHash(set.Spec.Template), "pod-template-generation": "1"})
	tolerate := func(effect corev1.TaintEffect, taints ...string) {
		for _, taint := range taints {
			toleration := corev1.Toleration{Key: taint, Operator: corev1.TolerationOpExists, Effect: effect}
			if i := slices.IndexFunc(pod.Spec.Tolerations,
				func(t corev1.Toleration) bool { return toleration.MatchToleration(&t) }); i >= 0 {
				pod.Spec.Tolerations[i] = toleration
			} else {
				pod.Spec.Tolerations = append(pod.Spec.Tolerations, toleration)
			}
		}
	}
	tolerate(corev1.TaintEffectNoExecute, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
	tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure,
		corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable)
	if pod.Spec.HostNetwork {
		tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeNetworkUnavailable)
	}
	if pod.Spec.Affinity == nil {
		pod.Spec.Affinity = &corev1.Affinity{}
	}
	if pod.Spec.Affinity.NodeAffinity == nil {
		pod.Spec.Affinity.NodeAffinity = &corev1.NodeAffinity{}
	}
	onNode := corev1.NodeSelectorRequirement{
		Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{placeholderNode},
	}
	pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{onNode}}},
	}
	return one(pod)
}

func fromJob(job *batchv1.Job) []runtime.Object {
	pod := newPod(job, &job.Spec.Template)
	pod.Finalizers = append(pod.Finalizers, batchv1.JobTrackingFinalizer)
	if mode := job.Spec.CompletionMode; mode != nil && *mode == batchv1.IndexedCompletion {
		index := labels.Set{batchv1.JobCompletionIndexAnnotation: "0"}
		pod.Labels, pod.Annotations = labels.Merge(pod.Labels, index), labels.Merge(pod.Annotations, index)
		pod.GenerateName, pod.Spec.Hostname = job.Name+"-0-", job.Name+"-0"
	}
	return one(pod)
}

func fromCronJob(cron *batchv1.CronJob) []runtime.Object {
	job := &batchv1.Job{
		TypeMeta: metav1.TypeMeta{APIVersion: "batch/v1", Kind: "Job"}, ObjectMeta: controlledBy(cron, cron.Spec.JobTemplate.ObjectMeta),
		Spec: cron.Spec.JobTemplate.Spec,
	}
	job.Name = fmt.Sprint(cron.Name, "-", placeholderSchedule)
	return one(job)
}
