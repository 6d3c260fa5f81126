package apiserver

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
)

// gate is an authorization webhook, asked after RBAC, that lets one request through.
// Granting the user a role instead would change what a policy's `authorizer` says about them.
type gate struct {
	url    string
	server *http.Server

	mutex  sync.Mutex
	passes []pass
}

// pass is a permission that is good once.
type pass struct{ verb, group string }

func openGate() (*gate, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
	if err != nil {
		return nil, err
	}
	g := &gate{url: "http://" + listener.Addr().String()}
	g.server = &http.Server{Handler: g, ReadHeaderTimeout: patience}
	go func() { _ = g.server.Serve(listener) }() // returns when the gate is closed
	return g, nil
}

func (g *gate) close() error {
	if g == nil {
		return nil
	}
	return g.server.Close()
}

// config tells the server where the gate is.
func (g *gate) config() string {
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "gate",
		"clusters": [{"name": "gate", "cluster": {"server": %q}}], "contexts": [{"name": "gate", "context": {"cluster": "gate"}}]}`, g.url)
}

// expect opens the gate for the next request, which RBAC may or may not allow.
func (g *gate) expect(passes ...pass) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.passes = passes
}

// escalation returns what writing a role or a binding needs beyond the verb itself.
func escalation(group, resource string) []pass {
	switch {
	case group != rbacv1.GroupName:
		return nil
	case resource == "roles" || resource == "clusterroles":
		return []pass{{"escalate", group}}
	}
	return []pass{{"bind", group}}
}

func (g *gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var review authorizationv1.SubjectAccessReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if asked := review.Spec.ResourceAttributes; asked != nil {
		review.Status.Allowed = g.take(pass{asked.Verb, asked.Group})
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review) // the server reports a broken reply in its own answer
}

func (g *gate) take(wanted pass) bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	i := slices.Index(g.passes, wanted)
	if i >= 0 {
		g.passes = slices.Delete(g.passes, i, i+1)
	}
	return i >= 0
}
