package objectfile

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/preadmit/preadmit/analysis/internal/check"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

type versionQuestion struct {
	content [sha256.Size]byte
	version int
}

// accepted spares each test file the checking of the CRDs that they all name.
var accepted = sync.OnceValue(func() *lru.Cache[versionQuestion, struct{}] {
	cache, _ := lru.New[versionQuestion, struct{}](1 << 14) // fails only on a size below 1
	return cache
})

// TooNew finds what a cluster of an older minor version would refuse in a policy, a binding or a CRD: the evaluator knows
// only the newest. The levels of lint and ignore comments have no say in it, as they have none in the cluster.
func TooNew(ctx context.Context, object *source.Node, version int) *diag.Diagnostic {
	if version >= workspace.NewestVersion {
		return nil
	}
	doc := DocumentOf(object)
	if !check.Ours(doc) {
		return nil
	}
	data, err := json.Marshal(doc.Value())
	question := versionQuestion{sha256.Sum256(data), version}
	if err == nil && accepted().Contains(question) {
		return nil
	}
	// A check that was cut short would pass for one that found nothing.
	for _, d := range check.Document(context.WithoutCancel(ctx), doc, emptyWorld{}, check.Options{KubernetesVersion: version}).Diagnostics {
		if d.Code == diag.NeedsVersion && d.Severity == diag.Error {
			return &d
		}
	}
	accepted().Add(question, struct{}{})
	return nil
}

// DocumentOf presents an object as a document, also where it is written inline in another.
func DocumentOf(object *source.Node) *source.Document {
	if object == object.Doc.Root {
		return object.Doc
	}
	return source.Embedded(object)
}

// emptyWorld keeps a check from the workspace, since a run sees only the files that it names.
type emptyWorld struct{}

func (emptyWorld) Find(*source.File, string, string) []*source.Document { return nil }
func (emptyWorld) Names(doc *source.Document) []string                  { return []string{doc.Name} }
