package scaffold

import (
	"fmt"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kyverno"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// addLookups names the answers to a policy's calls and the objects that it gets by name, and remarks on those that are lacking.
func (d *draft) addLookups(policy *source.Document) {
	if answers := d.find(kinds.ExternalData); len(answers) > 0 && kyverno.CallsOut(policy) {
		d.include(&d.cluster, answers[0])
	}
	for _, lookup := range kyverno.LookupsOf(policy) {
		if lookup.Name == "" {
			continue
		}
		var found *source.Document
		for _, resource := range d.catalog.Resources(lookup.Resource.Group) {
			if found == nil && resource.Path() == lookup.Resource.Resource {
				if found = d.named(kinds.Kind(resource.Kind.GroupKind()), lookup.Namespace, lookup.Name); found != nil {
					d.include(&d.cluster, resource.Source)
				}
			}
		}
		if d.include(&d.cluster, found); found == nil {
			d.remarks = append(d.remarks, fmt.Sprintf("%s reads %s, which the workspace lacks: add it to `cluster`.", policy.Name, lookup))
		}
	}
}
