package apiserver

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
)

// records are values by etcd key.
type records map[string][]byte

// record is an object as etcd will hold it.
type record struct {
	key   string
	value []byte
}

func digest(object map[string]any) string {
	// fmt sorts the keys of maps, and unlike JSON can write every value.
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", object)))
}

// prepare returns the stored form of an object. No policy may be in force, since the server is asked for it.
func (s *replayer) prepare(ctx context.Context, object map[string]any, namespace string) (record, error) {
	id := namespace + "/" + digest(object)
	if known, ok := s.prepared[id]; ok {
		return known, nil
	}
	given := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(object)}
	if err := s.sanitize(given); err != nil {
		return record{}, err
	}
	resource, err := s.resourceOf(ctx, given.GroupVersionKind())
	if err != nil {
		return record{}, err
	}
	given.SetResourceVersion("")
	if resource.namespaced {
		given.SetNamespace(cmp.Or(given.GetNamespace(), namespace, metav1.NamespaceDefault))
	} else {
		given.SetNamespace("")
	}
	if given.GetName() == "" {
		return record{}, unsendablef("%s with no name cannot be stored", diag.Indefinite(given.GetKind()))
	}
	stored, err := s.asCreated(ctx, resource, given)
	if err != nil {
		return record{}, err
	}
	if resource.groupKind().IsCRD() {
		establish(stored)
	}
	if resource.custom {
		// The version in etcd decides which schema prunes and defaults the object when it is read.
		stored["apiVersion"] = resource.kind.Group + "/" + s.storedAs[resource.kind]
	}
	value, err := json.Marshal(stored)
	if err != nil {
		return record{}, err
	}
	s.prepared[id] = record{resource.key(given.GetNamespace(), given.GetName()), value}
	return s.prepared[id], nil
}

// sanitize fits an object to this server, and keeps it from making the server call an address that a test file gives.
func (s *replayer) sanitize(object *unstructured.Unstructured) error {
	switch kind := kinds.OfObject(object.Object); {
	case kind.IsCRD():
		// A case that needs the conversion webhook is invalid, and does not get here.
		unstructured.RemoveNestedField(object.Object, "spec", "conversion")
	case kind.IsNative() && !kind.Mutates():
		object.SetAPIVersion(kinds.AdmissionGroup + "/v1")
	case kind.IsNative():
		if s.server.mutatingVersion() == "" {
			return unsendablef("Kubernetes %s has no mutating policies", s.server.version)
		}
		object.SetAPIVersion(kinds.AdmissionGroup + "/" + s.server.mutatingVersion())
	}
	return refuseCallouts(object.Object)
}

func refuseCallouts(object map[string]any) error {
	if kube.KindOf(object).Group == "apiregistration.k8s.io" && text(object, "spec", "service", "name") != "" {
		return unsendable("an APIService would make the server call the service that it names")
	}
	return nil
}

// asCreated has the server default and prepare an object in a dry run, and puts back the status and metadata that it gave.
func (s *replayer) asCreated(ctx context.Context, resource resource, given *unstructured.Unstructured) (map[string]any, error) {
	reply, err := s.server.api.asAdmin(ctx, http.MethodPost, resource.path(given.GetNamespace(), "")+"?dryRun=All", given.Object)
	if err == nil && reply.code == http.StatusConflict { // one of the server's own, such as the Namespace default
		patch := objectdiff.Without(given.Object, fieldpath.Pointer{"metadata", "uid"})
		reply, err = s.server.api.asAdmin(ctx, http.MethodPatch, resource.path(given.GetNamespace(), given.GetName())+"?dryRun=All", patch)
	}
	if err != nil {
		return nil, err
	}
	created := given.DeepCopy()
	switch {
	case reply.ok():
		if created.Object, err = reply.object(); err != nil {
			return nil, err
		}
		created.SetManagedFields(nil)
		created.SetResourceVersion("")
	case resource.groupKind().IsCRD(), resource.groupKind().IsNative(), reply.code == http.StatusBadRequest:
		return nil, unsendablef("the server refuses %s %s: %s", given.GetKind(), given.GetName(), reply.status().Message)
	default:
		// A stored object need not be valid. The server still prunes and defaults it on reading.
		created.SetUID(uuid.NewUUID())
		created.SetCreationTimestamp(metav1.Now())
		if resource.custom {
			created.SetGeneration(1)
		}
	}
	metadata, _ := created.Object["metadata"].(map[string]any)
	givenMetadata, _ := given.Object["metadata"].(map[string]any)
	for _, field := range []string{
		"uid", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "managedFields",
	} {
		if value := givenMetadata[field]; value != nil {
			metadata[field] = value
		}
	}
	if status := given.Object["status"]; status != nil && !resource.groupKind().IsCRD() {
		created.Object["status"] = status
	}
	return created.Object, nil
}

// establish makes a CRD look long settled: the server stalls each create of a resource whose CRD is new.
func establish(crd map[string]any) {
	since := time.Now().Add(-time.Hour).UTC().Format(time.RFC3339)
	names, _ := fieldpath.Pointer{"spec", "names"}.Lookup(crd)
	status, _ := crd["status"].(map[string]any)
	maps.Copy(status, map[string]any{"acceptedNames": names, "conditions": []any{
		map[string]any{
			"type": "NamesAccepted", "status": "True", "lastTransitionTime": since,
			"reason": "NoConflicts", "message": "no conflicts found",
		},
		map[string]any{
			"type": "Established", "status": "True", "lastTransitionTime": since, "reason": "InitialNamesAccepted",
			"message": "the initial names have been accepted",
		},
	}})
}
