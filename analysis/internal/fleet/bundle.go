package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/eval"
	"github.com/preadmit/preadmit/analysis/internal/objectfile"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// IgnoreFile lists the files in a bundle's folder that are no part of it.
const IgnoreFile = ".fleetignore"

// Options are what a bundle's drift depends on and the bundle does not say.
type Options struct {
	Target         string         // the entry of targetCustomizations that holds
	Namespace      string         // for objects that get none from fleet.yaml
	AgentNamespace string         // where Fleet's agent runs
	Rendered       []*source.File // the manifests of a Helm or Kustomize bundle; nil for raw manifests
	Cluster        []admission.Object
	Reader         objectfile.Reader
	// Unreadable has the cause for each file that is given with no text. That matters only if Fleet uses the file.
	Unreadable map[string]error
}

// Bundle is what Fleet wants in a cluster, and how it compares.
type Bundle struct {
	desired       []manifest
	rules         rules
	user          admission.User
	correctsDrift bool

	// Notes tell what was left out.
	Notes []string
}

// Read makes a bundle of the YAML and JSON files under a folder, and its IgnoreFile.
func Read(folder string, files []*source.File, options Options) (*Bundle, error) {
	byName := map[string]*source.File{}
	for _, file := range files {
		name, err := filepath.Rel(folder, file.Path)
		if err != nil {
			return nil, err
		}
		byName[filepath.ToSlash(name)] = file
	}
	configFile := cmp.Or(byName["fleet.yaml"], byName["fleet.yml"])
	if configFile != nil && options.Unreadable[configFile.Path] != nil {
		return nil, options.Unreadable[configFile.Path]
	}
	c, err := readConfig(configFile, options.Target)
	if err != nil {
		return nil, err
	}
	b := &Bundle{user: c.user(options), correctsDrift: c.get("correctDrift", "enabled").Value() == true}
	if b.rules, err = c.rules(); err != nil {
		return nil, err
	}
	for _, target := range c.root.Get("targetCustomizations").Items() {
		if options.Target == "" && len(entriesOf(target)) > 0 {
			b.Notes = append(b.Notes, fmt.Sprintf("the comparePatches of the target %q count only with --target", target.Get("name").Str()))
		}
	}
	deployed := options.Rendered
	if deployed == nil {
		if err := c.needsNoRendering(byName); err != nil {
			return nil, err
		}
		deployed = rawManifests(byName)
	}
	for _, file := range deployed {
		if err := options.Unreadable[file.Path]; err != nil {
			return nil, err
		}
	}
	found := options.Reader.Found(deployed...)
	b.Notes = append(b.Notes, found.Notes...)
	objects, err := found.Objects()
	if err != nil {
		return nil, err
	}
	if err := b.place(objects, c, options); err != nil {
		return nil, err
	}
	if len(b.desired) == 0 {
		return nil, fmt.Errorf("%s: the bundle has no Kubernetes object", folder)
	}
	return b, nil
}

// user returns the account that Fleet writes as: the bundle's, else fleet-default if that exists, else the agent's own.
func (c config) user(options Options) admission.User {
	namespace, account := cmp.Or(options.AgentNamespace, "cattle-fleet-system"), "fleet-agent"
	fallback := key{kubeschema.GroupKind{Kind: "ServiceAccount"}, namespace, "fleet-default"}
	if slices.ContainsFunc(options.Cluster, func(object admission.Object) bool { return newManifest(object).key() == fallback }) {
		account = fallback.name
	}
	return eval.ServiceAccount(namespace, cmp.Or(c.get("serviceAccount").Str(), account))
}

func (c config) needsNoRendering(files map[string]*source.File) error {
	needs := func(tool, command string) string {
		return fmt.Sprintf("this is a %s bundle: give its manifests with --rendered, as in `%s | preadmit drift --rendered - BUNDLE`",
			tool, command)
	}
	helm, kustomize := needs("Helm", "helm template"), needs("Kustomize", "kustomize build")
	switch {
	case c.get("helm", "chart").Str() != "", c.get("helm", "repo").Str() != "":
		return eval.At(c.get("helm"), errors.New(helm))
	case c.get("kustomize", "dir").Str() != "":
		return eval.At(c.get("kustomize"), errors.New(kustomize))
	case files["Chart.yaml"] != nil:
		return &source.Error{Location: source.Location{File: files["Chart.yaml"]}, Message: helm}
	case files["kustomization.yaml"] != nil:
		return &source.Error{Location: source.Location{File: files["kustomization.yaml"]}, Message: kustomize}
	case len(c.get("yaml", "overlays").Items()) > 0:
		return eval.At(c.get("yaml", "overlays"), errors.New("overlays are not applied: give the resulting manifests with --rendered"))
	}
	return nil
}

// rawManifests leaves out overlays, hidden and ignored files, and the folders that are bundles of their own.
func rawManifests(files map[string]*source.File) (manifests []*source.File) {
	var patterns []gitignore.Pattern
	if file := files[IgnoreFile]; file != nil {
		for line := range strings.Lines(file.Text) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				patterns = append(patterns, gitignore.ParsePattern(line, nil))
			}
		}
	}
	ignored := gitignore.NewMatcher(patterns)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		excluded := IsConfig(name) || strings.HasPrefix(name, "overlays/") || strings.Contains("/"+name, "/.") ||
			ignored.Match(strings.Split(name, "/"), false)
		for dir := path.Dir(name); dir != "." && !excluded; dir = path.Dir(dir) {
			excluded = files[dir+"/fleet.yaml"] != nil || files[dir+"/fleet.yml"] != nil
		}
		if !excluded {
			manifests = append(manifests, files[name])
		}
	}
	return manifests
}

// place gives each object the namespace that Fleet would.
func (b *Bundle) place(objects []admission.Object, c config, options Options) error {
	catalog := schema.NewCatalog(func() (docs []*source.Document) {
		for _, object := range slices.Concat(objects, options.Cluster) {
			docs = append(docs, object.Origin.Doc)
		}
		return docs
	})
	forced := c.get("namespace").Str()
	seen := map[key]manifest{}
	for _, object := range objects {
		m := newManifest(object)
		if fieldAt(m.value, "metadata", "annotations", "helm.sh/hook") != nil {
			continue // no part of the release
		}
		namespaced := m.namespace != "" || forced != ""
		if resource := catalog.ResourceOf(m.kind); resource != nil {
			namespaced = resource.Namespaced
		} else if !namespaced {
			m.guessedScope, namespaced = true, !strings.HasPrefix(m.kind.Kind, "Cluster")
		}
		switch {
		case m.name == "":
			return m.errorf("this %s has no metadata.name", m.kind.Kind)
		case namespaced:
			m = m.inNamespace(cmp.Or(forced, m.namespace, c.get("defaultNamespace").Str(), options.Namespace, "default"))
		case forced != "":
			return m.errorf("%s %s is cluster-scoped, which `namespace: %s` in fleet.yaml forbids: use defaultNamespace",
				m.kind.Kind, m.name, forced)
		default:
			m = m.inNamespace("")
		}
		if twin, twice := seen[m.key()]; twice {
			return m.errorf("%s %s is in the bundle twice: see line %d of %s", m.kind.Kind, m.name,
				twin.origin.Doc.File.Position(twin.origin.Span.Start).Line, filepath.Base(twin.origin.Doc.File.Path))
		}
		seen[m.key()] = m
		b.desired = append(b.desired, m)
	}
	return nil
}
