//go:build programs

package apiserver

import (
	"net/http"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/preadmit/preadmit/analysis/internal/kube"
)

// A Release is a running server, for the tests that stand above this package.
type Release struct {
	Minor  int
	server *server
}

// StartRelease runs the programs in a folder until the test ends.
func StartRelease(t *testing.T, assets string) Release {
	t.Helper()
	s, err := start(t.Context(), assets)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.stop(); err != nil {
			t.Error(err)
		}
	})
	return Release{int(s.version.Minor()), s}
}

// Refusal creates a cluster-scoped object as a strict dry run, and gives nil if the server accepts it.
func (r Release) Refusal(t *testing.T, object map[string]any) *metav1.Status {
	t.Helper()
	kind := kube.KindOf(object)
	plural, _ := meta.UnsafeGuessKindToResource(kind)
	path := resource{kind: kind, name: plural.Resource}.path("", "")
	reply, err := r.server.api.asAdmin(t.Context(), http.MethodPost, path+"?dryRun=All&fieldValidation=Strict", object)
	switch {
	case err != nil && r.server.crash() == nil && strings.HasSuffix(err.Error(), "EOF"): // It panicked on the object.
		return &metav1.Status{Message: err.Error()}
	case err != nil:
		t.Fatal(r.server.explain(t.Context(), err))
	case !reply.ok():
		return new(reply.status())
	}
	return nil
}
