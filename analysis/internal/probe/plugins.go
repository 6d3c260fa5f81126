package probe

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/search"
)

// An addition is something that a default plugin gives a new Pod before any policy sees it.
type addition struct {
	plugin string
	// fields are those of the Pod's spec that it is in, and names what a rule that depends on it must read one of.
	fields, names []string
	// isChoosable is set if a Pod can have a value of its own instead.
	isChoosable bool
	// does says what the plugin does. refusing and admitting say how to fix a rule that this makes false, or true.
	does, refusing, admitting string
}

var additions = []addition{
	{
		plugin: "ServiceAccount", fields: []string{"volumes", "containers", "initContainers"}, names: []string{"volumes", "volumeMounts"},
		does: "mounts a `projected` volume, `kube-api-access-…`, in every Pod " +
			"unless the Pod or its ServiceAccount has `automountServiceAccountToken: false`",
		refusing: "allow that volume and its mount",
	},
	{
		plugin: "DefaultTolerationSeconds", fields: []string{"tolerations"}, names: []string{"tolerations"}, isChoosable: true,
		does:     "makes every Pod tolerate `node.kubernetes.io/not-ready` and `node.kubernetes.io/unreachable`",
		refusing: "allow those two keys",
	},
	{
		plugin: "Priority", fields: []string{"priority", "preemptionPolicy"},
		names: []string{"priority", "preemptionPolicy"}, isChoosable: true,
		does:     "gives every Pod a `priority` and a `preemptionPolicy`, which are 0 and `PreemptLowerPriority` where it has no class",
		refusing: "allow those values, or test `priorityClassName`", admitting: "test `priorityClassName`",
	},
	{
		plugin: "ServiceAccount", fields: []string{"serviceAccountName", "serviceAccount"},
		names: []string{"serviceAccountName", "serviceAccount"}, isChoosable: true,
		does:     "sets `serviceAccountName` and `serviceAccount` to `default` in every Pod that names none",
		refusing: "allow `default`", admitting: "compare with `default`",
	},
}

// beforePolicies starts each message about an addition.
const beforePolicies = "before any policy runs, "

func mayReadAdditions(t *target) bool {
	return !t.Policy.Mutates() && !t.followsAnother && t.matches(pods(), admission.Create) &&
		slices.ContainsFunc(additions, func(a addition) bool { return t.spells(a.names...) })
}

// decidedByPlugins reports each validation whose verdict on a Pod is turned round by what a plugin adds, whatever the Pod has there.
func decidedByPlugins(t *target) (found []Finding) {
	c := t.clusterFor(pods())
	if c == nil {
		return nil
	}
	least := c.least(admission.Create, admission.User{})
	if least == nil {
		return nil
	}
	plain := c.served(least.Request.Object, least.Cluster)
	for _, start := range slices.Compact([]*search.Example{least, least.Admitted(t.ctx)}) {
		served := plain
		if start != least {
			served = c.served(start.Request.Object, start.Cluster)
		}
		for _, rule := range c.validations() {
			was, ran := verdictOf(start, rule)
			place := c.written(rule.Node)
			isKnown := slices.ContainsFunc(found, func(f Finding) bool { return f.Location == place.Head() }) ||
				c.explains(place.Span, func(d diag.Diagnostic) bool { return d.Code == diag.ConstantCondition && d.Severity != diag.Hint })
			is, runs := verdictOf(served, rule)
			// An addition may only tip the verdict, as a third volume does where two are allowed.
			if isPlainly, runsPlainly := verdictOf(plain, rule); runsPlainly && isPlainly != is {
				continue
			}
			if ran && runs && was != is && !isKnown {
				found = append(found, c.decidedBy(rule, is, start, served)...)
			}
		}
	}
	return found
}

// served runs the creation of a Pod with the default plugins, or gives nil. Only a class can give it a priority there.
func (c *cluster) served(pod map[string]any, objects []map[string]any) *search.Example {
	full := c.clusterWithPlugins(pods())
	if full == nil {
		return nil
	}
	least := full.least(admission.Create, admission.User{})
	if least == nil {
		return nil
	}
	if textIn(pod, "spec", "priorityClassName") == "" {
		pod = withIn(withIn(pod, "spec", "priority", nil), "spec", "preemptionPolicy", nil)
	}
	if prepared := least.About(c.ctx, pod); prepared != nil {
		return full.send(prepared.Request, slices.Concat(without(prepared.Cluster, kinds.Namespace), only(objects, kinds.Namespace)), "")
	}
	return nil
}

// asServed gives the stored Pod of a request those fields from the plugins that the policy may count on.
func (c *cluster) asServed(example *search.Example) *search.Example {
	pod := subjectOf(example)
	if !c.spells(kube.PluginFields...) {
		return example
	}
	if served := c.served(pod, example.Cluster); served != nil {
		for _, change := range served.Trace.Result.Changes {
			for _, name := range kube.PluginFields {
				pod = withIn(pod, "spec", name, partOf(change.After, "spec")[name])
			}
		}
	}
	return example.About(c.ctx, pod)
}

// verdictOf tells whether a validation held, if it ran and did not fail. It accepts nil.
func verdictOf(example *search.Example, rule policy.Expression) (holds, ran bool) {
	if example == nil {
		return false, false
	}
	for _, run := range example.Trace.Evaluations() {
		if run.Node.Path() == rule.Node.Path() && run.Err == nil {
			return !run.Broken(), true
		}
	}
	return false, false
}

// decidedBy finds the addition that gives a rule the verdict which it has on a full server.
func (c *cluster) decidedBy(rule policy.Expression, holds bool, start, served *search.Example) []Finding {
	for _, a := range additions {
		// A policy that names the token is meant to have Pods do without it.
		if !c.reads(rule, a.names...) || holds && a.admitting == "" ||
			!a.isChoosable && (c.spells("automountServiceAccountToken") || c.reads(rule, "serviceAccountToken")) {
			continue
		}
		added := start.About(c.ctx, a.to(start.Request.Object, served.Trace.Result))
		if is, ran := verdictOf(added, rule); !ran || is != holds || a.isChoosable && c.canChoose(a, rule, !holds, added) {
			continue
		}
		outcome, advice := "this rule is then false", a.refusing
		if holds {
			outcome, advice = "this rule then holds, although the Pod was sent without", a.admitting
		}
		example := c.send(added.Request, added.Cluster, "as the "+a.plugin+" plugin leaves it")
		return c.finding(diag.New(diag.ConstantCondition, c.written(rule.Node).Head(),
			beforePolicies+"the %s plugin %s, and %s; %s", a.plugin, a.does, outcome, advice), example)
	}
	return nil
}

// to gives a Pod with the addition that the plugins made to it in a result.
func (a addition) to(pod map[string]any, result *admission.Result) map[string]any {
	for _, change := range result.Changes {
		if change.Plugin != a.plugin {
			continue
		}
		for _, name := range a.fields {
			value := partOf(change.After, "spec")[name]
			if own, areContainers := partOf(pod, "spec")[name].([]any); areContainers && strings.HasSuffix(name, "ontainers") {
				value = withMountsOf(own, value.([]any))
			}
			pod = withIn(pod, "spec", name, value)
		}
	}
	return pod
}

// withMountsOf spares an example the defaults that the server's containers have as well.
func withMountsOf(own, served []any) (containers []any) {
	for i, container := range own {
		containers = append(containers, with(container.(map[string]any), "volumeMounts", served[i].(map[string]any)["volumeMounts"]))
	}
	return containers
}

// canChoose reports whether a Pod can give a rule another verdict by a value of its own in place of an addition.
func (c *cluster) canChoose(a addition, rule policy.Expression, holds bool, added *search.Example) bool {
	return added.Turned(c.ctx, rule, holds, func(other *search.Example) bool {
		if is, ran := verdictOf(other, rule); !ran || is != holds {
			return false
		}
		for _, change := range objectdiff.Diff(added.Fields(), other.Fields()) {
			if len(change.Path) < 3 || !slices.Contains(append(a.fields, "priorityClassName"), change.Path[2].(string)) {
				return false // That is a way round the rule.
			}
		}
		if a.plugin == "DefaultTolerationSeconds" {
			is, ran := verdictOf(c.served(other.Request.Object, other.Cluster), rule)
			return ran && is == holds
		}
		spec := partOf(other.Request.Object, "spec")
		return !slices.ContainsFunc(a.fields, func(name string) bool { return spec[name] == nil || spec[name] == "" })
	}) != nil
}
