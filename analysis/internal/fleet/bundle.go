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
	deployed := options.Rendered
	if deployed == nil {
		if deployed, err = b.rawManifests(byName, c, options.Unreadable); err != nil {
			return nil, err
		}
		options.Reader.IsDropped = lacksAPIVersion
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
		return nil, errors.New(strings.Join(append([]string{dir + ": the bundle has no Kubernetes object"}, b.Notes...), "; "))
	}
	return b, nil
}

func (b *Bundle) note(format string, args ...any) {
	b.Notes = append(b.Notes, fmt.Sprintf(format, args...))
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
			m = m.inNamespace(cmp.Or(forced, m.namespace, b.release.namespace))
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
		b.desired = append(b.desired, b.release.desire(m))
	}
	return nil
}
