package olm

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/eval"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

const annotationPrefix = "operators.operatorframework.io.bundle."

// Bundle is an operator bundle in the format registry+v1.
type Bundle struct {
	annotations *source.Node
	csv         *csv
	csvManifest admission.Object
	manifests   []admission.Object // the others, in the plan's order

	// Folder is that of the manifests.
	Folder string
	// Notes tell what OLM passes over without a word.
	Notes []string
}

// Layout is what a folder's metadata/annotations.yaml says of it.
type Layout struct {
	annotations *source.Node
}

// ReadLayout reads metadata/annotations.yaml. A nil file gives the usual layout.
func ReadLayout(file *source.File) (Layout, error) {
	if file == nil || len(file.Documents()) == 0 {
		return Layout{}, nil
	}
	doc := file.Documents()[0]
	if doc.Err != nil {
		return Layout{}, doc.Err
	}
	layout := Layout{doc.Root.Get("annotations")}
	if format := layout.annotations.Get(annotationPrefix + "mediatype.v1"); format != nil && format.Str() != "registry+v1" {
		return Layout{}, eval.At(format, fmt.Errorf("the bundle's format is %q, and only registry+v1 is known", format.Str()))
	}
	return layout, nil
}

// Manifests returns the folder of the manifests, relative to the bundle.
func (l Layout) Manifests() string {
	return cmp.Or(strings.Trim(l.annotations.Get(annotationPrefix+"manifests.v1").Str(), "/"), "manifests")
}

// Declared reports whether the annotations say that the folder is a bundle. So does a CSV among its manifests.
func (l Layout) Declared() bool {
	return slices.ContainsFunc(l.annotations.Fields(),
		func(field *source.Node) bool { return strings.HasPrefix(field.Name, annotationPrefix) })
}

// HasCSV reports whether a file holds a ClusterServiceVersion. It parses only one that has a word of it.
func HasCSV(file *source.File) bool {
	return (strings.Contains(file.Text, CSVKind) || strings.Contains(file.Text, "install")) && slices.ContainsFunc(file.Documents(), isCSV)
}

// isCSV also knows one that lacks its kind, so that OLM's error for that can be given.
func isCSV(doc *source.Document) bool {
	return doc.Kind == CSVKind || doc.Kind == "" && doc.Root.At("spec", "install") != nil
}

// Read makes a bundle of the files in the folder of manifests.
func (l Layout) Read(folder string, files []*source.File) (*Bundle, error) {
	b := &Bundle{annotations: l.annotations, Folder: folder}
	files = slices.SortedFunc(slices.Values(files), func(a, b *source.File) int {
		return strings.Compare(filepath.Base(a.Path), filepath.Base(b.Path))
	})
	var broken error
	var csvs []*source.Document
	for _, file := range files {
		docs, name := file.Verbatim().Documents(), filepath.Base(file.Path)
		if len(docs) == 0 {
			continue
		}
		doc := docs[0]
		switch {
		case doc.Err != nil && (doc.Kind == CSVKind || strings.Contains(name, "clusterserviceversion")):
			return nil, doc.Err
		case doc.Err != nil:
			broken = cmp.Or(broken, error(doc.Err))
			b.note("%s is skipped, since it is not YAML: %s", name, doc.Err.Message)
		case isCSV(doc):
			csvs = append(csvs, doc)
		case doc.Kind == "":
			b.note("%s is skipped, since it is not a Kubernetes object", name)
		default:
			b.manifests = append(b.manifests, admission.Object{Value: doc.Value(), Origin: doc.Root})
		}
		if len(docs) > 1 {
			b.note("%s has %d documents, and OLM reads only the first", name, len(docs))
		}
	}
	if csvs == nil {
		if broken != nil {
			return nil, fmt.Errorf("%s has no ClusterServiceVersion that can be read: %w", folder, broken)
		}
		return nil, fmt.Errorf("%s has no ClusterServiceVersion (CSV), and a bundle needs one as the first document of a file", folder)
	}
	if err := b.readCSV(b.choose(csvs)); err != nil {
		return nil, err
	}
	return b, nil
}

// choose returns the last CSV. One that lacks its kind counts only if all do.
func (b *Bundle) choose(csvs []*source.Document) *source.Document {
	chosen := csvs[0]
	for _, doc := range csvs {
		if doc.Kind != "" || chosen.Kind == "" {
			chosen = doc
		}
	}
	for _, doc := range csvs {
		if doc != chosen {
			b.note("%s is skipped: of several CSVs, OLM takes the last, %s", filepath.Base(doc.File.Path), filepath.Base(chosen.File.Path))
		}
	}
	return chosen
}

func (b *Bundle) readCSV(doc *source.Document) (err error) {
	fail := func(node *source.Node, format string, args ...any) error {
		return eval.At(node, fmt.Errorf(format, args...))
	}
	b.csvManifest = admission.Object{Value: doc.Value(), Origin: doc.Root}
	if b.csv, err = parseCSV(doc.Value()); err != nil {
		return fail(doc.Root, "OLM cannot parse the CSV: %v", err)
	}
	switch strategy := b.csv.Spec.Install.Strategy; {
	case doc.APIVersion == "":
		return fail(doc.Root, "bundle CSV %s missing APIVersion (fatal: the Subscription gets the condition BundleUnpackFailed)", doc.Name)
	case doc.Kind == "":
		return fail(doc.Root, "bundle CSV %s missing Kind (fatal: the Subscription gets the condition BundleUnpackFailed)", doc.Name)
	case doc.Name == "":
		return fail(doc.Root, "the CSV has no metadata.name")
	case strategy != "deployment":
		return fail(doc.Root.Nearest("spec", "install", "strategy"), "unrecognized install strategy %q: OLM knows only \"deployment\"",
			strategy)
	}
	return nil
}

func (b *Bundle) note(format string, args ...any) {
	b.Notes = append(b.Notes, fmt.Sprintf(format, args...))
}

func (b *Bundle) annotation(name string) string {
	return b.annotations.Get(annotationPrefix + name).Str()
}

// Samples returns the resources in the CSV's alm-examples annotation, which a console offers to create.
func (b *Bundle) Samples() ([]admission.Object, error) {
	node := b.csvManifest.Origin.At("metadata", "annotations", "alm-examples")
	if node.Str() == "" {
		return nil, nil
	}
	var samples []map[string]any
	if err := utiljson.Unmarshal([]byte(node.Str()), &samples); err != nil {
		return nil, eval.At(node, fmt.Errorf("alm-examples is not a JSON list of objects: %w", err))
	}
	var objects []admission.Object
	for _, sample := range samples {
		objects = append(objects, admission.Object{Value: sample, Origin: node})
	}
	return objects, nil
}
