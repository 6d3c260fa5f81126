package apiserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/plugins"
)

const (
	probeName  = "preadmit-probe" // a RuntimeClass, and the markers' label and namespace
	markerName = "preadmit-marker"
	probePath  = "/apis/node.k8s.io/v1/runtimeclasses"
)

// sentinels tell when the admission plugins have caught up with etcd, which takes them up to a second.
//
// A sentinel is a validating and a mutating policy that speak up on a request for the probe, and on no other.
// Informers see writes in order, so when a sentinel that was written last acts, all before it is in force.
// For each other kind that admission reads there is a sentinel that acts while a marker object of that kind exists.
// These stay for good, which also keeps their informers running: one that has stopped never starts again.
type sentinels struct {
	replayer *replayer
	watched  []resource
	rounds   int
}

// lay writes a scenario's records, and returns once the plugins act on them.
func (s *sentinels) lay(ctx context.Context, scenario *scenario) error {
	store := s.replayer.store
	if err := s.watch(ctx, scenario); err != nil {
		return err
	}
	wanted := maps.Clone(scenario.records)
	wanted["/registry/runtimeclasses/"+probeName] = mustJSON(probe())
	for i := range s.watched {
		maps.Copy(wanted, s.policies(watcherName(i), &s.watched[i]))
	}
	if err := store.lay(ctx, wanted); err != nil {
		return err
	}
	changed := func(prefix string) bool {
		return slices.ContainsFunc(store.changed, func(key string) bool { return strings.HasPrefix(key, prefix) })
	}
	if changed("/registry/validatingadmissionpolic") || changed("/registry/mutatingadmissionpolic") {
		s.rounds++
		name := fmt.Sprint("preadmit-round-", s.rounds)
		if err := s.writeBriefly(ctx, s.policies(name, nil), []string{name}); err != nil {
			return err
		}
	}
	markers, names := records{}, []string{}
	for i, resource := range s.watched {
		if changed(resource.prefix()) {
			markers[resource.key(probeName, markerName)] = marker(resource)
			names = append(names, watcherName(i))
		}
	}
	store.changed = nil
	if len(names) == 0 {
		return nil
	}
	if err := s.writeBriefly(ctx, markers, names); err != nil {
		return err
	}
	// A binding that selects every parameter would find a marker.
	return s.await(ctx, names, false)
}

func watcherName(i int) string { return fmt.Sprint("preadmit-watcher-", i) }

// watch adds the kinds that admission will read: namespaces, RBAC, the policies' parameters, and what plugins read.
func (s *sentinels) watch(ctx context.Context, scenario *scenario) error {
	served := []schema.GroupVersionKind{{Version: "v1", Kind: "Namespace"}}
	for _, kind := range []string{"Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"} {
		served = append(served, schema.GroupVersionKind{Group: rbacv1.GroupName, Version: "v1", Kind: kind})
	}
	if scenario.isFull() {
		served = slices.Concat(served, plugins.Settings, plugins.Observed)
	}
	for _, object := range scenario.objects {
		if kind := text(object, "spec", "paramKind", "kind"); kind != "" && kinds.OfObject(object).IsNative() {
			served = append(served, schema.FromAPIVersionAndKind(text(object, "spec", "paramKind", "apiVersion"), kind))
		}
	}
	for _, kind := range served {
		resource, err := s.replayer.resourceOf(ctx, kind)
		if _, unserved := errors.AsType[unsendable](err); unserved {
			continue // the policy is misconfigured, which may be the point of the case
		}
		if err != nil {
			return err
		}
		if resource.stored && !slices.Contains(s.watched, resource) {
			s.watched = append(s.watched, resource)
		}
	}
	return nil
}

// writeBriefly writes records, waits for the named sentinels to act, and deletes the records.
func (s *sentinels) writeBriefly(ctx context.Context, written records, names []string) error {
	etcd := s.replayer.server.etcd
	for key, value := range written {
		if err := etcd.set(ctx, key, value); err != nil {
			return err
		}
	}
	err := s.await(ctx, names, true)
	for key := range written {
		err = errors.Join(err, etcd.set(ctx, key, nil))
	}
	return err
}

// await sends the probe until all the named sentinels act, or none does. The validating ones warn and the mutating
// ones fail, because the server reports all of those, whatever the policies under test make of the probe.
func (s *sentinels) await(ctx context.Context, names []string, acting bool) error {
	server := s.replayer.server
	settled := func(heard string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return strings.Contains(heard, signal(name)) != acting })
	}
	return server.await(ctx, "the policies to come into force", func(ctx context.Context) (bool, error) {
		reply, err := server.api.asAdmin(ctx, http.MethodDelete, probePath+"/"+probeName+"?dryRun=All", nil)
		if err != nil || !settled(strings.Join(reply.header.Values("Warning"), "\n")) {
			return false, err
		}
		if server.mutatingVersion() == "" {
			return true, nil
		}
		reply, err = server.api.asAdmin(ctx, http.MethodPost, probePath+"?dryRun=All", probe())
		return err == nil && reply.code != http.StatusServiceUnavailable && settled(string(reply.body)), err
	})
}

func signal(name string) string { return name + " acts" }

// policies returns the records of a sentinel. With a resource, it acts only while that resource's marker exists.
func (s *sentinels) policies(name string, watched *resource) records {
	result := records{}
	add := func(version, plugin, operation string, policySpec, bindingSpec map[string]any) {
		policySpec["matchConstraints"] = map[string]any{"resourceRules": []any{map[string]any{
			"apiGroups": []string{"node.k8s.io"}, "apiVersions": []string{"v1"}, "resources": []string{"runtimeclasses"},
			"resourceNames": []string{probeName}, "operations": []string{operation},
		}}}
		bindingSpec["policyName"] = name
		if watched != nil {
			policySpec["paramKind"] = map[string]any{"apiVersion": watched.kind.GroupVersion().String(), "kind": watched.kind.Kind}
			// By selector, since a parameter that is named is also looked for past the informer.
			reference := map[string]any{
				"parameterNotFoundAction": "Allow", "selector": map[string]any{"matchLabels": map[string]any{probeName: "marker"}},
			}
			if watched.namespaced {
				reference["namespace"] = probeName
			}
			bindingSpec["paramRef"] = reference
		}
		policy := newObject(kinds.AdmissionGroup+"/"+version, plugin+"AdmissionPolicy", name)
		binding := newObject(kinds.AdmissionGroup+"/"+version, plugin+"AdmissionPolicyBinding", name)
		policy["spec"], binding["spec"] = policySpec, bindingSpec
		result["/registry/"+strings.ToLower(plugin)+"admissionpolicies/"+name] = mustJSON(policy)
		result["/registry/"+strings.ToLower(plugin)+"admissionpolicybindings/"+name] = mustJSON(binding)
	}
	add("v1", "Validating", "DELETE",
		map[string]any{"validations": []any{map[string]any{"expression": "false", "message": signal(name)}}},
		map[string]any{"validationActions": []string{"Warn"}})
	if version := s.replayer.server.mutatingVersion(); version != "" {
		failing := fmt.Sprintf("[JSONPatch{op: 'remove', path: string(object['%s'])}]", signal(name))
		add(version, "Mutating", "CREATE",
			map[string]any{
				"reinvocationPolicy": "Never",
				"mutations":          []any{map[string]any{"patchType": "JSONPatch", "jsonPatch": map[string]any{"expression": failing}}},
			},
			map[string]any{})
	}
	return result
}

func probe() map[string]any {
	object := newObject("node.k8s.io/v1", "RuntimeClass", probeName)
	object["handler"] = "none"
	return object
}

func marker(r resource) []byte {
	metadata := map[string]any{"name": markerName, "labels": map[string]any{probeName: "marker"}}
	if r.namespaced {
		metadata["namespace"] = probeName
	}
	return mustJSON(map[string]any{"apiVersion": r.kind.GroupVersion().String(), "kind": r.kind.Kind, "metadata": metadata})
}

// mustJSON encodes what this file has built from strings, maps and slices.
func mustJSON(object map[string]any) []byte {
	data, err := json.Marshal(object)
	if err != nil {
		panic(err)
	}
	return data
}
