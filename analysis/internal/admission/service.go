package admission

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubernetes/pkg/api/service"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/utils/net"
	"k8s.io/utils/ptr"
)

// What a cluster with IPv4 alone hands out here. A real one draws at random.
const (
	allocatedClusterIP = "10.96.0.100"
	firstNodePort      = 30000
)

// allocate gives a Service its addresses and ports, as the registry does between mutation and validation.
// That code needs etcd, and cannot be called. old is nil on create.
func allocate(object, old runtime.Object) {
	current, ok := object.(*core.Service)
	if !ok || current.Spec.Type == core.ServiceTypeExternalName {
		return
	}
	before := &core.Service{}
	if old != nil {
		before = old.(*core.Service)
	}
	allocateAddresses(&current.Spec, &before.Spec)
	allocateNodePorts(current, before)
}

func allocateAddresses(spec, old *core.ServiceSpec) {
	if len(spec.ClusterIPs) > 0 {
		spec.ClusterIP = cmp.Or(spec.ClusterIP, spec.ClusterIPs[0])
	}
	spec.ClusterIP = cmp.Or(spec.ClusterIP, old.ClusterIP, allocatedClusterIP)
	if len(spec.ClusterIPs) == 0 {
		spec.ClusterIPs = []string{spec.ClusterIP}
		if spec.ClusterIP == old.ClusterIP {
			spec.ClusterIPs = old.ClusterIPs
		}
	}
	// With neither an address nor a selector, a Service is not tied to the cluster's families.
	unbound := spec.ClusterIP == core.ClusterIPNone && len(spec.Selector) == 0
	policy := core.IPFamilyPolicySingleStack
	if unbound {
		policy = core.IPFamilyPolicyRequireDualStack
	}
	spec.IPFamilyPolicy = cmp.Or(spec.IPFamilyPolicy, old.IPFamilyPolicy, &policy)
	for _, address := range spec.ClusterIPs[min(len(spec.IPFamilies), len(spec.ClusterIPs)):] {
		family := core.IPv4Protocol
		if net.IsIPv6String(address) {
			family = core.IPv6Protocol
		}
		spec.IPFamilies = append(spec.IPFamilies, family)
	}
	for _, family := range []core.IPFamily{core.IPv4Protocol, core.IPv6Protocol} {
		if unbound && *spec.IPFamilyPolicy != core.IPFamilyPolicySingleStack && !slices.Contains(spec.IPFamilies, family) {
			spec.IPFamilies = append(spec.IPFamilies, family)
		}
	}
}

func allocateNodePorts(current, old *core.Service) {
	spec := &current.Spec
	taken := func(number int32) bool {
		return number == spec.HealthCheckNodePort ||
			slices.ContainsFunc(spec.Ports, func(p core.ServicePort) bool { return p.NodePort == number })
	}
	pick := func(previous int32) int32 {
		number := cmp.Or(previous, firstNodePort)
		for taken(number) {
			number++
		}
		return number
	}
	wanted := spec.Type == core.ServiceTypeNodePort ||
		spec.Type == core.ServiceTypeLoadBalancer && ptr.Deref(spec.AllocateLoadBalancerNodePorts, true)
	for i, port := range spec.Ports {
		if !wanted || port.NodePort != 0 {
			continue
		}
		// One port number has one node port, whatever its protocols.
		if twin := slices.IndexFunc(spec.Ports,
			func(p core.ServicePort) bool { return p.Port == port.Port && p.NodePort != 0 }); twin >= 0 {
			spec.Ports[i].NodePort = spec.Ports[twin].NodePort
		} else if same := slices.IndexFunc(old.Spec.Ports, func(p core.ServicePort) bool { return p.Name == port.Name }); same >= 0 {
			spec.Ports[i].NodePort = pick(old.Spec.Ports[same].NodePort)
		} else {
			spec.Ports[i].NodePort = pick(0)
		}
	}
	if service.NeedsHealthCheck(current) && spec.HealthCheckNodePort == 0 {
		spec.HealthCheckNodePort = pick(old.Spec.HealthCheckNodePort)
	}
}
