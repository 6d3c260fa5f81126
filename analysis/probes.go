package analysis

import (
	"context"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/probe"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// A ProbeRun is what came of sending requests through the policies of one file, which is too slow for Check.
type ProbeRun struct {
	file *File
	// found are yet to be settled.
	found []Diagnostic

	version string
	reads   []*workspace.Record
}

// Probe runs the checks of a file that need the evaluator. It gives the last run, which may be nil, if that still holds,
// and nil for a file with no admission policy.
func (s *Snapshot) Probe(ctx context.Context, path string, last *ProbeRun) (*ProbeRun, error) {
	if last != nil && last.holdsIn(s) {
		return last, nil
	}
	run, _, err := s.probe(ctx, path)
	return run, err
}

func (r *ProbeRun) holdsIn(s *Snapshot) bool {
	return r.version == s.options.KubernetesVersion &&
		!slices.ContainsFunc(r.reads, func(record *workspace.Record) bool { return !record.Current(s.workspace) })
}

func (s *Snapshot) probe(ctx context.Context, path string) (run *ProbeRun, findings []probe.Finding, err error) {
	defer reportPanic(path, &err)
	if !slices.ContainsFunc(s.workspace.Kinds(path), func(kind string) bool { return kinds.Named(kind).IsRunnablePolicy() }) {
		return nil, nil, nil
	}
	checked, err := s.checkCached(ctx, path)
	if err != nil || !checked.awaitsProbes {
		return nil, nil, err
	}
	view := s.workspace.View(path)
	file, err := view.Read(path)
	if err != nil {
		return nil, nil, err
	}
	in := probe.Input{World: lookup.From(file, view), Known: checked.unsettled}
	in.Definition = func(crd *source.Document) (admission.Object, error) { return s.definitionObject(view, crd) }
	policies := slices.DeleteFunc(slices.Clone(file.Documents()), func(doc *source.Document) bool {
		return !isPolicy(doc) || admission.NotRun(doc) != "" || checked.hasErrorIn(doc) || view.IsPatch(path) || isUnlistedPatch(view, doc)
	})
	found := make([][]probe.Finding, len(policies))
	err = eachFile(ctx, slices.Repeat([]string{path}, len(policies)), func(ctx context.Context, i int) error {
		found[i] = probe.Policy(ctx, model.PolicyOf(policies[i]), in)
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	findings = slices.Concat(found...)
	run = &ProbeRun{file: file, version: s.options.KubernetesVersion, reads: []*workspace.Record{view.Record, checked.record}}
	for _, finding := range findings {
		run.found = append(run.found, finding.Diagnostic)
	}
	return run, findings, ctx.Err()
}

// hasErrorIn reports whether a document, which may be nil, has one that is shown. Such a policy is not probed until that is fixed.
func (c *checkedFile) hasErrorIn(doc *source.Document) bool {
	return doc != nil && slices.ContainsFunc(c.diagnostics, func(d Diagnostic) bool {
		return d.Severity == Error && d.Location.File.Path == doc.File.Path && doc.Span.Contains(d.Location.Span.Start)
	})
}

func isPolicy(doc *source.Document) bool { return doc.Err == nil && doc.GroupKind().IsRunnablePolicy() }

// ProbeDiagnostics gives the diagnostics of a run, which may be nil. If it is of an earlier snapshot, their places are found
// again in this one's text, and those of a policy that has been edited say that they are from before.
func (s *Snapshot) ProbeDiagnostics(ctx context.Context, run *ProbeRun) ([]Diagnostic, error) {
	if run == nil {
		return nil, nil
	}
	file, err := s.File(run.file.Path)
	if err != nil {
		return nil, nil // Check says why.
	}
	checked, err := s.checkCached(ctx, file.Path)
	if err != nil || !checked.awaitsProbes {
		return nil, err
	}
	var found []Diagnostic
	for _, d := range run.found {
		if moved, ok := s.relocateDiagnostic(d); ok {
			if !isAsProbed(run.file, file.DocumentAt(moved.Location.Span.Start)) {
				moved.Message += " (as of the last save)"
			}
			found = append(found, moved)
		}
	}
	ignores := slices.DeleteFunc(slices.Clone(file.Ignores()), func(ignore source.Ignore) bool {
		doc := file.DocumentAt(ignore.Scope.End)
		return !isAsProbed(run.file, doc) || checked.hasErrorIn(doc)
	})
	return s.settle(append(found, s.unusedIgnores(file, ignores, slices.Concat(checked.unsettled, found), diag.NeedsProbes)...)), nil
}

// isAsProbed reports whether a document, which may be nil, says what it did in an earlier version of its file.
func isAsProbed(earlier *File, doc *source.Document) bool {
	return doc == nil || doc.File.Text == earlier.Text || slices.ContainsFunc(earlier.Documents(), func(old *source.Document) bool {
		return old.Name == doc.Name && objectdiff.Equal(old.Value(), doc.Value())
	})
}

// probeFiles gives the diagnostics of probing some files, and notes in the scope that they have been.
func (s *Snapshot) probeFiles(ctx context.Context, scope *lintScope, files []string) ([]Diagnostic, error) {
	runs := make([]*ProbeRun, len(files))
	err := eachFile(ctx, files, func(ctx context.Context, i int) (err error) {
		runs[i], err = s.Probe(ctx, files[i], nil)
		return err
	})
	if err != nil {
		return nil, err
	}
	return s.probeDiagnostics(ctx, scope, runs)
}

func (s *Snapshot) probeDiagnostics(ctx context.Context, scope *lintScope, runs []*ProbeRun) (all []Diagnostic, err error) {
	for _, run := range runs {
		found, err := s.ProbeDiagnostics(ctx, run)
		if err != nil {
			return nil, err
		}
		if all = append(all, found...); run != nil && run.holdsIn(s) {
			scope.probed[run.file.Path] = true
		}
	}
	return all, nil
}

// lacksProbes reports whether a file has a policy that a run of lint has not probed as it now is.
func (s *Snapshot) lacksProbes(scope *lintScope, path string) bool {
	file, err := s.File(path)
	return err == nil && !scope.probed[path] && !s.workspace.Excluded(path) && slices.ContainsFunc(file.Documents(), isPolicy)
}

// evidenceFor finds the request behind a diagnostic among the findings of a probe, or gives nil.
func evidenceFor(findings []probe.Finding, d Diagnostic) *probe.Evidence {
	for _, finding := range findings {
		if finding.Code == d.Code && finding.Location.Span == d.Location.Span && strings.HasPrefix(d.Message, finding.Message) {
			return finding.Evidence
		}
	}
	return nil
}
