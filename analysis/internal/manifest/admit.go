// Package manifest admits an ordinary object as `eval` does, and puts what comes of it at the fields that decided.
package manifest

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/eval"
	"github.com/preadmit/preadmit/analysis/internal/explain"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// An Effect is what a finding means for a manifest. The gravest is the least.
type Effect int

// The effects.
const (
	Refused Effect = iota
	Unchecked
	Warned
	Pruned
	// Audited and Ignored are of no concern to the sender, and so are no diagnostics.
	Audited
	Ignored
)

// A Finding is one thing that stands between a manifest and its being admitted as it is.
type Finding struct {
	diag.Diagnostic
	Effect Effect
	// Brief says it in a few words.
	Brief string
}

// NotChecked is the finding for what could not be admitted.
func NotChecked(at source.Location, format string, args ...any) Finding {
	cause := fmt.Sprintf(format, args...)
	return Finding{diag.New(diag.NotChecked, at, "this is not checked, since %s", cause), Unchecked, cause}
}

// A Verdict is what came of a manifest.
type Verdict struct {
	// Findings have the gravest first.
	Findings []Finding
	// Passed are the CRD and the policies that have nothing against it, and Mutators those that change it.
	Passed, Mutators []diag.Related
}

// Options say how a manifest is sent.
type Options struct {
	// Namespace replaces "default".
	Namespace string
	// Gathered is set for a cluster that nobody has listed. A param that it lacks may well exist.
	Gathered bool
	// Targets are the cluster's versions. One that is older than the evaluator may accept what that no longer does.
	Targets release.Set
}

// A judge words the answer to one manifest.
type judge struct {
	Options
	doc      *source.Document
	cluster  *admission.Cluster
	step     *eval.Step
	findings []Finding
}

// Admit creates a manifest in a cluster. An error is that of the context, or a bug of ours.
func Admit(ctx context.Context, cluster *admission.Cluster, doc *source.Document, options Options) (Verdict, error) {
	j := &judge{Options: options, doc: doc, cluster: cluster}
	j.step = &eval.Step{Origin: doc.Root, Request: admission.Request{
		Object: j.withoutUnknownFields(), Namespace: options.Namespace, OmitObject: true, PastSchema: true,
	}}
	if err := (&eval.Run{Cluster: cluster}).Answer(ctx, j.step); err != nil {
		return Verdict{}, err
	}
	if j.step.Invalid != nil {
		j.reportInvalid(j.step.Invalid)
	} else if err := j.reportCauses(ctx); err != nil {
		return Verdict{}, err
	}
	slices.SortStableFunc(j.findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Effect, b.Effect), a.Location.Span.Start-b.Location.Span.Start)
	})
	return j.verdict(), nil
}

// withoutUnknownFields reports them. The evaluator prunes those of a custom resource itself, and refuses any other.
func (j *judge) withoutUnknownFields() map[string]any {
	paths := j.cluster.UnknownFields(j.doc.Value())
	j.reportPruned(paths)
	if len(paths) == 0 || j.definition() != nil {
		return j.doc.Value()
	}
	return kube.WithoutUnknownFields(j.doc.Value())
}

func (j *judge) definition() *source.Document { return j.cluster.Definition(j.doc.GroupKind()) }

func (j *judge) reportInvalid(invalid *admission.InvalidError) {
	if invalid.Field != "object" || len(invalid.Path) == 0 {
		unchecked := NotChecked(Head(j.doc), "%s", invalid.Message)
		unchecked.Diagnostic = unchecked.WithRelated(invalid.Node.Head(), "the fault is here")
		j.findings = append(j.findings, unchecked)
		return
	}
	node := j.doc.Root.Nearest(invalid.Path...)
	if !j.Targets.Has(release.Newest) && j.definition() == nil && invalid.Path[0] == "apiVersion" {
		j.add(node, NotChecked(j.mark(node), "objects are admitted as the newest Kubernetes does, where %s", invalid.Message))
		return
	}
	d := diag.New(diag.ManifestRefused, j.mark(node), "the server refuses this: %s", invalid.Message)
	if crd := j.definition(); crd != nil {
		d = d.WithRelated(crd.Root.Nearest("spec", "versions").Head(), "the versions of the CRD")
	}
	j.add(node, Finding{d, Refused, invalid.Message})
}

func (j *judge) reportCauses(ctx context.Context) error {
	result := j.step.Result
	if !result.Allowed && len(result.Refusing) == 0 {
		message := result.Shown(admission.Cause{Message: result.Message}).Message
		j.add(nil, Finding{diag.New(diag.ManifestRefused, Head(j.doc), "the server refuses this: %s", message), Refused, message})
	}
	if len(result.Refusing)+len(result.Warning)+len(result.Auditing)+len(result.Ignored) == 0 {
		return nil
	}
	trace, err := j.step.Trace(ctx)
	if err != nil {
		return err
	}
	var causes []admission.Cause
	effects, result := map[admission.Cause]Effect{}, trace.Result
	for i, those := range [][]admission.Cause{result.Refusing, result.Warning, result.Auditing, result.Ignored} {
		for _, cause := range those {
			if _, seen := effects[cause]; !seen {
				causes, effects[cause] = append(causes, cause), []Effect{Refused, Warned, Audited, Ignored}[i]
			}
		}
	}
	breaksSchema := slices.ContainsFunc(causes, isOfSchema)
	for i, account := range explain.Accounts(trace, causes) {
		switch cause := causes[i]; {
		case slices.Contains(result.Invalidating, cause):
			j.reportOfMutation(trace, cause)
		case isOfSchema(cause):
			j.reportOfSchema(trace, cause, account)
		case !breaksSchema || !account.Failed: // A policy may rely on the schema.
			j.reportOfPolicy(trace, cause, account, effects[cause])
		}
	}
	return nil
}

func isOfSchema(cause admission.Cause) bool { return cause.Field != "" }

// add records a finding that rests on a node, unless the node's value is yet to be filled in.
func (j *judge) add(node *source.Node, finding Finding) {
	if node != nil && node.Kind != source.Mapping && isUnfilled(node) {
		finding = NotChecked(finding.Location, "a variable or a template decides this value; lint what is rendered from it")
		finding.Severity = diag.Info
	}
	j.findings = append(j.findings, finding)
}

func (j *judge) verdict() Verdict {
	verdict := Verdict{Findings: j.findings}
	if crd := j.definition(); crd != nil {
		verdict.Passed = []diag.Related{{Location: Head(crd), Message: "its CRD"}}
	}
	for _, cause := range j.step.Result.Causes {
		if cause.Binding != "" && cause.Rule != nil && j.step.Result.Outcome == admission.Allow {
			verdict.Passed = addPolicy(verdict.Passed, cause.Policy, cause.Rule)
		}
	}
	for _, mutation := range j.step.Result.Mutations {
		verdict.Mutators = addPolicy(verdict.Mutators, mutation.Policy, mutation.Rule)
	}
	return verdict
}

func addPolicy(list []diag.Related, name string, at *source.Node) []diag.Related {
	if at == nil || slices.ContainsFunc(list, func(other diag.Related) bool { return other.Message == name }) {
		return list
	}
	return append(list, diag.Related{Location: at.Head(), Message: name})
}
