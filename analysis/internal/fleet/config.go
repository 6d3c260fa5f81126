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
	for _, candidate := range c.root.Get("targetCustomizations").Items() {
		if names = append(names, candidate.Get("name").Str()); candidate.Get("name").Str() == target {
			c.target = candidate
			return c, nil
		}
	}
	return c, eval.At(c.root,
		fmt.Errorf("no entry of targetCustomizations is named %q (there are: %s)", target, cmp.Or(strings.Join(names, ", "), "none")))
}

// get returns a setting, the target's before the bundle's.
func (c config) get(path ...any) *source.Node {
	return cmp.Or(c.target.At(path...), c.root.At(path...))
}

func (c config) rules() (all rules, err error) {
	for _, entry := range slices.Concat(entriesOf(c.root), entriesOf(c.target)) {
		if problem := checkAPIVersion(entry); problem != "" {
			return nil, eval.At(entry.Get("apiVersion"), fmt.Errorf("%s", problem))
		}
		all = append(all, readEntry(entry))
	}
	return all, nil
}

func entriesOf(options *source.Node) []*source.Node {
	return options.At("diff", "comparePatches").Items()
}

func readEntry(entry *source.Node) ComparePatch {
	p := ComparePatch{
		APIVersion: entry.Get("apiVersion").Str(), Kind: entry.Get("kind").Str(),
		Namespace: entry.Get("namespace").Str(), Name: entry.Get("name").Str(),
		JSONPointers: entry.Get("jsonPointers").Strings(),
	}
	for _, operation := range entry.Get("operations").Items() {
		p.Operations = append(p.Operations, Operation{operation.Get("op").Str(), operation.Get("path").Str(), operation.Get("value").Str()})
	}
	return p
}

func checkAPIVersion(entry *source.Node) string {
	if apiVersion := entry.Get("apiVersion").Str(); strings.Count(apiVersion, "/") > 1 {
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
			expect(source.Scalar, parent.Get(field))
		}
	}
	expect(source.Sequence, root.Get("targetCustomizations"))
	for _, options := range append([]*source.Node{root}, root.Get("targetCustomizations").Items()...) {
		strs(options, "defaultNamespace", "namespace", "serviceAccount")
		strs(options.Get("correctDrift"), "enabled")
		expect(source.Mapping, options.Get("diff"))
		expect(source.Sequence, options.At("diff", "comparePatches"))
		for _, entry := range entriesOf(options) {
			strs(entry, "apiVersion", "kind", "namespace", "name")
			expect(source.Sequence, entry.Get("jsonPointers"))
			expect(source.Sequence, entry.Get("operations"))
			for _, pointer := range entry.Get("jsonPointers").Items() {
				expect(source.Scalar, pointer)
			}
			for _, operation := range entry.Get("operations").Items() {
				strs(operation, "op", "path", "value")
			}
		}
	}
	return found
}
