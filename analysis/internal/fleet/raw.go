package fleet

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/eval"
	"github.com/preadmit/preadmit/analysis/internal/objectfile"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Reads reports whether a file under a bundle's folder can bear on the bundle, by its name.
func Reads(file string) bool {
	return filepath.Base(file) == ignoreFile || slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(file))
}

// folder has a bundle's files by their relative paths, with slashes.
type folder map[string]*source.File

func (f folder) names() []string { return slices.Sorted(maps.Keys(f)) }

// under returns the files of a subfolder, which is given with a closing slash, by their paths from there.
func (f folder) under(dir string) folder {
	inner := folder{}
	for name, file := range f {
		if rest, found := strings.CutPrefix(name, dir); found {
			inner[rest] = file
		}
	}
	return inner
}

// withoutNested returns the files that are in no subfolder which is a bundle or a chart of its own.
func (b *Bundle) withoutNested(files folder) folder {
	own := maps.Clone(files)
	var bundles, charts []string
	for _, name := range files.names() {
		dir, base := path.Split(name)
		switch {
		case dir == "":
			continue
		case IsConfig(base):
			bundles = append(bundles, path.Clean(dir))
		case base == "Chart.yaml":
			charts = append(charts, dir)
		default:
			continue
		}
		maps.DeleteFunc(own, func(other string, _ *source.File) bool { return strings.HasPrefix(other, dir) })
	}
	if b.nested = slices.Compact(slices.Sorted(slices.Values(bundles))); b.nested != nil {
		b.note("these folders are bundles of their own, so run drift on each: %s", some(b.nested))
	}
	for _, dir := range charts {
		isInBundle := slices.ContainsFunc(bundles, func(bundle string) bool { return strings.HasPrefix(dir, bundle+"/") })
		if !isInBundle && !slices.ContainsFunc(charts, func(outer string) bool { return outer != dir && strings.HasPrefix(dir, outer) }) {
			b.note("Fleet does not deploy the chart in %s with this bundle", dir)
		}
	}
	return own
}

// rawManifests returns the files whose objects Fleet deploys, of a bundle that needs no rendering.
func (b *Bundle) rawManifests(all folder, c config, options Options) (manifests []*source.File, err error) {
	unreadable := options.Unreadable
	files, err := b.withoutIgnored(all, unreadable)
	if err != nil {
		return nil, err
	}
	if err := c.needsNoRendering(files); err != nil {
		return nil, err
	}
	if files, err = b.overlaid(files, c.overlays(), unreadable); err != nil {
		return nil, err
	}
	for _, name := range b.withoutNested(files).names() {
		file := files[name]
		if IsConfig(name) {
			continue
		}
		if err := unreadable[file.Path]; err != nil {
			return nil, err
		}
		takes := b.takesRaw
		if strings.HasPrefix(name, "templates/") {
			takes = takesTemplate
		}
		file = file.Verbatim()
		used, err := takes(name, file)
		if err != nil {
			return nil, err
		}
		if !used {
			continue
		}
		if err := checkServed(file, options.Reader); err != nil {
			return nil, err
		}
		manifests = append(manifests, file)
	}
	return manifests, nil
}

// checkServed finds a test or a kustomization, which Fleet takes for an object like any other.
func checkServed(file *source.File, reader objectfile.Reader) error {
	for _, doc := range file.Documents() {
		if doc.Kind == "" || doc.APIVersion == "" || !reader.IsForTool(doc) {
			continue
		}
		cure := "move the file out of the bundle, or list it in " + ignoreFile
		if filepath.Base(file.Path) == "kustomization.yaml" {
			cure = "name its folder in `kustomize.dir`, or choose a --target that does, or list the file in " + ignoreFile
		}
		return eval.At(doc.Root, fmt.Errorf("no API serves this %s, and Fleet sends it like any object, which fails the bundle: %s",
			doc.Kind, cure))
	}
	return nil
}

// takesTemplate is for a file that goes through Helm, to which a name with an underscore is a helper's.
func takesTemplate(name string, file *source.File) (bool, error) {
	if strings.HasPrefix(path.Base(name), "_") {
		return false, nil
	}
	if start := strings.Index(file.Text, "{{"); start >= 0 {
		return false, &source.Error{Location: source.Location{File: file, Span: source.Span{Start: start, End: start}},
			Message: "Fleet has Helm render what is in templates/: give the bundle's resulting manifests with --rendered"}
	}
	return true, nil
}

// takesRaw reports whether Fleet uses a file. It reads the documents in order, and drops them all at the first with no kind.
func (b *Bundle) takesRaw(name string, file *source.File) (bool, error) {
	const fatal = ", so Fleet cannot deploy the bundle: correct it, or list the file in " + ignoreFile
	docs := file.Documents()
	for _, doc := range docs {
		switch {
		case doc.Err != nil && doc.Kind != "":
			return false, doc.Err
		case doc.Err != nil:
			return false, &source.Error{Location: doc.Err.Location, Message: doc.Err.Message + fatal}
		case doc.Templated():
			return true, nil // the reader says what to do with it
		case doc.Root.Kind != source.Mapping:
			return false, eval.At(doc.Root, errors.New("this document is not a map"+fatal))
		case doc.Kind == "" && len(doc.Root.Children) > 0:
			if slices.ContainsFunc(docs, func(other *source.Document) bool { return other.Kind != "" || other.APIVersion != "" }) {
				b.note("Fleet drops the whole of %s, since its document on line %d has no `kind`", name, doc.Root.Line())
			}
			return false, nil
		}
	}
	for _, doc := range docs {
		if lacksAPIVersion(doc) {
			b.note("Fleet drops the %s at %s, since it has no `apiVersion`", doc.Kind, objectfile.Place(doc))
		}
	}
	return true, nil
}

func lacksAPIVersion(doc *source.Document) bool {
	return doc.Kind != "" && doc.APIVersion == "" && !doc.Templated()
}

func (c config) needsNoRendering(files folder) error {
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
	}
	return nil
}
