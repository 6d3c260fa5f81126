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

// belongsElsewhere reports whether a file is in a subfolder that is a bundle or a chart of its own.
func (f folder) belongsElsewhere(name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if f[dir+"/fleet.yaml"] != nil || f[dir+"/fleet.yml"] != nil || f[dir+"/Chart.yaml"] != nil {
			return true
		}
	}
	return false
}

// rawManifests returns the files whose objects Fleet deploys, of a bundle that needs no rendering.
func (b *Bundle) rawManifests(all folder, c config, unreadable map[string]error) (manifests []*source.File, err error) {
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
	for _, name := range files.names() {
		file := files[name]
		if IsConfig(name) || files.belongsElsewhere(name) {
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
		if used {
			manifests = append(manifests, file)
		}
	}
	return manifests, nil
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
