package kube

import (
	"context"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
)

// ValidateDefinitionUpdate returns why the server would refuse to replace an established CRD by another. Each must be valid by itself.
// Objects are taken to be stored in the old one's storage version, and in those that its status lists.
func ValidateDefinitionUpdate(ctx context.Context, oldValue, newValue map[string]any) field.ErrorList {
	old, next := withoutSchemas(oldValue), withoutSchemas(newValue)
	if storage, err := apiextensions.GetCRDStorageVersion(old); err == nil && !apiextensions.IsStoredVersion(old, storage) {
		old.Status.StoredVersions = append(old.Status.StoredVersions, storage)
	}
	old.Status.AcceptedNames = old.Spec.Names
	apiextensions.SetCRDCondition(old,
		apiextensions.CustomResourceDefinitionCondition{Type: apiextensions.Established, Status: apiextensions.ConditionTrue})
	old.ResourceVersion, next.ResourceVersion = "1", "1"
	next.UID, next.CreationTimestamp, next.Generation = old.UID, old.CreationTimestamp, old.Generation
	strategy := UpdateStrategy(schema.GroupKind(kinds.CRD), "")
	strategy.PrepareForUpdate(ctx, next, old)
	return strategy.ValidateUpdate(ctx, next, old)
}

// withoutSchemas spares compiling the rules again. An update asks no more of a schema than a creation does.
func withoutSchemas(value map[string]any) *apiextensions.CustomResourceDefinition {
	decoded, _ := Decode(value)
	crd := decoded.(*apiextensions.CustomResourceDefinition)
	crd.Spec.Validation = &apiextensions.CustomResourceValidation{OpenAPIV3Schema: &apiextensions.JSONSchemaProps{Type: "object"}}
	crd.Spec.SelectableFields = nil
	for i := range crd.Spec.Versions {
		crd.Spec.Versions[i].Schema, crd.Spec.Versions[i].SelectableFields = nil, nil
	}
	return crd
}
