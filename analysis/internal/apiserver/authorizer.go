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

// oneTimeAuthorizer is an authorization webhook, asked after RBAC, that lets one request through.
// Granting the user a role instead would change what a policy's `authorizer` says about them.
type oneTimeAuthorizer struct {
	url    string
	server *http.Server

	mutex       sync.Mutex
	permissions []permission
}

// A permission is good for one request.
type permission struct{ verb, group string }

func startAuthorizer() (*oneTimeAuthorizer, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
	if err != nil {
		return nil, err
	}
	a := &oneTimeAuthorizer{url: "http://" + listener.Addr().String()}
	a.server = &http.Server{Handler: a, ReadHeaderTimeout: serverTimeout}
	go func() { _ = a.server.Serve(listener) }() // returns on close
	return a, nil
}

func (a *oneTimeAuthorizer) close() error {
	if a == nil {
		return nil
	}
	return a.server.Close()
}

// config tells the server where the authorizer is.
func (a *oneTimeAuthorizer) config() string {
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "authorizer",
		"clusters": [{"name": "authorizer", "cluster": {"server": %q}}],
		"contexts": [{"name": "authorizer", "context": {"cluster": "authorizer"}}]}`, a.url)
}

// expect lets the next request through, which RBAC may or may not allow.
func (a *oneTimeAuthorizer) expect(permissions ...permission) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.permissions = permissions
}

// escalation returns what writing a role or a binding needs beyond the verb itself.
func escalation(group, resource string) []permission {
	switch {
	case group != rbacv1.GroupName:
		return nil
	case resource == "roles" || resource == "clusterroles":
		return []permission{{"escalate", group}}
	}
	return []permission{{"bind", group}}
}

func (a *oneTimeAuthorizer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var review authorizationv1.SubjectAccessReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if asked := review.Spec.ResourceAttributes; asked != nil {
		review.Status.Allowed = a.take(permission{asked.Verb, asked.Group})
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review) // the server reports a broken reply in its own answer
}

func (a *oneTimeAuthorizer) take(wanted permission) bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	i := slices.Index(a.permissions, wanted)
	if i >= 0 {
		a.permissions = slices.Delete(a.permissions, i, i+1)
	}
	return i >= 0
}
