package olm

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// subscriptionConfig is a Subscription's spec.config: what an administrator adds to the operator's Pods.
type subscriptionConfig struct {
	Env          []corev1.EnvVar              `json:"env"`
	EnvFrom      []corev1.EnvFromSource       `json:"envFrom"`
	Volumes      []corev1.Volume              `json:"volumes"`
	VolumeMounts []corev1.VolumeMount         `json:"volumeMounts"`
	Tolerations  []corev1.Toleration          `json:"tolerations"`
	Resources    *corev1.ResourceRequirements `json:"resources"`
	NodeSelector map[string]string            `json:"nodeSelector"`
	Affinity     *corev1.Affinity             `json:"affinity"`
	Annotations  map[string]string            `json:"annotations"`
}

// deployment returns the Deployment that OLM makes of an entry of the CSV.
func (c *csv) deployment(entry deploymentEntry, config subscriptionConfig) *appsv1.Deployment {
	d := &appsv1.Deployment{
		TypeMeta:   typeMeta("apps/v1", "Deployment"),
		ObjectMeta: metav1.ObjectMeta{Name: entry.Name, Namespace: c.Namespace},
		Spec:       *entry.Spec.DeepCopy(),
	}
	template := &d.Spec.Template
	template.Annotations = labels.Merge(template.Annotations, c.Annotations)
	d.Spec.RevisionHistoryLimit = new(int32(1))
	if len(c.servedPorts(entry.Name)) > 0 {
		mountCertificate(&template.Spec, entry.Name)
	}
	config.applyTo(d)
	for i := range template.Spec.Containers {
		container := &template.Spec.Containers[i]
		container.Env = merged(container.Env, envName, corev1.EnvVar{Name: "OPERATOR_CONDITION_NAME", Value: c.Name})
	}
	d.Labels = labels.Merge(entry.Label, labels.Set{"olm.deployment-spec-hash": digest(d.Spec, "\n")})
	c.claim(d, byRef|byLabels)
	return d
}

func (config subscriptionConfig) applyTo(d *appsv1.Deployment) {
	pod := &d.Spec.Template.Spec
	for i := range pod.Containers {
		container := &pod.Containers[i]
		container.Env = merged(container.Env, envName, config.Env...)
		container.EnvFrom = merged(container.EnvFrom, whole, config.EnvFrom...)
		container.VolumeMounts = merged(container.VolumeMounts, mountName, config.VolumeMounts...)
		container.Resources = *cmp.Or(config.Resources, &container.Resources)
	}
	pod.Volumes = merged(pod.Volumes, volumeName, config.Volumes...)
	pod.Tolerations = merged(pod.Tolerations, whole, config.Tolerations...)
	if config.NodeSelector != nil {
		pod.NodeSelector = config.NodeSelector
	}
	if given := config.Affinity; given != nil {
		own := cmp.Or(pod.Affinity, &corev1.Affinity{})
		pod.Affinity = &corev1.Affinity{
			NodeAffinity:    cmp.Or(given.NodeAffinity, own.NodeAffinity),
			PodAffinity:     cmp.Or(given.PodAffinity, own.PodAffinity),
			PodAntiAffinity: cmp.Or(given.PodAntiAffinity, own.PodAntiAffinity),
		}
	}
	// Here the operator's own values win.
	d.Annotations = labels.Merge(config.Annotations, d.Annotations)
	d.Spec.Template.Annotations = labels.Merge(config.Annotations, d.Spec.Template.Annotations)
}

// merged returns a list in which each added item has replaced the one with its key, or else been appended.
func merged[T any](list []T, key func(T) string, added ...T) []T {
	for _, item := range added {
		if i := slices.IndexFunc(list, func(other T) bool { return key(other) == key(item) }); i >= 0 {
			list[i] = item
		} else {
			list = append(list, item)
		}
	}
	return list
}

func envName(variable corev1.EnvVar) string     { return variable.Name }
func mountName(mount corev1.VolumeMount) string { return mount.Name }
func volumeName(volume corev1.Volume) string    { return volume.Name }
func whole[T any](item T) string                { return digest(item, "") }
