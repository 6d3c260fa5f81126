package olm

import (
	"cmp"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

const specHashLabel = "olm.deployment-spec-hash"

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
func (in *installer) deployment(entry deploymentEntry) *appsv1.Deployment {
	c := in.csv
	d := &appsv1.Deployment{
		TypeMeta:   typeMeta("apps/v1", "Deployment"),
		ObjectMeta: metav1.ObjectMeta{Name: entry.Name, Namespace: c.Namespace},
		Spec:       *entry.Spec.DeepCopy(),
	}
	template := &d.Spec.Template
	if len(c.servedPorts(entry.Name)) > 0 {
		mountCertificate(template, entry.Name, in.pair)
	}
	template.Annotations = labels.Merge(template.Annotations, c.Annotations)
	d.Spec.RevisionHistoryLimit = new(int32(1))
	in.setting.config.applyTo(d)
	for i := range template.Spec.Containers {
		container := &template.Spec.Containers[i]
		container.Env = merged(container.Env, envName, corev1.EnvVar{Name: "OPERATOR_CONDITION_NAME", Value: c.Name})
	}
	d.Labels = labels.Merge(entry.Label, labels.Set{specHashLabel: digest(d.Spec, "\n")})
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
	if config.Affinity != nil {
		pod.Affinity = overridden(pod.Affinity, *config.Affinity)
	}
	// Here the operator's own values win.
	d.Annotations = labels.Merge(config.Annotations, d.Annotations)
	d.Spec.Template.Annotations = labels.Merge(config.Annotations, d.Spec.Template.Annotations)
}

// overridden returns a Pod's affinity with each part that is given in place of its own. An empty part removes it.
func overridden(own *corev1.Affinity, given corev1.Affinity) *corev1.Affinity {
	switch {
	case isEmpty(&given):
		return nil
	case own == nil || isEmpty(own):
		return &given
	case isEmpty(given.PodAntiAffinity):
		return nil // OLM clears the other parts too
	}
	result := &corev1.Affinity{
		NodeAffinity:    overriddenPart(own.NodeAffinity, given.NodeAffinity),
		PodAffinity:     overriddenPart(own.PodAffinity, given.PodAffinity),
		PodAntiAffinity: overriddenPart(own.PodAntiAffinity, given.PodAntiAffinity),
	}
	if isEmpty(result) {
		return nil
	}
	return result
}

func overriddenPart[T any](own, given *T) *T {
	if isEmpty(given) {
		return nil
	}
	return cmp.Or(given, own)
}

// isEmpty reports whether a part is given, as {}.
func isEmpty[T any](part *T) bool { return part != nil && reflect.ValueOf(*part).IsZero() }

func (c *csv) hasDeployment(name string) bool {
	return slices.ContainsFunc(c.Spec.Install.Spec.Deployments, func(entry deploymentEntry) bool { return entry.Name == name })
}

// repeatedVariable returns a name that is twice in the env of a container, or "".
func repeatedVariable(entry deploymentEntry) string {
	for _, container := range entry.Spec.Template.Spec.Containers {
		for i, variable := range container.Env {
			if slices.ContainsFunc(container.Env[:i], func(earlier corev1.EnvVar) bool { return earlier.Name == variable.Name }) {
				return variable.Name
			}
		}
	}
	return ""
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
