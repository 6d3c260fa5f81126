package fleet

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

const overlaysFolder = "overlays/"

// overlays names those of the bundle, and then the target's.
func (c config) overlays() []string {
	return slices.Concat(at(c.root, "yaml", "overlays").Strings(), at(c.target, "yaml", "overlays").Strings())
}

// overlaid returns the files of a bundle once some overlays are applied. An overlay's NAME_patch.yaml patches NAME.yaml,
// and any other file takes the place of its namesake.
func (b *Bundle) overlaid(files folder, overlays []string, unreadable map[string]error) (folder, error) {
	result := maps.Clone(files)
	maps.DeleteFunc(result, func(name string, _ *source.File) bool { return strings.HasPrefix(name, overlaysFolder) })
	for _, overlay := range overlays {
		own := files.under(overlaysFolder + overlay + "/")
		if len(own) == 0 {
			b.note("the overlay %s does nothing, since %s%s has no manifest", overlay, overlaysFolder, overlay)
		}
		for _, name := range own.names() { // NAME.yaml comes before its patch
			dir, base := path.Split(name)
			target, patch := dir+strings.Replace(base, "_patch.", ".", 1), own[name]
			if target == name {
				result[name] = own[name]
				continue
			}
			file := result[target]
			if file == nil {
				return nil, &source.Error{Location: source.Location{File: patch}, Message: "the bundle has no " + target + " to patch"}
			}
			if err := cmp.Or(unreadable[patch.Path], unreadable[file.Path]); err != nil {
				return nil, err
			}
			if docs := file.Documents(); len(docs) > 1 && docs[1].Previous != nil {
				b.note("Fleet keeps only the first document of %s, since the overlay %s patches it", target, overlay)
			}
			text, err := patchText(file.Text, patch.Text)
			if err != nil {
				return nil, &source.Error{Location: source.Location{File: patch}, Message: fmt.Sprintf("cannot patch %s: %v", target, err)}
			}
			result[target] = source.NewFile(patch.Path, string(text)) // on one line, so that the report points at the patch
		}
	}
	return result, nil
}

// patchText applies a JSON patch if that is a list, and else a merge patch, which is strategic for a built-in kind.
func patchText(base, patch string) ([]byte, error) {
	var object map[string]any
	var changes any
	if err := errors.Join(yaml.Unmarshal([]byte(base), &object), yaml.Unmarshal([]byte(patch), &changes)); err != nil {
		return nil, err
	}
	var err error
	if _, isList := changes.([]any); isList {
		object, err = objectdiff.JSONPatch(object, changes)
	} else if changes != nil {
		object, err = merged(identity{kind: kube.KindOf(object)}, object, changes)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(object)
}
