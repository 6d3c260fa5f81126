package fleet

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/eval"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// IsConfig reports whether a path is that of a bundle's settings.
func IsConfig(path string) bool {
	name := filepath.Base(path)
	return name == "fleet.yaml" || name == "fleet.yml"
}

// config is a fleet.yaml, as it holds for one target. A bundle need not have one.
type config struct {
	root, target *source.Node
}

func readConfig(file *source.File, target string) (config, error) {
	var c config
	if file != nil && len(file.Documents()) > 0 {
		doc := file.Documents()[0]
		if doc.Err != nil {
			return c, doc.Err
		}
		c.root = doc.Root
	}
	if misshapen := checkShape(c.root); len(misshapen) > 0 {
		return c, &source.Error{Location: misshapen[0].Location, Message: misshapen[0].Message}
	}
	if target == "" {
		return c, nil
	}
	var names []string
	for i, candidate := range targetsIn(c.root) {
		if names = append(names, targetName(i, candidate)); names[i] == target {
			c.target = candidate
			return c, nil
		}
	}
	return c, eval.At(c.root,
		fmt.Errorf("no entry of targetCustomizations is named %q (there are: %s)", target, cmp.Or(strings.Join(names, ", "), "none")))
}

// at reads keys as Fleet's decoder does.
var at = (*source.Node).AtAnyCase

// targetsIn has `targets` too, the older name of targetCustomizations.
func targetsIn(root *source.Node) []*source.Node {
	return slices.Concat(at(root, "targets").Items(), at(root, "targetCustomizations").Items())
}

// optionsIn returns the bundle's settings, and then those of each target.
func optionsIn(root *source.Node) []*source.Node {
	return append([]*source.Node{root}, targetsIn(root)...)
}

func targetName(index int, target *source.Node) string {
	return cmp.Or(at(target, "name").Str(), fmt.Sprintf("target%03d", index))
}

// get returns a setting: the target's, unless that is null or an empty string, and else the bundle's.
func (c config) get(path ...string) *source.Node {
	if own := at(c.target, path...); own.Str() != "" || own != nil && own.Kind == source.Mapping {
		return own
	}
	return at(c.root, path...)
}

// targetNotes tell of the targets that are not checked, and of one that gets nothing.
func (c config) targetNotes() []string {
	if at(c.target, "doNotDeploy").Value() == true {
		return []string{"this target has doNotDeploy, so Fleet sends none of these objects to its clusters"}
	}
	decisive := []string{"diff", "correctDrift", "namespace", "defaultNamespace", "serviceAccount", "helm", "kustomize", "yaml"}
	var names []string
	for i, target := range targetsIn(c.root) {
		if c.target == nil && slices.ContainsFunc(decisive, func(name string) bool { return !at(target, name).IsNull() }) {
			names = append(names, targetName(i, target))
		}
	}
	if names == nil {
		return nil
	}
	return []string{"the settings of these targets count only with --target: " + strings.Join(names, ", ")}
}

// release takes the folder's name where Fleet would make one of the GitRepo's name and the path.
func (c config) release(dir string, options Options) helmRelease {
	return helmRelease{
		name:      cmp.Or(c.get("helm", "releaseName").Str(), at(c.root, "name").Str(), filepath.Base(dir)),
		namespace: cmp.Or(c.get("namespace").Str(), c.get("defaultNamespace").Str(), options.Namespace, "default"),
		keepsCRDs: at(c.root, "deleteCRDResources").Value() != true,
	}
}

func (c config) entries() (entries, error) {
	for _, entry := range slices.Concat(entriesOf(c.root), entriesOf(c.target)) {
		if problem := checkAPIVersion(entry); problem != "" {
			return entries{}, eval.At(at(entry, "apiVersion"), fmt.Errorf("%s", problem))
		}
	}
	return entries{bundle: readEntries(c.root), target: readEntries(c.target)}, nil
}

func entriesOf(options *source.Node) []*source.Node {
	return at(options, "diff", "comparePatches").Items()
}

func readEntries(options *source.Node) (all rules) {
	for _, entry := range entriesOf(options) {
		all = append(all, readEntry(entry))
	}
	return all
}

func readEntry(entry *source.Node) ComparePatch {
	p := ComparePatch{
		APIVersion: at(entry, "apiVersion").Str(), Kind: at(entry, "kind").Str(),
		Namespace: at(entry, "namespace").Str(), Name: at(entry, "name").Str(),
		JSONPointers: at(entry, "jsonPointers").Strings(),
	}
	for _, operation := range at(entry, "operations").Items() {
		p.Operations = append(p.Operations, Operation{at(operation, "op").Str(), at(operation, "path").Str(), at(operation, "value").Str()})
	}
	return p
}

func checkAPIVersion(entry *source.Node) string {
	if apiVersion := at(entry, "apiVersion").Str(); strings.Count(apiVersion, "/") > 1 {
		return fmt.Sprintf("apiVersion %q has more than one slash, which makes Fleet fail the diff of the whole bundle", apiVersion)
	}
	return ""
}

// checkShape finds the values, among those that decide drift, for which Fleet refuses the file.
func checkShape(root *source.Node) (found []diag.Diagnostic) {
	expect := func(kind source.Kind, node *source.Node) {
		if !node.IsNull() && node.Kind != kind {
			noun := map[source.Kind]string{source.Scalar: "a string", source.Mapping: "a map", source.Sequence: "a list"}[kind]
			found = append(found, diag.New(diag.FleetPatch, node.Head(), "%s must be %s, or Fleet cannot read the file",
				cmp.Or(node.Path(), "fleet.yaml"), noun))
		}
	}
	strs := func(parent *source.Node, fields ...string) {
		expect(source.Mapping, parent)
		for _, field := range fields {
			expect(source.Scalar, at(parent, field))
		}
	}
	expect(source.Sequence, at(root, "targetCustomizations"))
	for _, options := range optionsIn(root) {
		strs(options, "defaultNamespace", "namespace", "serviceAccount")
		strs(at(options, "correctDrift"), "enabled")
		expect(source.Mapping, at(options, "namespaceLabels"))
		expect(source.Mapping, at(options, "namespaceAnnotations"))
		expect(source.Mapping, at(options, "diff"))
		expect(source.Sequence, at(options, "diff", "comparePatches"))
		for _, entry := range entriesOf(options) {
			strs(entry, "apiVersion", "kind", "namespace", "name")
			expect(source.Sequence, at(entry, "jsonPointers"))
			expect(source.Sequence, at(entry, "operations"))
			for _, pointer := range at(entry, "jsonPointers").Items() {
				expect(source.Scalar, pointer)
			}
			for _, operation := range at(entry, "operations").Items() {
				strs(operation, "op", "path", "value")
			}
		}
	}
	return found
}
