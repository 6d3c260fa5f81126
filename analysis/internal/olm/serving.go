package olm

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/analysis/internal/eval"
)

// This file has what OLM adds for a Deployment that serves webhooks or an aggregated API.

const defaultPort = 443

func serviceName(deployment string) string { return deployment + "-service" }

func secretName(deployment string) string { return serviceName(deployment) + "-cert" }

// servedPorts returns the ports on which the API server will call a Deployment.
func (c *csv) servedPorts(deployment string) (ports []corev1.ServicePort) {
	add := func(port int32, target *intstr.IntOrString) {
		port = cmp.Or(port, defaultPort)
		ports = merged(ports, whole,
			corev1.ServicePort{Name: strconv.Itoa(int(port)), Port: port, TargetPort: *cmp.Or(target, new(intstr.FromInt32(port)))})
	}
	for _, api := range c.Spec.APIServices.Owned {
		if api.DeploymentName == deployment {
			add(api.ContainerPort, nil)
		}
	}
	for _, hook := range c.Spec.Webhooks {
		if hook.DeploymentName == deployment {
			add(hook.ContainerPort, hook.TargetPort)
		}
	}
	return ports
}

// certify creates the Service, the certificate and the RBAC of each Deployment that serves.
func (in *installer) certify(ctx context.Context) error {
	c := in.csv
	for i, entry := range c.Spec.Install.Spec.Deployments {
		ports, at := c.servedPorts(entry.Name), in.inSpec("install", "spec", "deployments", i)
		if len(ports) == 0 {
			continue
		}
		service, err := in.create(ctx, certifying, at, c.service(entry, ports))
		if err != nil {
			return err
		}
		if err := in.checkService(service, ports); err != nil {
			return err
		}
		secret, err := in.create(ctx, certifying, at, c.secret(entry, in.pair))
		if err != nil {
			return err
		}
		in.secrets = append(in.secrets, secret)
		if _, err := in.create(ctx, certifying, at, c.servingRBAC(entry)...); err != nil {
			return err
		}
	}
	return nil
}

func (c *csv) service(entry deploymentEntry, ports []corev1.ServicePort) metav1.Object {
	service := &corev1.Service{
		TypeMeta: typeMeta("v1", "Service"), ObjectMeta: metav1.ObjectMeta{Name: serviceName(entry.Name), Namespace: c.Namespace},
		Spec: corev1.ServiceSpec{Ports: ports, Selector: cmp.Or(entry.Spec.Selector, &metav1.LabelSelector{}).MatchLabels},
	}
	c.claim(service, byRef)
	return service
}

func (in *installer) checkService(service *eval.Step, ports []corev1.ServicePort) error {
	if problems := validation.IsDNS1123Label(service.Name()); problems != nil {
		return in.failInvalid(service, "OLM names the Service after the Deployment, and the name %s: rename the Deployment.", problems[0])
	}
	for i, port := range ports {
		if slices.ContainsFunc(ports[:i], func(earlier corev1.ServicePort) bool { return earlier.Port == port.Port }) {
			return in.failInvalid(service, "The Service would have the port %d twice: give it one targetPort throughout.", port.Port)
		}
	}
	return nil
}

func (c *csv) secret(entry deploymentEntry, pair keyPair) metav1.Object {
	secret := &corev1.Secret{
		TypeMeta: typeMeta("v1", "Secret"), Type: corev1.SecretTypeTLS,
		ObjectMeta: metav1.ObjectMeta{
			Name: secretName(entry.Name), Namespace: c.Namespace, Annotations: map[string]string{caHashAnnotation: pair.hash()},
		},
		Data: map[string][]byte{corev1.TLSCertKey: pair.certificate, corev1.TLSPrivateKeyKey: pair.key, "olmCAKey": pair.certificate},
	}
	c.claim(secret, byRef)
	return secret
}

func (c *csv) servingRBAC(entry deploymentEntry) []metav1.Object {
	service, secret := serviceName(entry.Name), secretName(entry.Name)
	account := cmp.Or(entry.Spec.Template.Spec.ServiceAccountName, "default")
	objects := []metav1.Object{
		newRole(c.Namespace, secret, []rbacv1.PolicyRule{
			{Verbs: []string{"get"}, APIGroups: []string{""}, Resources: []string{"secrets"}, ResourceNames: []string{secret}},
		}),
		c.newBinding(c.Namespace, secret, "Role", secret, account),
		c.newBinding("", service+"-system:auth-delegator", "ClusterRole", "system:auth-delegator", account),
		c.newBinding(metav1.NamespaceSystem, service+"-auth-reader", "Role", "extension-apiserver-authentication-reader", account),
	}
	for i, how := range []ownership{byRef, byRef, byLabels, unowned} {
		c.claim(objects[i], how)
	}
	return objects
}

func mountCertificate(template *corev1.PodTemplateSpec, deployment string, pair keyPair) {
	template.Annotations = labels.Merge(template.Annotations, labels.Set{caHashAnnotation: pair.hash()})
	pod := &template.Spec
	pod.ServiceAccountName = cmp.Or(pod.ServiceAccountName, "default")
	for _, mount := range []struct{ name, path, file string }{
		{"apiservice-cert", "/apiserver.local.config/certificates", "apiserver"},
		{"webhook-cert", "/tmp/k8s-webhook-server/serving-certs", "tls"},
	} {
		pod.Volumes = merged(pod.Volumes, volumeName,
			corev1.Volume{Name: mount.name, VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{
				SecretName: secretName(deployment),
				Items: []corev1.KeyToPath{
					{Key: corev1.TLSCertKey, Path: mount.file + ".crt"}, {Key: corev1.TLSPrivateKeyKey, Path: mount.file + ".key"},
				},
			}}})
		for i := range pod.Containers {
			mounts := &pod.Containers[i].VolumeMounts
			if !slices.ContainsFunc(*mounts, func(own corev1.VolumeMount) bool { return own.Name == mount.name }) {
				*mounts = merged(*mounts, func(m corev1.VolumeMount) string { return m.MountPath },
					corev1.VolumeMount{Name: mount.name, MountPath: mount.path})
			}
		}
	}
}
