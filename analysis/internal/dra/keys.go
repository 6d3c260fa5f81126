package dra

import (
	"cmp"
	"slices"
	"strings"

	"github.com/google/cel-go/common/operators"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// checkKeys looks at each domain and name that an expression spells.
func checkKeys(r *policy.Review, e policy.Expression) {
	for n := range e.Root.All() {
		in, key := lookupAt(n)
		text := literals(key)
		switch {
		case text == nil:
		case isByDomain(in):
			checkDomain(r, e, n, key, text[0])
		case in.Kind == policy.Index && isByDomain(in.Target) && len(content.IsCIdentifier(text[0])) > 0:
			r.Report(diag.New(diag.UnknownField, e.Location(key.Span),
				"no device has `%s`, since a name has only letters, digits and `_`; copy it from the ResourceSlice, without its domain",
				text[0]))
		}
	}
}

// lookupAt takes `m[key]` or `key in m` apart.
func lookupAt(n *policy.Node) (in, key *policy.Node) {
	switch {
	case n.Kind == policy.Index:
		return n.Target, n.Args[0]
	case n.Name == operators.In:
		return n.Args[1], n.Args[0]
	}
	return nil, nil
}

func isByDomain(n *policy.Node) bool { return isField(n, "attributes") || isField(n, "capacity") }

// checkDomain leaves most domains alone, since a driver may fill any.
func checkDomain(r *policy.Review, e policy.Expression, n, key *policy.Node, domain string) {
	at := e.Location(key.Span)
	if prefix, name, found := strings.Cut(domain, "/"); found {
		r.Report(diag.New(diag.UnknownField, at, "the domain and the name are two steps here; write `['%s'].%s`", prefix, name))
		return
	}
	drivers := driversAt(r, e, n)
	if drivers == nil || slices.Contains(drivers, domain) {
		return
	}
	driver := diag.NearMiss(domain, drivers)
	if driver == "" && r.World.Named(deviceClass, domain) == nil {
		return
	}
	driver = cmp.Or(driver, drivers[0])
	edits := e.Node.Replace(key.Span.Start, key.Span.End, strings.Replace(e.Text[key.Span.Start:key.Span.End], domain, driver, 1))
	d := diag.New(diag.UnknownField, at,
		"the driver's own domain is `%s`, and any other is empty unless the driver fills it; did you mean that?", driver)
	r.Report(d.As(diag.Warning).WithFix(diag.Fix{Title: "Change to " + driver, Edits: edits}))
}
