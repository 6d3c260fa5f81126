package plugins

import (
	"context"

	"k8s.io/apiserver/pkg/admission"
	podutil "k8s.io/kubernetes/pkg/api/pod"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/plugin/pkg/admission/serviceaccount"

	"github.com/preadmit/preadmit/analysis/internal/kube"
)

// TokenVolumePrefix starts the name of the volume with a Pod's token. A server draws the rest at random.
const TokenVolumePrefix = serviceaccount.ServiceAccountVolumeName + "-"

// fixedTokenName is the ServiceAccount plugin, with the same name for the token's volume on every run.
type fixedTokenName struct{ *serviceaccount.Plugin }

func (p fixedTokenName) Admit(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	pod, isPod := a.GetObject().(*core.Pod)
	if !isPod {
		return p.Plugin.Admit(ctx, a, o)
	}
	had := len(pod.Spec.Volumes)
	if err := p.Plugin.Admit(ctx, a, o); err != nil || len(pod.Spec.Volumes) == had {
		return err
	}
	drawn, fixed := pod.Spec.Volumes[had].Name, kube.GenerateName(TokenVolumePrefix)
	if a.GetReinvocationContext().IsReinvoke() {
		// A policy has removed the first volume. If it left the mounts, a second draw does not fix them.
		fixed = TokenVolumePrefix + "hjklm"
	}
	pod.Spec.Volumes[had].Name = fixed
	podutil.VisitContainers(&pod.Spec, podutil.AllContainers, func(container *core.Container, _ podutil.ContainerType) bool {
		for i, mount := range container.VolumeMounts {
			if mount.Name == drawn {
				container.VolumeMounts[i].Name = fixed
			}
		}
		return true
	})
	return nil
}
