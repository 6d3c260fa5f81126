package olm

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/blang/semver/v4"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/preadmit/preadmit/analysis/internal/kube"
)

// CSVKind is the kind of the manifest that describes an operator.
const CSVKind = "ClusterServiceVersion"

const (
	operatorsGroup = "operators.coreos.com"
	csvAPIVersion  = operatorsGroup + "/v1alpha1"
)

// csv is a ClusterServiceVersion. OLM sends one through its Go type, so the fields and their tags decide what a policy sees.
// That type's module cannot be imported: it needs a later cel-go than Kubernetes does.
type csv struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Install struct {
			Strategy string `json:"strategy"`
			Spec     struct {
				Deployments        []deploymentEntry `json:"deployments"`
				Permissions        []permission      `json:"permissions,omitempty"`
				ClusterPermissions []permission      `json:"clusterPermissions,omitempty"`
			} `json:"spec"`
		} `json:"install"`
		InstallModes   []installMode             `json:"installModes,omitempty"`
		Webhooks       []webhook                 `json:"webhookdefinitions,omitempty"`
		CRDs           apis[api]                 `json:"customresourcedefinitions"`
		APIServices    apis[apiService]          `json:"apiservicedefinitions"`
		NativeAPIs     []metav1.GroupVersionKind `json:"nativeAPIs,omitempty"`
		MinKubeVersion string                    `json:"minKubeVersion,omitempty"`
		Version        string                    `json:"version"`
		Replaces       string                    `json:"replaces,omitempty"`
		listing
	} `json:"spec"`
}

// listing has the fields that bear on no install.
type listing struct {
	DisplayName string                `json:"displayName"`
	Description string                `json:"description,omitempty"`
	Release     string                `json:"release,omitempty"`
	Maturity    string                `json:"maturity,omitempty"`
	Keywords    []string              `json:"keywords,omitempty"`
	Skips       []string              `json:"skips,omitempty"`
	Labels      map[string]string     `json:"labels,omitempty"`
	Annotations map[string]string     `json:"annotations,omitempty"`
	Selector    *metav1.LabelSelector `json:"selector,omitempty"`
	Provider    link                  `json:"provider"`
	Links       []link                `json:"links,omitempty"`
	Maintainers []struct {
		Name  string `json:"name,omitempty"`
		Email string `json:"email,omitempty"`
	} `json:"maintainers,omitempty"`
	Icon []struct {
		Data      string `json:"base64data"`
		MediaType string `json:"mediatype"`
	} `json:"icon,omitempty"`
	RelatedImages []struct {
		Name  string `json:"name"`
		Image string `json:"image"`
	} `json:"relatedImages,omitempty"`
	Cleanup struct {
		Enabled bool `json:"enabled"`
	} `json:"cleanup"`
}

type link struct {
	Name string `json:"name,omitempty"`
	URL  string `json:"url,omitempty"`
}

type installMode struct {
	Type      string `json:"type"`
	Supported bool   `json:"supported"`
}

type deploymentEntry struct {
	Name  string                `json:"name"`
	Label labels.Set            `json:"label,omitempty"`
	Spec  appsv1.DeploymentSpec `json:"spec"`
}

// permission is hashed as JSON, so the order of its fields is part of each role's name.
type permission struct {
	ServiceAccountName string              `json:"serviceAccountName"`
	Rules              []rbacv1.PolicyRule `json:"rules"`
}

// webhook is hashed too, for a label.
type webhook struct {
	GenerateName            string                              `json:"generateName"`
	Type                    string                              `json:"type"`
	DeploymentName          string                              `json:"deploymentName,omitempty"`
	ContainerPort           int32                               `json:"containerPort,omitempty"`
	TargetPort              *intstr.IntOrString                 `json:"targetPort,omitempty"`
	Rules                   []admissionv1.RuleWithOperations    `json:"rules,omitempty"`
	FailurePolicy           *admissionv1.FailurePolicyType      `json:"failurePolicy,omitempty"`
	MatchPolicy             *admissionv1.MatchPolicyType        `json:"matchPolicy,omitempty"`
	ObjectSelector          *metav1.LabelSelector               `json:"objectSelector,omitempty"`
	SideEffects             *admissionv1.SideEffectClass        `json:"sideEffects"`
	TimeoutSeconds          *int32                              `json:"timeoutSeconds,omitempty"`
	AdmissionReviewVersions []string                            `json:"admissionReviewVersions"`
	ReinvocationPolicy      *admissionv1.ReinvocationPolicyType `json:"reinvocationPolicy,omitempty"`
	WebhookPath             *string                             `json:"webhookPath,omitempty"`
	ConversionCRDs          []string                            `json:"conversionCRDs,omitempty"`
}

type apis[T any] struct {
	Owned    []T `json:"owned,omitempty"`
	Required []T `json:"required,omitempty"`
}

type apiName struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Kind    string `json:"kind"`
}

type api struct {
	apiName
	DisplayName       string       `json:"displayName,omitempty"`
	Description       string       `json:"description,omitempty"`
	Resources         []apiName    `json:"resources,omitempty"`
	SpecDescriptors   []descriptor `json:"specDescriptors,omitempty"`
	StatusDescriptors []descriptor `json:"statusDescriptors,omitempty"`
	ActionDescriptors []descriptor `json:"actionDescriptors,omitempty"`
}

type descriptor struct {
	Path        string          `json:"path"`
	DisplayName string          `json:"displayName,omitempty"`
	Description string          `json:"description,omitempty"`
	Hints       []string        `json:"x-descriptors,omitempty"`
	Value       json.RawMessage `json:"value,omitempty"`
}

type apiService struct {
	api
	Group          string `json:"group"`
	DeploymentName string `json:"deploymentName,omitempty"`
	ContainerPort  int32  `json:"containerPort,omitempty"`
}

// parseCSV reads a CSV as OLM does, and fills in what its CRD does.
func parseCSV(object map[string]any) (*csv, error) {
	c := &csv{}
	if err := kube.ViaJSON(object, c); err != nil {
		return nil, err
	}
	version, err := semver.ParseTolerant(cmp.Or(c.Spec.Version, "0"))
	if err != nil {
		return nil, fmt.Errorf("spec.version %q is no semantic version, such as 1.2.0", c.Spec.Version)
	}
	c.Spec.Version = version.String()
	for i, hook := range c.Spec.Webhooks {
		c.Spec.Webhooks[i].ContainerPort = cmp.Or(hook.ContainerPort, defaultPort)
	}
	return c, nil
}
