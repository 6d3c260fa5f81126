package admission

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/plugins"
)

// result sums up an exchange. refusal is nil if the request was admitted.
func (x *exchange) result(refusal error) *Result {
	result := &Result{Mutations: x.mutations(), Changes: x.changes, Notes: x.notes(), Secrets: x.secrets, secretMessages: x.secretMessages}
	result.Allowed, result.Warnings, result.AuditAnnotations = refusal == nil, x.warnings.sent(), x.annotations
	if refusal == nil {
		result.Outcome, result.Causes = x.admittedOutcome()
	} else {
		result.Code, result.Message = http.StatusInternalServerError, refusal.Error()
		if status, ok := errors.AsType[*apierrors.StatusError](refusal); ok {
			result.Code, result.Reason = int(status.ErrStatus.Code), string(status.ErrStatus.Reason)
		}
		result.Outcome, result.Causes = x.refusedOutcome(result.Message)
		result.Refusals = x.refusals(result.Message)
	}
	all := slices.Concat(x.schema.findings, x.findings(func(finding) bool { return true }))
	those := func(keep func(finding) bool) []Cause {
		return causesOf(slices.DeleteFunc(slices.Clone(all), func(f finding) bool { return !keep(f) }))
	}
	result.Violations = those(func(f finding) bool { return !f.failed })
	result.Refusing, result.Warning = those(func(f finding) bool { return f.refuses }), those(func(f finding) bool { return f.warns })
	result.Auditing = those(func(f finding) bool { return f.audits })
	result.Ignored = those(func(f finding) bool { return f.failed && !f.refuses && !f.warns && !f.audits })
	result.Refusing = append(result.Refusing, causesOf(x.ofServer)...)
	result.Invalidating = causesOf(slices.DeleteFunc(slices.Clone(x.ofServer), func(f finding) bool { return !f.failed }))
	if len(result.Causes) > 0 {
		result.By = result.Causes[0].By
	}
	return result
}

func (x *exchange) findings(keep func(finding) bool) []finding {
	var kept []finding
	for _, v := range x.visits {
		for _, f := range v.findings {
			if keep(f) {
				kept = append(kept, f)
			}
		}
	}
	return kept
}

func causesOf(findings []finding) []Cause {
	var causes []Cause
	for _, f := range findings {
		if !slices.Contains(causes, f.Cause) { // reinvocation finds the same again
			causes = append(causes, f.Cause)
		}
	}
	return causes
}

func (x *exchange) refusedOutcome(message string) (Outcome, []Cause) {
	refusing := x.findings(func(f finding) bool { return f.refuses })
	seen := slices.IndexFunc(refusing, func(f finding) bool { return strings.Contains(message, f.Message) })
	if own := slices.Concat(x.schema.findings, x.ofServer); len(own) > 0 {
		// The client sees all errors of validation, and one that is no failure makes a denial.
		refusing = own
		seen = max(0, slices.IndexFunc(refusing, func(f finding) bool { return !f.failed }))
	}
	if seen < 0 {
		return Error, causesOf(refusing)
	}
	first := refusing[seen]
	alike := slices.DeleteFunc(slices.Clone(refusing), func(f finding) bool { return f.failed != first.failed })
	causes := causesOf(append([]finding{first}, alike...))
	if first.failed {
		return Error, causes
	}
	return Deny, causes
}

func (x *exchange) admittedOutcome() (Outcome, []Cause) {
	if failed := x.findings(func(f finding) bool { return f.failed }); len(failed) > 0 {
		return Error, causesOf(failed)
	}
	if warned := x.findings(func(f finding) bool { return f.warns }); len(warned) > 0 {
		return Warn, causesOf(warned)
	}
	if audited := x.findings(func(f finding) bool { return f.audits }); len(audited) > 0 {
		return Audit, causesOf(audited)
	}
	var ran []finding
	for _, v := range x.visits {
		if v.ran && v.hook.underTest {
			ran = append(ran, finding{Cause: Cause{By: v.by(), Rule: v.hook.Origin.Nearest("metadata", "name")}})
		}
	}
	if crd := x.schema.crd; crd != nil && crd.UnderTest && x.hooks.onlyDefinitions {
		ran = append(ran, finding{Cause: Cause{By: By{Policy: crd.name}, Rule: crd.Origin.Nearest("metadata", "name")}})
	}
	if len(ran) > 0 {
		return Allow, causesOf(ran)
	}
	return Skip, nil
}

// refusals rewords the message for every other finding that could have come first.
func (x *exchange) refusals(message string) []string {
	messages := []string{message}
	if len(x.byWebhooks) > 0 {
		for _, other := range x.byWebhooks[1:] {
			messages = append(messages, other.Error())
		}
		return messages
	}
	for _, f := range x.findings(func(f finding) bool { return f.refuses }) {
		other := fmt.Sprintf("'%s' with binding '%s' denied request: %s", f.Policy, f.Binding, f.Message)
		if prefix, _, validating := strings.Cut(message, "ValidatingAdmissionPolicy '"); validating {
			other = prefix + "ValidatingAdmissionPolicy " + strings.Replace(other, " with binding '' ", " ", 1)
		} else if other = "policy " + other; f.Binding == "" {
			other = fmt.Sprintf("policy %q denied request: %s", f.Policy, f.Message)
		}
		if !slices.Contains(messages, other) {
			messages = append(messages, other)
		}
	}
	return messages
}

// engineNotes are those of the policies and their engines, which need no server.
func (x *exchange) engineNotes() (notes []Note) {
	for _, text := range slices.Concat(x.hooks.notes, x.assumed) {
		notes = append(notes, Note{Text: text})
	}
	return notes
}

func (x *exchange) notes() []Note {
	notes := x.engineNotes()
	if x.cluster.server == Full {
		for _, text := range plugins.Notes(clusterView{x}, x.Namespace) {
			notes = append(notes, Note{Text: text})
		}
	}
	if x.main.guessed() {
		notes = append(notes, Note{Text: x.guessNote(), LacksCRD: true})
	}
	if d := x.main.definition; d.convertsByWebhook() && d.storage != x.Version {
		text := fmt.Sprintf("%s is stored as %s by a conversion webhook, which is taken to lose nothing", d.kind.Kind, d.storage)
		notes = append(notes, Note{Text: text})
	}
	return notes
}

func (x *exchange) guessNote() string {
	kind, scope := x.main.kind.GroupKind(), "cluster-scoped, since it names no namespace"
	if x.main.namespaced {
		scope = "namespaced"
	}
	var siblings []string
	for defined := range x.cluster.definitions {
		if defined.Group == kind.Group {
			siblings = append(siblings, defined.Kind)
		}
	}
	note := fmt.Sprintf("no CRD defines %s, so the object is taken as it is, as the resource %s, %s", kind, x.Resource, scope)
	// Only a hint: a group may well have a TCPRoute beside its TLSRoute.
	if meant := diag.NearMiss(kind.Kind, siblings); meant != "" {
		note += "; did you mean " + meant + "?"
	}
	return note
}
