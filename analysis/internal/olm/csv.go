package olm

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// CSVKind is the kind of the manifest that describes an operator.
const CSVKind = "ClusterServiceVersion"

const (
	operatorsGroup = "operators.coreos.com"
	csvAPIVersion  = operatorsGroup + "/v1alpha1"
)

// csv is what an install reads of a ClusterServiceVersion.
type csv struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Install struct {
			Strategy string `json:"strategy"`
			Spec     struct {
				Deployments        []deploymentEntry `json:"deployments"`
				Permissions        []permission      `json:"permissions"`
				ClusterPermissions []permission      `json:"clusterPermissions"`
			} `json:"spec"`
		} `json:"install"`
		InstallModes []installMode `json:"installModes"`
		Webhooks     []webhook     `json:"webhookdefinitions"`
		APIServices  struct {
			Owned []apiService `json:"owned"`
		} `json:"apiservicedefinitions"`
	} `json:"spec"`
}

type installMode struct {
	Type      string `json:"type"`
	Supported bool   `json:"supported"`
}

type deploymentEntry struct {
	Name  string                `json:"name"`
	Label labels.Set            `json:"label"`
	Spec  appsv1.DeploymentSpec `json:"spec"`
}

// permission is hashed as JSON, so the order of its fields is part of each role's name.
type permission struct {
	ServiceAccountName string              `json:"serviceAccountName"`
	Rules              []rbacv1.PolicyRule `json:"rules"`
}

type webhook struct {
	admissionv1.MutatingWebhook                     // the fields that go into the configuration as they are
	Type                        string              `json:"type"`
	GenerateName                string              `json:"generateName"`
	DeploymentName              string              `json:"deploymentName"`
	ContainerPort               int32               `json:"containerPort"`
	TargetPort                  *intstr.IntOrString `json:"targetPort"`
	WebhookPath                 *string             `json:"webhookPath"`
}

type apiService struct {
	Group          string `json:"group"`
	Version        string `json:"version"`
	DeploymentName string `json:"deploymentName"`
	ContainerPort  int32  `json:"containerPort"`
}

// ownership is how an object is tied to its CSV.
type ownership int

const (
	unowned ownership = 0
	byRef   ownership = 1 << iota
	byLabels
)

// claim marks an object as OLM's, and as the CSV's.
func (c *csv) claim(object metav1.Object, how ownership) {
	added := labels.Set{"olm.managed": "true"}
	if how&byLabels != 0 {
		added["olm.owner"], added["olm.owner.namespace"], added["olm.owner.kind"] = c.Name, c.Namespace, CSVKind
	}
	object.SetLabels(labels.Merge(object.GetLabels(), added))
	if how&byRef != 0 {
		object.SetOwnerReferences(append(object.GetOwnerReferences(), metav1.OwnerReference{
			APIVersion: csvAPIVersion, Kind: CSVKind, Name: c.Name, UID: c.UID, Controller: new(false), BlockOwnerDeletion: new(false),
		}))
	}
}
