package ocm

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

var (
	addOnOnHub       = kinds.Kind{Group: addOnGroup, Kind: "ClusterManagementAddOn"}
	addOnOnCluster   = kinds.Kind{Group: addOnGroup, Kind: "ManagedClusterAddOn"}
	deploymentConfig = kinds.Kind{Group: addOnGroup, Kind: "AddOnDeploymentConfig"}
)

const (
	// asWritten is the install namespace of an add-on whose manifests keep their own.
	asWritten = ""
	// anyNamespace is one that the workspace does not tell.
	anyNamespace            = "{{INSTALL_NAMESPACE}}"
	defaultInstallNamespace = "open-cluster-management-agent-addon"
)

// installed lists what a work delivers, with an add-on's manifests once for each namespace that it is configured to go in.
func (w Work) installed(world *lookup.World) []Manifest {
	written := w.In(world.Catalog).Manifests()
	if !w.isAddOn() || len(w.Entries()) == 0 {
		return written
	}
	var manifests []Manifest
	for _, namespace := range installNamespaces(w.spec.Parent.Get("addonName").Str(), world) {
		for _, m := range written {
			switch {
			case namespace == asWritten:
			case m.Namespace != "":
				m.Namespace, m.moved = namespace, m.Namespace != namespace
			case m.Kind.Kind == "Namespace":
				m.Name, m.moved = namespace, m.Name != namespace
			}
			manifests = append(manifests, m)
		}
	}
	return manifests
}

// installNamespaces lists those of an add-on's default configuration, and of any that a placement or a cluster chooses.
func installNamespaces(addOn string, world *lookup.World) (namespaces []string) {
	var chosen []*source.Node
	onHub := world.AllNamed(addOnOnHub, addOn)
	for _, doc := range onHub {
		spec := doc.Root.Get("spec")
		defaults := configsAmong(spec.Get("defaultConfigs"))
		for _, supported := range configsAmong(spec.Get("supportedConfigs")) { // as v1alpha1 has it
			if named := supported.Get("defaultConfig"); !named.IsNull() {
				defaults = append(defaults, named)
			}
		}
		if chosen = append(chosen, defaults...); len(defaults) == 0 {
			namespaces = append(namespaces, asWritten)
		}
		for _, placement := range spec.At("installStrategy", "placements").Items() {
			chosen = append(chosen, configsAmong(placement.Get("configs"))...)
		}
	}
	if len(onHub) == 0 {
		namespaces = append(namespaces, asWritten)
	}
	for _, doc := range world.AllNamed(addOnOnCluster, addOn) {
		chosen = append(chosen, configsAmong(doc.Root.At("spec", "configs"))...)
	}
	for _, reference := range chosen {
		namespaces = append(namespaces, namespacesBy(reference, world)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(namespaces)))
}

func configsAmong(references *source.Node) []*source.Node {
	return slices.DeleteFunc(slices.Clone(references.Items()), func(reference *source.Node) bool {
		return reference.Get("resource").Str() != "addondeploymentconfigs"
	})
}

func namespacesBy(reference *source.Node, world *lookup.World) (namespaces []string) {
	unknown := []string{asWritten, anyNamespace}
	for _, config := range world.AllNamed(deploymentConfig, reference.Get("name").Str()) {
		switch given := config.Root.At("spec", "agentInstallNamespace"); {
		case config.Namespace != "" && config.Namespace != reference.Get("namespace").Str():
		case config.Partial:
			return unknown
		case given.IsNull():
			namespaces = append(namespaces, defaultInstallNamespace)
		default:
			namespaces = append(namespaces, given.Str())
		}
	}
	if namespaces == nil {
		return unknown
	}
	return namespaces
}
