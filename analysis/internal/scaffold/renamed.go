package scaffold

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// renamedPolicy gives a name that a binding uses for one of the file's policies, and that only a kustomization gives it.
// inFile is set where that binding is in the file too, which then cannot be tested as it is.
func (d *draft) renamedPolicy() (name string, inFile bool) {
	for _, doc := range d.own {
		names := d.World.Names(doc)
		if !isPolicy(doc) || len(names) == 1 {
			continue
		}
		for _, found := range d.find(doc.GroupKind().Binding()) {
			bound := model.BindingOf(found).PolicyName().Str()
			if bound == doc.Name && !d.isOwn[found] {
				break
			}
			if bound != doc.Name && slices.Contains(names, bound) {
				return bound, d.isOwn[found]
			}
		}
	}
	return "", false
}

// startKustomized tests what the nearest kustomization builds in which a policy has the given name.
func (d *draft) startKustomized(ctx context.Context, name string) error {
	var names []string
	for _, doc := range d.own {
		names = append(names, d.World.Names(doc)...)
	}
	err := errors.New("no kustomization in the workspace builds it")
	for _, dir := range d.Kustomizations() {
		built, buildErr := d.Environment.World.Kustomize(ctx, dir)
		if buildErr != nil {
			err = buildErr
		} else if slices.ContainsFunc(built.Documents(), func(doc *source.Document) bool { return isPolicy(doc) && doc.Name == name }) {
			d.setOwn(built.Documents())
			d.policies = []any{map[string]any{"kustomize": d.relative(dir)}}
			d.subjects = slices.DeleteFunc(slices.Clone(d.own), func(doc *source.Document) bool {
				return !slices.Contains(names, doc.Name)
			})
			return nil
		}
	}
	return fmt.Errorf("a binding names the policy %s, as a kustomization renames it, so that must be built: %w", name, err)
}
