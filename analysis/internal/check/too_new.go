package check

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/objectfile"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

type versionQuestion struct {
	content cache.Digest
	targets release.Set
}

// accepted spares each test file the checking of the CRDs that they all name.
var accepted = cache.New[versionQuestion, struct{}](1 << 14)

// TooNew finds where an older target and the evaluator, which knows only the newest version, disagree on accepting a policy,
// a binding or a CRD. The levels of lint and ignore comments have no say in it, as they have none in the cluster.
func TooNew(ctx context.Context, object *source.Node, targets release.Set) *diag.Diagnostic {
	if targets == release.Default {
		return nil
	}
	doc := objectfile.DocumentOf(object)
	if !hosts.All.Reads(doc) {
		return nil
	}
	digest, err := cache.DigestOf(doc.Value())
	question := versionQuestion{digest, targets}
	if err == nil && accepted.Contains(question) {
		return nil
	}
	if refusal := disagreement(ctx, doc, targets); refusal != nil {
		return refusal
	}
	accepted.Add(question, struct{}{})
	return nil
}

// refusals are the codes of errors for which a server does not store a document, on the versions that have them.
var refusals = []diag.Code{diag.CostLimit, diag.InvalidDocument, diag.CELSyntax}

func disagreement(ctx context.Context, doc *source.Document, targets release.Set) *diag.Diagnostic {
	findingsOn := func(targets release.Set) []diag.Diagnostic {
		// A check that was cut short would pass for one that found nothing.
		return Document(context.WithoutCancel(ctx), doc, lookup.Alone(doc.File), Options{Targets: targets}).Diagnostics
	}
	isRefusal := func(d diag.Diagnostic) bool { return d.Severity == diag.Error && slices.Contains(refusals, d.Code) }
	onNewest := sync.OnceValue(func() []diag.Diagnostic { return findingsOn(release.Default) })
	newestRefuses := func(d diag.Diagnostic) bool {
		return slices.ContainsFunc(onNewest(), func(other diag.Diagnostic) bool { return isRefusal(other) && other.Location == d.Location })
	}
	for _, d := range findingsOn(targets) {
		switch {
		case d.Severity == diag.Error && d.Code == diag.NeedsVersion, isRefusal(d) && !newestRefuses(d):
			return &d
		case d.Code == diag.BreaksOnUpgrade && newestRefuses(d):
			d.Message = fmt.Sprintf("the target accepts this, but it cannot be run, since the evaluator is that of 1.%d: %s",
				release.Newest, d.Message)
			return &d
		}
	}
	return nil
}
