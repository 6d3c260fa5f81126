package workspace

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// ConfigName is the file of settings that the editor and the command line share.
const ConfigName = ".preadmit.yaml"

// Settings is the format of .preadmit.yaml. The JSON Schema is generated from it.
type Settings struct {
	KubernetesVersion string            `json:"kubernetesVersion,omitempty" jsonschema:"The version of the cluster that must accept the documents, such as \"1.34\", or a range such as \"1.31-1.37\". The default is the newest that is built in."`
	Schemas           []string          `json:"schemas,omitempty" jsonschema:"Files or folders with CRDs or OpenAPI v3 documents from outside the workspace."`
	Exclude           []string          `json:"exclude,omitempty" jsonschema:"Globs of files that are neither checked nor searched for names."`
	Rules             map[string]string `json:"rules,omitempty" jsonschema:"The level of each diagnostic code: error, warning, info, hint or off."`
	Overrides         []Override        `json:"overrides,omitempty" jsonschema:"Levels for some paths only. A later entry wins."`
	Assume            Assume            `json:"assume,omitzero" jsonschema:"The sizes of what no schema bounds, for a policy's cost."`
	Manifests         []Manifests       `json:"manifests,omitempty" jsonschema:"Ordinary objects for lint and the editor to admit."`
}

// Override sets levels for some paths.
type Override struct {
	Paths []string          `json:"paths" jsonschema:"Globs, relative to this file."`
	Rules map[string]string `json:"rules" jsonschema:"The level of each diagnostic code: error, warning, info, hint or off."`
}

// Assume holds the sizes at which a policy's cost is estimated.
type Assume struct {
	Containers int `json:"containers,omitempty" jsonschema:"Containers in a Pod. The default is 8."`
	Items      int `json:"items,omitempty" jsonschema:"Items in any other list or map. The default is 32."`
	Characters int `json:"characters,omitempty" jsonschema:"Characters in a string. The default is 64."`
}

// Off is the level of a code that is not reported.
const Off = "off"

// Levels lists what a code can be set to.
var Levels = []string{string(diag.Error), string(diag.Warning), string(diag.Info), string(diag.Hint), Off}

// Config is the settings in force somewhere, with defaults filled in and
// Schemas made absolute. A setting that is wrong is left out, and is in Problems.
type Config struct {
	Settings
	// Targets are the versions in KubernetesVersion.
	Targets  release.Set
	Problems []diag.Diagnostic
	// Path is "" if there is no file.
	Path string
	file *source.File
}

// sameConfig compares more than the text, since the paths in it come and go.
func sameConfig(a, b *Config) bool {
	return a == b || a.Path == b.Path && sameFile(a.file, b.file) &&
		slices.EqualFunc(a.Problems, b.Problems, func(a, b diag.Diagnostic) bool { return a.Message == b.Message })
}

// Config gives the nearest settings at or above a file, within its repository.
func (w *Workspace) Config(path string) *Config { return w.configAt(filepath.Dir(path)) }

func (w *Workspace) configAt(dir string) *Config {
	return w.configs.get(dir, func() *Config {
		path := filepath.Join(dir, ConfigName)
		if !w.endsSearch(dir) {
			return w.configAt(filepath.Dir(dir))
		}
		config := &Config{Targets: release.Default, Settings: Settings{Assume: Assume{Containers: 8, Items: 32, Characters: 64}}}
		file, err := w.Read(path)
		if errors.Is(err, fs.ErrNotExist) {
			return config
		}
		if config.Path, config.file = path, file; err != nil {
			config.problem(source.Location{File: source.NewFile(path, "")}, "%v", err)
			return config
		}
		for _, doc := range file.Documents() {
			config.read(w, doc)
		}
		return config
	})
}

func (c *Config) problem(at source.Location, format string, args ...any) {
	c.Problems = append(c.Problems, diag.New(diag.InvalidSettings, at, format, args...))
}

func (c *Config) read(w *Workspace, doc *source.Document) {
	if doc.Err != nil {
		c.problem(doc.Err.Location, "%s", doc.Err.Message)
		return
	}
	for _, twins := range doc.Duplicates {
		c.problem(twins.Second.Location(), "the key `%s` is here twice, and only this one counts", twins.Second.Text)
	}
	root := c.fields(doc.Root, "kubernetesVersion", "schemas", "exclude", "rules", "overrides", "assume", "manifests")
	// The text, not the value: unquoted, 1.30 would be the number 1.3.
	if node := root.Get("kubernetesVersion"); !node.IsNull() {
		if targets, err := release.Parse(node.Text); err != nil {
			c.problem(node.Head(), "%v", err)
		} else {
			c.Targets, c.KubernetesVersion = targets, node.Text
		}
	}
	for _, item := range c.items(root.Get("schemas")) {
		if path, exists := c.path(w, item); exists {
			c.Schemas = append(c.Schemas, path)
		}
	}
	c.Exclude, c.Rules = c.globs(root.Get("exclude")), c.levels(root.Get("rules"))
	for _, item := range c.items(root.Get("overrides")) {
		if c.fields(item, "paths", "rules").Get("paths").IsNull() {
			c.problem(item.Head(), "an override needs `paths`")
		}
		c.Overrides = append(c.Overrides, Override{c.globs(item.Get("paths")), c.levels(item.Get("rules"))})
	}
	for _, item := range c.items(root.Get("manifests")) {
		c.readManifests(w, item)
	}
	sizes := map[string]*int{"containers": &c.Assume.Containers, "items": &c.Assume.Items, "characters": &c.Assume.Characters}
	for _, field := range c.fields(root.Get("assume"), "containers", "items", "characters").Fields() {
		if size, ok := field.Value().(int64); !ok || size < 1 || size > 1<<30 {
			c.problem(field.Head(), "`%s` must be a whole number from 1 up", field.Name)
		} else if target := sizes[field.Name]; target != nil {
			*target = int(size)
		}
	}
}

func (c *Config) fields(node *source.Node, known ...string) *source.Node {
	if !node.IsNull() && node.Kind != source.Mapping {
		c.problem(node.Head(), "this must be a map")
	}
	for _, field := range node.Fields() {
		if slices.Contains(known, field.Name) {
			continue
		}
		hint := diag.DidYouMean(field.Name, known)
		if hint == "" {
			hint = "; the choices are " + strings.Join(known, ", ")
		}
		c.problem(field.Key.Location(), "`%s` is not known here%s", field.Name, hint)
	}
	return node
}

func (c *Config) items(node *source.Node) []*source.Node {
	if !node.IsNull() && node.Kind != source.Sequence {
		c.problem(node.Head(), "`%s` must be a list, as in `%s: [...]`", node.Name, node.Name)
	}
	return node.Items()
}

// path makes a setting absolute, and reports whether something is there that may be read.
func (c *Config) path(w *Workspace, item *source.Node) (path string, exists bool) {
	path = resolve(filepath.Dir(c.Path), item.Str())
	if w.confined(c.Path, path) != nil {
		c.Problems = append(c.Problems, diag.New(diag.NotChecked, item.Head(), "`%s` is %s", item.Str(), outsideAdvice))
		return path, false
	}
	if exists = item.Str() != "" && w.Exists(path); !exists {
		c.problem(item.Head(), "there is no file or folder `%s`; paths are relative to this file", item.Str())
	}
	return path, exists
}

func globOf(item *source.Node) string {
	if text := item.Str(); text != "." && text != "./" {
		return strings.Trim(strings.TrimPrefix(text, "./"), "/")
	}
	return "**"
}

func (c *Config) globs(node *source.Node) []string {
	var globs []string
	for _, item := range c.items(node) {
		if glob := globOf(item); glob != "" && doublestar.ValidatePattern(glob) {
			globs = append(globs, glob)
		} else {
			c.problem(item.Head(), "this is not a well-formed glob")
		}
	}
	return globs
}

func (c *Config) levels(node *source.Node) map[string]string {
	levels := map[string]string{}
	for _, field := range c.fields(node, diag.CodeNames()...).Fields() {
		// The text again: unquoted, off would be false.
		if slices.Contains(Levels, field.Text) {
			levels[field.Name] = field.Text
		} else {
			c.problem(field.Head(), "the level must be one of %s", strings.Join(Levels, ", "))
		}
	}
	return levels
}

func (c *Config) matches(globs []string, path string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return matchesUnder(glob, filepath.Dir(c.Path), path) })
}

// Level gives what a code is set to for a file, or "" if it is not set.
func (c *Config) Level(code diag.Code, path string) string {
	for _, override := range slices.Backward(c.Overrides) {
		if level := override.Rules[string(code)]; level != "" && c.matches(override.Paths, path) {
			return level
		}
	}
	return c.Rules[string(code)]
}

// Excluded reports whether the settings leave a file out.
func (w *Workspace) Excluded(path string) bool {
	config := w.Config(path)
	return config.matches(config.Exclude, path)
}
