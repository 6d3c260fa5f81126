package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// serverCause explains the refusal of a plugin, or an error of a built-in kind's own validation. It reports whether the cause is one.
func (w *writer) serverCause(cause admission.Cause) bool {
	message := w.Result.Shown(cause).Message
	switch {
	case cause.Plugin != "":
		w.addAt(cmp.Or(cause.Rule, w.Sent), cause.Title()+" refused the request", w.pluginAdvice(cause)...)
	case slices.Contains(w.Result.Invalidating, cause):
		w.addAt(cause.Rule, fmt.Sprintf("this mutation of %s made the object invalid", cause.Policy), strings.Split(message, "\n")[0])
	case cause.Policy == "":
		w.addAt(w.Sent, "the object is not valid for its kind, so no validating policy saw it")
	default:
		return false
	}
	return true
}

func (w *writer) pluginAdvice(cause admission.Cause) []string {
	switch {
	case w.Missing != nil:
		return []string{fmt.Sprintf("if the real cluster has the %s %q, add it to this one", w.Missing.Kind, w.Missing.Name)}
	case cause.Plugin == "ServiceAccount" && strings.Contains(cause.Message, "no service account specified") && w.Target.Subresource != "":
		return []string{"a stored Pod is taken as it is written: give both objects `serviceAccountName: default`"}
	case len(w.Result.Mutations) > 0 && cause.Plugin == "Priority" && w.Target.Resource == "pods":
		return []string{"it had set `priority` and `preemptionPolicy` before: a mutation that sets the class must remove both"}
	}
	return nil
}

// pluginChanges tells what plugins did to the chosen fields.
func (w *writer) pluginChanges(chosen func(fieldpath.Path) bool) {
	// Where a mutation has made the object invalid, all was well until then.
	matters := len(w.Result.Invalidating) == 0
	for _, change := range w.Result.Changes {
		if matters = matters || change.Plugin == ""; !matters || change.Plugin == "" {
			continue
		}
		var paths []string
		for _, difference := range objectdiff.Diff(change.Before, change.After) {
			if chosen(difference.Path) {
				paths = append(paths, w.Result.Secrets.Path(difference.Path).String())
			}
		}
		if paths != nil {
			w.addAt(cmp.Or(change.Rule, w.Sent), change.Title()+" changed "+listing(paths, 2*maxListed))
		}
	}
}

// bearsOnOutcome reports whether a field had a part in a refusal or a warning: an error names it, or a policy that objects spells its name.
func (w *writer) bearsOnOutcome(path fieldpath.Path) bool {
	var name string
	for _, step := range path {
		if key, isKey := step.(string); isKey {
			name = key
		}
	}
	return slices.ContainsFunc(w.Result.Causes, func(cause admission.Cause) bool {
		if cause.Field != "" {
			if name == "limits" || name == "requests" { // each is held against the other
				return strings.HasPrefix(cause.Field, path[:len(path)-1].AsServer())
			}
			return strings.HasPrefix(cause.Field, path.AsServer()) || strings.HasPrefix(path.AsServer(), cause.Field)
		}
		return cause.Plugin != "" && strings.Contains(cause.Message, name) || w.spells(cause, name)
	})
}

func (w *writer) spells(cause admission.Cause, name string) bool {
	for _, visit := range w.Visits {
		for _, e := range visit.Evaluations {
			if visit.By != cause.By || e.Node != cause.Rule && !e.Is(policy.Variable) {
				continue
			}
			for n := range e.Root.All() {
				if text, _ := n.StringValue(); text == name || n.Kind == policy.Select && n.Name == name {
					return true
				}
			}
		}
	}
	return false
}
