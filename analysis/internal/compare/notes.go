package compare

import (
	"fmt"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/kyverno"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Notes tell what the comparison assumes or leaves aside.
func (p *Pair) Notes() (notes []string) {
	note := func(text string) {
		if !slices.Contains(notes, text) {
			notes = append(notes, text)
		}
	}
	for _, u := range slices.Concat(p.next.units, p.old.units) {
		if !u.isShared && (u.binding == nil && u.NeedsBinding() || u.hasAddedBinding() && u.binding.ParamRef() != nil) {
			note(fmt.Sprintf("no binding names the policy %s, so it is taken to be enforced everywhere", u.Doc.Name))
		}
		if !u.isShared && u.params != "" && u.binding.ParamRef() != nil && u.picked == nil && !u.hasAddedBinding() {
			note(fmt.Sprintf("no param of the binding %s is given, so the examples make one up: name it with -p", u.binding.Doc.Name))
		}
		for _, lookup := range u.lookups {
			isFound := func(doc *source.Document) bool { return lookup.MayFind(doc.GroupKind(), doc.Name) }
			if !u.isShared && lookup.Name == "" {
				note(fmt.Sprintf("the policy %s reads other objects, of which it finds only those that are given", u.Doc.Name))
			} else if !u.isShared && !slices.ContainsFunc(slices.Concat(p.next.docs, p.old.docs), isFound) {
				note(fmt.Sprintf("the policy %s reads %s, which is not given: name it with -p", u.Doc.Name, lookup))
			}
		}
		if !u.isShared && kyverno.CallsOut(u.Doc) {
			note(fmt.Sprintf("the policy %s makes calls, so only the requests for which an ExternalData has the answers are compared: "+
				"name one with -p", u.Doc.Name))
		}
		if !u.isShared && u.hasWildcard() {
			note(fmt.Sprintf("the policy %s matches resources by a wildcard, for which only some kinds were compared", u.Doc.Name))
		}
		if !u.isShared && !u.Mutates() && u.takes(audit) {
			note("what only goes to the audit log is no difference here: `preadmit eval` counts it")
		}
	}
	for _, cause := range slices.Concat(p.next.NotRun(), p.old.NotRun()) {
		note(cause)
	}
	if p.old.namespaces != p.next.namespaces || p.old.rights != p.next.rights {
		note("the sides have different Namespaces or RBAC objects, whose effect only --against shows")
	} else if p.old.settings != p.next.settings {
		note("the sides have different objects for the admission plugins, such as a LimitRange, whose effect only --against shows")
	}
	return notes
}
