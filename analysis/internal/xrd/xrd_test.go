package xrd

import (
	"slices"
	"testing"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

func TestAddedFieldsKeepTheirOrder(t *testing.T) {
	const text = "apiVersion: apiextensions.crossplane.io/v1\nkind: CompositeResourceDefinition\nspec: {versions: [{name: v1}]}\n"
	want := []string{"environmentConfigRefs", "publishConnectionDetailsTo"}
	for range 100 {
		version := CRDs(source.NewFile("xrd.yaml", text).Documents()[0])[0].Root.At("spec", "versions", 0)
		names := namesOf(version.At("schema", "openAPIV3Schema", "properties", "spec", "properties"))
		if got := names[max(len(names)-len(want), 0):]; !slices.Equal(got, want) {
			t.Fatalf("the last fields are %v, want %v", got, want)
		}
	}
}
