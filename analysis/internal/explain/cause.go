package explain

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// An Account is how one cause of a trace's result came about.
type Account struct {
	// Why is at the rule, with the values that mattered. It has no location if no expression was behind the cause.
	Why diag.Related
	// Fields are the places in the object that decided, the likeliest first. They need not exist.
	Fields []fieldpath.Path
	// Failed is set if the expression gave an error, and no verdict.
	Failed bool
	// Advice says how to fix a policy or a binding that cannot be configured.
	Advice []string
}

// Accounts explains some causes of a trace's result, each by the run of its expression that went wrong.
func Accounts(trace *admission.Trace, causes []admission.Cause) []Account {
	rules := map[any][]admission.Evaluation{}
	for _, e := range trace.Rules {
		if e.Broken() {
			rules[e.Node] = append(rules[e.Node], e)
		}
	}
	accounts := make([]Account, len(causes))
	for i, cause := range causes {
		w := &writer{Trace: trace}
		isAtField := func(e admission.Evaluation) bool { return isWithin(cause.Field, e.Path) }
		if run := slices.IndexFunc(rules[cause.Rule], isAtField); run >= 0 {
			accounts[i] = w.account(nil, rules[cause.Rule][run])
			if run == 0 { // A rule on the items of a long list has as many runs and causes, in one order.
				rules[cause.Rule] = rules[cause.Rule][1:]
			}
			continue
		}
		accounts[i].Advice = w.advice(cause.By)
		for _, visit := range trace.Visits {
			run := slices.IndexFunc(visit.Evaluations, func(e admission.Evaluation) bool { return e.Node == cause.Rule && e.Broken() })
			if visit.By == cause.By && run >= 0 {
				accounts[i] = w.account(&visit, visit.Evaluations[run])
				break
			}
		}
	}
	return accounts
}

// isWithin reports whether a field that the server names is at or below a path. It writes a map's key in two ways.
func isWithin(field string, path fieldpath.Path) bool {
	dotted := strings.NewReplacer("[", ".", "]", "")
	return len(path) == 0 || strings.HasPrefix(dotted.Replace(field)+".", dotted.Replace(path.AsServer())+".")
}

func (w *writer) account(visit *admission.Visit, e admission.Evaluation) Account {
	r := newReader(e, w.Result.Secrets)
	if visit != nil {
		r.variables = visit.Evaluations
	}
	account := Account{Fields: r.fields(), Failed: e.Err != nil}
	if w.evaluation(visit, e); len(w.entries) > 0 {
		account.Why = w.entries[0]
	}
	return account
}

// jsonName undoes the escapes of a field's name in a CRD's rule.
func (r reader) jsonName(name string) string {
	if r.OnSchema() {
		return schema.Unescape(name)
	}
	return name
}
