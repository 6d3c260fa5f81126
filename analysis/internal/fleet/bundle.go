package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/objectfile"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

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
	entries       entries
	release       helmRelease
	namespace     namespaceSettings
	user          admission.User
	correctsDrift bool
	nested        []string // the subfolders that are bundles of their own

	// Notes tell what was left out.
	Notes []string
}

// Read makes a bundle of the files under a folder that Fleet Reads.
func Read(dir string, files []*source.File, options Options) (*Bundle, error) {
	byName := folder{}
	for _, file := range files {
		name, err := filepath.Rel(dir, file.Path)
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
	b := &Bundle{
		release: c.release(dir, options), namespace: c.namespaceSettings(), user: c.user(options), Notes: c.targetNotes(),
		correctsDrift: at(c.get("correctDrift"), "enabled").Value() == true, // a target's replaces the bundle's whole
	}
	if b.entries, err = c.entries(); err != nil {
		return nil, err
	}
	if err := b.readObjects(dir, byName, c, options); err != nil {
		if fault, ok := errors.AsType[*source.Error](err); ok && configFile == nil && b.nested != nil {
			err = &source.Error{Location: fault.Location, Message: fault.Message +
				". This folder has no fleet.yaml: did you mean one of the bundles in it? " + some(b.nested)}
		}
		return nil, err
	}
	if len(b.desired) == 0 {
		return nil, errors.New(strings.Join(append([]string{dir + ": the bundle has no Kubernetes object"}, b.Notes...), "; "))
	}
	return b, nil
}

func (b *Bundle) readObjects(dir string, files folder, c config, options Options) (err error) {
	deployed := options.Rendered
	if deployed == nil {
		if deployed, err = b.rawManifests(files, c, options); err != nil {
			return err
		}
		options.Reader.IsDropped, options.Reader.IsPatch = lacksAPIVersion, nil // Kustomize does not run, so a patch is an object
	}
	found := options.Reader.Found(deployed...)
	b.Notes = append(b.Notes, found.Notes...)
	objects, err := found.Objects()
	if err != nil {
		return err
	}
	return b.place(dir, objects, c, options)
}

func (b *Bundle) note(format string, args ...any) {
	b.Notes = append(b.Notes, fmt.Sprintf(format, args...))
}

// some spells the first few of a list.
func some(names []string) string {
	const most = 5
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// placeIn spells where a node is, from a bundle's folder if it lies there.
func placeIn(dir string, node *source.Node) string {
	name, err := filepath.Rel(dir, node.Doc.File.Path)
	if err != nil || !filepath.IsLocal(name) {
		name = filepath.Base(node.Doc.File.Path)
	}
	return fmt.Sprintf("%s:%d", filepath.ToSlash(name), node.Line())
}

// place gives each object the namespace that Fleet would.
func (b *Bundle) place(dir string, objects []admission.Object, c config, options Options) error {
	catalog := schema.NewCatalog(func() (docs []*source.Document) {
		for _, object := range slices.Concat(objects, options.Cluster) {
			docs = append(docs, object.Origin.Doc)
		}
		return docs
	})
	forced := c.get("namespace").Str()
	seen := map[key]manifest{}
	var hooks []string
	for _, object := range objects {
		m := newManifest(object)
		if events := fieldAt(m.value, "metadata", "annotations", "helm.sh/hook"); events != nil {
			if events != "test" && events != "test-success" { // Fleet runs no tests
				hooks = append(hooks, m.kind.Kind+" "+m.name)
			}
			continue
		}
		namespaced := m.namespace != "" || forced != ""
		if resource := catalog.ResourceOf(m.kind); resource != nil {
			namespaced = resource.Namespaced
		} else if !namespaced {
			// A ClusterIssuer is for the whole cluster, but a Cluster is one.
			m.guessedScope, namespaced = true, m.kind.Kind == "Cluster" || !strings.HasPrefix(m.kind.Kind, "Cluster")
		}
		switch {
		case m.name == "":
			return m.errorf("this %s has no metadata.name", m.kind.Kind)
		case namespaced:
			m = m.inNamespace(cmp.Or(forced, m.namespace, b.release.namespace))
		case forced != "":
			return m.errorf("%s %s is cluster-scoped, which `namespace: %s` in fleet.yaml forbids: use defaultNamespace",
				m.kind.Kind, m.name, forced)
		default:
			m = m.inNamespace("")
		}
		if twin, twice := seen[m.key()]; twice {
			return m.errorf("%s %s is in the bundle twice: remove it here, or at %s", m.kind.Kind, m.name, placeIn(dir, twin.origin))
		}
		seen[m.key()] = m
		b.desired = append(b.desired, b.release.desire(m))
	}
	if hooks != nil {
		b.note("Fleet compares no Helm hooks, so use `preadmit eval` to see whether they are admitted: %s", some(hooks))
	}
	return nil
}
