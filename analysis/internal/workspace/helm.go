package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

var helm = program{name: "helm", home: "https://helm.sh", keep: withoutPassingHooks, flagsSince: map[string]string{
	"--include-crds": "3.6", "--kube-version": "3.6", "--skip-schema-validation": "3.16",
}}

// Helm renders what `helm install` leaves in a cluster of the chart in dir. The values are YAML, and may be empty.
// The program reads what is saved, not what is typed.
func (v *View) Helm(ctx context.Context, dir, values, namespace string, version int) (*source.File, error) {
	if err := v.dependOn(dir); err != nil {
		return nil, err
	}
	if !v.workspace.Exists(filepath.Join(dir, chartFile)) {
		return nil, errors.New("the folder is not a chart: it has no Chart.yaml")
	}
	args := []string{
		"template", "release", dir, "--include-crds", "--values=-",
		"--namespace=" + cmp.Or(namespace, "default"), fmt.Sprintf("--kube-version=1.%d.0", version),
	}
	for _, api := range admissionAPIs(version) {
		args = append(args, "--api-versions="+api)
	}
	mayHaveSchema := func(path string) bool {
		return filepath.Base(path) == "values.schema.json" || filepath.Ext(path) == ".tgz"
	}
	if v.workspace.options.isOffline() && slices.ContainsFunc(v.workspace.FilesAt(dir), mayHaveSchema) {
		args = append(args, "--skip-schema-validation") // a values schema may refer to a URL
	}
	return v.workspace.render(ctx, dir, values, helm, args...)
}

// withoutPassingHooks drops from Helm's output each hook that an install does not run, or deletes once it has run.
func withoutPassingHooks(output string) string {
	const separator = "\n---\n"
	return strings.Join(slices.DeleteFunc(strings.Split(output, separator), func(text string) bool {
		return strings.Contains(text, "helm.sh/hook") && slices.ContainsFunc(source.NewFile(renderedName, text).Documents(), isPassingHook)
	}), separator)
}

func isPassingHook(doc *source.Document) bool {
	annotations := doc.Root.At("metadata", "annotations")
	lists := func(annotation string, words ...string) bool {
		return slices.ContainsFunc(strings.Split(annotations.Get(annotation).Str(), ","), func(word string) bool {
			return slices.Contains(words, strings.ToLower(strings.TrimSpace(word)))
		})
	}
	isDeleted := lists("helm.sh/hook-delete-policy", "hook-succeeded") && !doc.GroupKind().IsCRD() // Helm deletes no CRD
	return annotations.Get("helm.sh/hook") != nil && (isDeleted || !lists("helm.sh/hook", "pre-install", "post-install"))
}

// admissionAPIs is what a chart finds when it asks .Capabilities whether the cluster has policies.
func admissionAPIs(version int) []string {
	apisOf := func(policy kinds.Kind, version string) []string {
		prefix := policy.Group + "/" + version + "/"
		return []string{prefix + policy.Kind, prefix + policy.Binding().Kind}
	}
	mutating := "v1"
	switch {
	case version < 34:
		mutating = "v1alpha1"
	case version < 36:
		mutating = "v1beta1"
	}
	apis := apisOf(kinds.ValidatingPolicy, "v1")
	if version >= 32 {
		apis = append(apis, apisOf(kinds.MutatingPolicy, mutating)...)
	}
	return apis
}
