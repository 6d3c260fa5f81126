package olm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/coreos/go-semver/semver"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

var apiServiceKind = kinds.Of("apiregistration.k8s.io/v1", "APIService")

// requirements sorts what a CSV needs of the cluster.
type requirements struct {
	unmet []string
	first *source.Node
	// missing are the APIs of others that -p does not have.
	missing []string
}

func (r *requirements) lack(at *source.Node, api string) {
	r.missing, r.first = append(r.missing, api), cmp.Or(r.first, at)
}

// isOfOLM reports whether a group, or the name of a CRD or an API service, is one that comes with OLM.
func isOfOLM(name string) bool { return strings.HasSuffix("."+name, "."+operatorsGroup) }

func (r *requirements) fail(at *source.Node, format string, args ...any) {
	r.unmet, r.first = append(r.unmet, fmt.Sprintf(format, args...)), cmp.Or(r.first, at)
}

func (in *installer) checkRequirements() error {
	r, spec := &requirements{}, in.csv.Spec
	in.requireVersion(r)
	in.requireCRDs(r)
	for i, service := range spec.APIServices.Owned {
		if !in.csv.hasDeployment(service.DeploymentName) {
			r.fail(in.inSpec("apiservicedefinitions", "owned", i, "deploymentName"),
				"The API service %s names the Deployment %q, which the CSV lacks.", service.objectName(), service.DeploymentName)
		}
	}
	for i, service := range spec.APIServices.Required {
		if !isOfOLM(service.Group) && in.named(apiServiceKind, service.objectName()) == nil {
			r.lack(in.inSpec("apiservicedefinitions", "required", i), "the APIService "+service.objectName())
		}
	}
	for i, kind := range spec.NativeAPIs {
		in.requireKind(r, schema.GVK(kind), in.inSpec("nativeAPIs", i))
	}
	if r.missing != nil {
		r.fail(nil, "It requires what -p does not have: %s. "+
			"If the cluster has that, or a dependency brings it, add its CRD or APIService to -p.", strings.Join(r.missing, ", "))
	}
	if r.unmet == nil {
		return nil
	}
	return in.fail(Failure{
		Phase: phaseCSV, Kind: CSVKind, Name: in.csv.Name, Origin: r.first, Reason: "RequirementsNotMet",
		Consequence: strings.Join(r.unmet, " ") + " The InstallPlan completes, but the CSV stays Pending with reason RequirementsNotMet.",
	})
}

// requireVersion takes the oldest targeted version, at its last patch release.
func (in *installer) requireVersion(r *requirements) {
	written, oldest := in.csv.Spec.MinKubeVersion, in.options.Kubernetes.First()
	if written == "" {
		return
	}
	switch least, err := semver.NewVersion(strings.TrimPrefix(written, "v")); {
	case err != nil:
		r.fail(in.inSpec("minKubeVersion"), "OLM cannot parse the minKubeVersion %q: give three numbers, as in 1.30.0.", written)
	case least.Major > 1 || least.Major == 1 && least.Minor > int64(oldest):
		r.fail(in.inSpec("minKubeVersion"), "Its minKubeVersion is %s, and Kubernetes 1.%d is targeted.", written, oldest)
	}
}

// requireCRDs looks, as OLM does, only at the last entry for each CRD, and takes the owned ones last.
func (in *installer) requireCRDs(r *requirements) {
	required := in.csv.Spec.CRDs.Required
	all := slices.Concat(required, in.csv.Spec.CRDs.Owned)
	for i, crd := range all {
		if slices.ContainsFunc(all[i+1:], func(later api) bool { return later.Name == crd.Name }) {
			continue
		}
		if i < len(required) {
			if at := in.inSpec("customresourcedefinitions", "required", i); !in.requireCRD(r, crd, at) && !isOfOLM(crd.Name) {
				r.lack(at, "the CRD "+crd.Name)
			}
		} else if at := in.inSpec("customresourcedefinitions", "owned", i-len(required)); !in.requireCRD(r, crd, at) {
			r.fail(at, "It owns the CRD %s, which is neither in the bundle nor in -p: add it to the manifests.", crd.Name)
		}
	}
}

// requireCRD reports whether the cluster has a CRD, which must then serve the version.
func (in *installer) requireCRD(r *requirements, wanted api, at *source.Node) bool {
	var crd apiextensionsv1.CustomResourceDefinition
	if object := in.named(kinds.CRD, wanted.Name); object == nil || kube.ViaJSON(object, &crd) != nil {
		return false
	}
	if !slices.ContainsFunc(crd.Spec.Versions, func(version apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return version.Name == wanted.Version && version.Served
	}) {
		r.fail(at.Nearest("version"), "The CRD %s does not serve the version %q that the CSV names.", wanted.Name, wanted.Version)
	}
	return true
}

func (in *installer) requireKind(r *requirements, kind schema.GVK, at *source.Node) {
	_, err := in.run.Cluster.Target(admission.Request{Object: map[string]any{
		"apiVersion": kind.GroupVersion().String(), "kind": kind.Kind, "metadata": map[string]any{"name": "any"},
	}})
	since, _, _ := kube.Lifetime(kind)
	switch name, oldest := kind.GroupVersion().String()+" "+kind.Kind, in.options.Kubernetes.First(); {
	case err != nil:
		r.fail(at, "The cluster lacks the native API %s: %v.", name, err)
	case since > oldest:
		r.fail(at, "The native API %s needs Kubernetes 1.%d, and 1.%d is targeted.", name, since, oldest)
	case isOfOLM(kind.Group):
	case kube.Scheme(kind.Group) == nil && in.run.Cluster.Definition(kinds.Kind(kind.GroupKind())) == nil &&
		in.named(apiServiceKind, kind.Version+"."+kind.Group) == nil:
		r.lack(at, "the API "+name)
	}
}
