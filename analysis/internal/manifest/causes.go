package manifest

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/explain"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/xrd"
)

// reportOfSchema marks the field that a CRD's error names, or what the rule read inside that field.
func (j *judge) reportOfSchema(trace *admission.Trace, cause admission.Cause, account explain.Account) {
	message := strings.TrimPrefix(trace.Result.Shown(cause).Message, "<nil>: ")
	read := j.places(account.Fields)
	at := j.place(fieldpath.Parse(j.seen(), cause.Field))
	if i := slices.IndexFunc(read, at.holds); i >= 0 {
		at = read[i]
	} else if len(at.path) == 0 {
		at = j.place(j.quotedPath(message))
	}
	d := diag.New(diag.ManifestRefused, j.mark(at.node), "its CRD refuses this %s: %s", j.doc.Kind, message)
	if account.Why.Location.File != nil {
		d.Related = append(d.Related, account.Why)
	} else if cause.Rule != nil && cause.Rule != trace.Definition.At("metadata", "name") {
		d = d.WithRelated(cause.Rule.Head(), "%s", describeConstraint(cause.Rule, trace.SkippedRules))
	}
	if cause.Rule != nil && cause.Rule.Name == "enum" && at.isWritten {
		if meant, certain := diag.Nearest(at.node.Str(), cause.Rule.Strings()); meant != "" {
			d = d.Suggesting(at.node, meant, certain)
		}
	}
	effect := Refused
	if difference, differs := release.OfSchemaError(cause.Message); differs {
		if d, _ = diag.OnVersions(d.Because(difference), difference.Newer(), j.Targets); d.Code == diag.BreaksOnUpgrade {
			effect = Warned
		}
	}
	j.add(at.deciding(read), Finding{j.withPlaces(d, at, read), effect, message})
}

func describeConstraint(node *source.Node, skippedRules bool) string {
	description := "its schema"
	if node.Kind == source.Scalar || slices.Contains([]string{"required", "enum"}, node.Name) && node.Kind == source.Sequence {
		description = "the `" + node.Name + "` of its schema"
	}
	if xrd.IsAdded(node) {
		description = "a part of the schema that Crossplane adds"
	}
	if skippedRules {
		description += "; the server runs the CRD's rules only once the object fits that"
	}
	return description
}

// quotedPath finds the field of an error about oneOf and its kin, which the server names only in the text: `"spec" must validate`.
func (j *judge) quotedPath(message string) fieldpath.Path {
	before, _, found := strings.Cut(message, `" must `)
	if !found {
		return nil
	}
	return fieldpath.Parse(j.seen(), before[strings.LastIndex(before, `"`)+1:])
}

// reportOfMutation marks the field that a mutation has made invalid, or the nearest that is written.
func (j *judge) reportOfMutation(trace *admission.Trace, cause admission.Cause) {
	message, _, _ := strings.Cut(trace.Result.Shown(cause).Message, "\n")
	at := j.place(fieldpath.Parse(j.seen(), cause.Field))
	d := diag.New(diag.ManifestRefused, j.mark(at.node), "the policy %s makes this %s invalid: %s", cause.Policy, j.doc.Kind, message)
	j.add(at.node, Finding{d.WithRelated(cause.Rule.Head(), "by this mutation"), Refused, cause.Policy + ": " + message})
}

// verbs say what a policy does, when a rule is false and when it fails.
var verbs = map[Effect][2]string{
	Refused: {"refuses this", "fails on this, and so refuses it"},
	Warned:  {"warns of this", "fails on this, and warns of that"},
	Audited: {"audits this", "fails on this, and audits that"},
	Ignored: {"fails on this, and lets it through", "fails on this, and lets it through"},
}

func (j *judge) reportOfPolicy(trace *admission.Trace, cause admission.Cause, account explain.Account, effect Effect) {
	message, read := trace.Result.Shown(cause).Message, j.places(account.Fields)
	ran := account.Why.Location.File != nil
	if !ran && j.Gathered {
		unchecked := NotChecked(Head(j.doc), "the policy %s needs more than the workspace has: %s", cause.Policy, message)
		unchecked.Diagnostic = unchecked.WithRelated(cause.Rule.Head(), "the policy needs this")
		j.findings = append(j.findings, unchecked)
		return
	}
	at, verb := place{node: j.doc.Root}, verbs[effect][0]
	if len(read) > 0 {
		at = read[0]
	}
	if account.Failed {
		verb = verbs[effect][1]
	}
	d := diag.New(diag.ManifestRefused, j.mark(at.node), "the policy %s %s: %s", cause.Policy, verb, message)
	if effect != Refused {
		d.Severity = diag.Warning
	}
	if ran {
		d.Related = append(d.Related, account.Why)
	} else {
		d = d.WithRelated(cause.Rule.Head(), "%s", strings.Join(append([]string{"the cause is here"}, account.Advice...), "; "))
	}
	j.add(at.deciding(read), Finding{j.withPlaces(d, at, read), effect, cause.Policy + ": " + message})
}

// withPlaces links the other fields that had a say, and the mutations where the marked one is not as it was written.
func (j *judge) withPlaces(d diag.Diagnostic, at place, read []place) diag.Diagnostic {
	const mostLinked = 3
	linked := 0
	for _, other := range read {
		if other.isWritten && other.node != at.node && !other.holds(at) && linked < mostLinked {
			d, linked = d.WithRelated(j.mark(other.node), "the rule reads this"), linked+1
		}
	}
	if seen, _ := at.path.Pointer().Lookup(j.seen()); at.isWritten && !differ(at.node.Value(), seen) {
		return d
	}
	for _, mutation := range j.step.Result.Mutations {
		before, _ := at.path.Pointer().Lookup(mutation.Before)
		after, _ := at.path.Pointer().Lookup(mutation.After)
		if len(at.path) > 0 && differ(before, after) {
			d = d.WithRelated(mutation.Rule.Head(), "the policy %s changes %s first", mutation.Policy, j.step.Result.Secrets.Path(at.path))
		}
	}
	return d
}
