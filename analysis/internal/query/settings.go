package query

import (
	"path/filepath"
	"slices"
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/shape"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// SettingsSchema is the schema of .preadmit.yaml, which is also published. Callers must not change it.
var SettingsSchema = sync.OnceValue(func() *shape.Schema {
	schema := shape.Of[workspace.Settings](nil)
	for _, rules := range []*shape.Schema{schema.Properties["rules"], schema.Properties["overrides"].Items.Properties["rules"]} {
		rules.PropertyNames, rules.AdditionalProperties = shape.Enum(diag.CodeNames()...), shape.Enum(workspace.Levels...)
	}
	return schema
})

func (d *draft) isSettings() bool { return filepath.Base(d.File.Path) == workspace.ConfigName }

// settingValues offers the values of a scalar in .preadmit.yaml.
func (d *draft) settingValues(node *source.Node) []Completion {
	if !d.isSettings() || node.Path() != "kubernetesVersion" {
		return valuesOfShape(d.shapeOf(node))
	}
	var versions []string
	for minor := range release.All.Minors() {
		versions = append(versions, release.Only(minor).Setting())
	}
	slices.Reverse(versions)
	return values(versions...)
}
