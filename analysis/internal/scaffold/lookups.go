package scaffold

import (
	"fmt"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kyverno"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// addLookups names the objects that a policy reads from the cluster, and remarks on those that the workspace lacks.
func (d *draft) addLookups(policy *source.Document) {
	for _, lookup := range kyverno.Lookups(policy) {
		var found *source.Document
		for _, resource := range d.catalog.Resources(lookup.Resource.Group) {
			if found == nil && resource.Path() == lookup.Resource.Resource {
				if found = d.named(kinds.Kind(resource.Kind.GroupKind()), lookup.Namespace, lookup.Name); found != nil {
					d.include(&d.cluster, resource.Source)
				}
			}
		}
		if d.include(&d.cluster, found); found == nil {
			d.remarks = append(d.remarks, fmt.Sprintf("%s reads %s of the %s, which the workspace lacks: add it to `cluster`.",
				policy.Name, strings.TrimPrefix(lookup.Namespace+"/"+lookup.Name, "/"), lookup.Resource.Resource))
		}
	}
}
