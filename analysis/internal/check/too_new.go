package check

import (
	"context"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/objectfile"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

type versionQuestion struct {
	content cache.Digest
	version int
}

// accepted spares each test file the checking of the CRDs that they all name.
var accepted = cache.New[versionQuestion, struct{}](1 << 14)

// TooNew finds what a cluster of an older minor version would refuse in a policy, a binding or a CRD: the evaluator knows
// only the newest. The levels of lint and ignore comments have no say in it, as they have none in the cluster.
func TooNew(ctx context.Context, object *source.Node, version int) *diag.Diagnostic {
	if version >= workspace.NewestVersion {
		return nil
	}
	doc := objectfile.DocumentOf(object)
	if !hosts.All.Reads(doc) {
		return nil
	}
	digest, err := cache.DigestOf(doc.Value())
	question := versionQuestion{digest, version}
	if err == nil && accepted.Contains(question) {
		return nil
	}
	// A check that was cut short would pass for one that found nothing.
	result := Document(context.WithoutCancel(ctx), doc, lookup.Alone(doc.File), Options{KubernetesVersion: version})
	for _, d := range result.Diagnostics {
		if d.Code == diag.NeedsVersion && d.Severity == diag.Error {
			return &d
		}
	}
	accepted.Add(question, struct{}{})
	return nil
}
