package probe

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Each of these fixes lets more requests through, so none is for `lint --fix`.

// cleaners lists the users of the controllers whose deletions and updates the rules match.
func (t *target) cleaners() (users []string) {
	var controllers []controller
	if len(t.purged()) > 0 {
		controllers = []controller{namespaceController, garbageCollector}
	}
	for _, f := range t.finalizers() {
		controllers = append(controllers, f.by)
	}
	if len(controllers) == 0 || t.mayFreezeFinalizers() && len(t.matching(admission.Update)) > 0 {
		controllers = append(controllers, garbageCollector)
	}
	for _, c := range controllers {
		if name := c.user().Username; !slices.Contains(users, name) {
			users = append(users, name)
		}
	}
	return users
}

func (t *target) exemptionAdvice() string {
	users := t.cleaners()
	if len(users) == 1 {
		return "exempt the user `" + users[0] + "`"
	}
	prefix := controller{}.user().Username
	for i := range users {
		users[i] = "`" + strings.TrimPrefix(users[i], prefix) + "`"
	}
	return "exempt the ServiceAccounts " + diag.Enumerate(users) + " of " + systemNamespace
}

// exemption leaves creation alone: the Job controller also makes Pods, for anyone who can make a Job.
func (t *target) exemption() diag.Fix {
	expression := "!(request.userInfo.username in ['" + strings.Join(t.cleaners(), "', '") + "'])"
	if len(t.matching(admission.Create)) > 0 {
		expression = "request.operation == 'CREATE' || " + expression
	}
	condition := source.Ordered{{Key: "name", Value: "not-cluster-cleanup"}, {Key: "expression", Value: expression}}
	return diag.Fix{Title: "Exempt the cluster's own cleanup", Edits: t.Policy.Spec.AppendItem(t.Policy.ConditionsKey(), condition)}
}

// excluding takes some resources out of the policy's match.
func (t *target) excluding(title string, resources ...*schema.Resource) diag.Fix {
	if t.Policy.BindingsAreParams() {
		return diag.Fix{} // A constraint cannot leave a kind out.
	}
	var groups, names []string
	for _, r := range resources {
		if !slices.Contains(groups, r.Group) {
			groups = append(groups, r.Group)
		}
		names = append(names, r.Name)
	}
	operations := []string{string(admission.Create), string(admission.Update)}
	return diag.Fix{Title: title, Edits: t.Policy.Match().AppendItem("excludeResourceRules", source.Ordered{
		{Key: "apiGroups", Value: groups}, {Key: "apiVersions", Value: []string{"*"}},
		{Key: "operations", Value: operations}, {Key: "resources", Value: names},
	})}
}

// onlyOnCreation keeps the updates of a resource from the rules that also match its creation.
func (t *target) onlyOnCreation(r *schema.Resource) diag.Fix {
	if t.Policy.BindingsAreParams() {
		return diag.Fix{} // Its operations hold for all kinds.
	}
	fix := diag.Fix{Title: "Match only CREATE"}
	for _, rule := range t.Policy.Match().Rules() {
		if !rule.Matches(r, string(admission.Update)) {
			continue
		} else if !rule.Matches(r, string(admission.Create)) {
			return diag.Fix{}
		}
		fix.Edits = append(fix.Edits, rule.SetField("operations", []string{string(admission.Create)})...)
	}
	return fix
}
