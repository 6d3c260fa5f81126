package check

import (
	"cmp"

	"github.com/preadmit/preadmit/analysis/internal/cost"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/release"
)

// An overrun is a limit on cost that some versions of Kubernetes find broken.
type overrun struct {
	// Constraint has the figures of the targets among them, or else of the later ones.
	cost.Constraint
	versions release.Set
	// causes are the differences for which other versions do not.
	causes []release.Difference
}

// overrunOf finds the versions on which a constraint is broken. It is false if none is a target or later.
func (p *pass) overrunOf(on func(release.Set) cost.Constraint) (overrun, bool) {
	broken := release.All.Where(func(minor int) bool { return on(release.Only(minor)).Broken() })
	shown := cmp.Or(broken&p.Targets, broken&p.Targets.Later())
	if shown == 0 {
		return overrun{}, false
	}
	o := overrun{Constraint: on(shown), versions: broken}
	if !o.Broken() { // Each has another part that is over its own limit.
		o.Constraint = on(release.Only(shown.First()))
	}
	if sound := release.All &^ broken; sound != 0 {
		o.causes = o.Differences(shown.First(), sound.Nearest(shown.First()))
	}
	return o, true
}

func (p *pass) reportOverrun(o overrun, subject string, remedy cost.Remedy) {
	if d, ok := p.overLimit(o, subject, remedy); ok {
		p.ReportOn(o.versions, d.Because(o.causes...))
	}
}

// uncertainCost reports a host's own estimate if a target may come to another verdict. It is true if none is left that surely refuses.
func (p *pass) uncertainCost(e cost.Estimate) bool {
	doubts := e.On(p.Targets).Doubts()
	if len(doubts) == 0 {
		return false
	}
	var older release.Set
	for _, doubt := range doubts {
		older |= doubt.Older()
	}
	if e.Over() && p.Targets&^older != 0 {
		return false
	}
	figure := cost.Format(e.Cost) + " of the " + cost.Format(e.Limit) + " allowed"
	if e.Over() {
		figure = cost.Excess(e.Cost, e.Limit)
	}
	p.report(diag.New(diag.NotChecked, e.Expression.Node.Head(),
		"the cost of this %s on Kubernetes %s is uncertain, so try it on such a cluster: on 1.%d it is %s",
		e.Expression.Role.Name, older&p.Targets, release.Newest, figure).Because(doubts...))
	return true
}
