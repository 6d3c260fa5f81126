package apiserver

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
)

// schemaDelay covers the five seconds after which mutating policies learn a new CRD's schema. Until then they answer 503.
const schemaDelay = 15 * time.Second

// call is the HTTP request of a case.
type call struct {
	admission.Target
	resource     resource
	key          string // in etcd, of the object that it is about
	method, verb string
	path         string
	query        url.Values
	body         map[string]any
}

func (s *replayer) newCall(ctx context.Context, scenario *scenario) (*call, error) {
	c := &call{Target: scenario.target, body: scenario.Request.Object, query: url.Values{}}
	if err := checkUser(c.User); err != nil {
		return nil, err
	}
	if err := refuseCallouts(c.body); err != nil {
		return nil, err
	}
	if c.Operation == admission.Update && kinds.OfObject(c.body).IsCRD() && text(c.body, "spec", "conversion", "strategy") == "Webhook" {
		return nil, unsendable("an update of this CRD could make the server call its conversion webhook")
	}
	var err error
	if c.resource, err = s.resourceOf(ctx, scenario.resourceKind()); err != nil {
		return nil, err
	}
	c.key, c.path = c.resource.key(c.Namespace, c.Name), c.resource.path(c.Namespace, c.Name)
	if c.Subresource != "" {
		c.path += "/" + url.PathEscape(c.Subresource)
	}
	// What is sent to a subresource may leave its name to the parent.
	if c.body != nil && c.Operation != admission.Connect && c.Subresource != "" && c.Subresource != "token" {
		named := unstructured.Unstructured{Object: runtime.DeepCopyJSON(c.body)}
		named.SetName(c.Name)
		c.body = named.Object
	}
	if scenario.Request.DryRun {
		c.query.Set("dryRun", "All")
	}
	switch c.Operation {
	case admission.Create:
		c.method, c.verb = http.MethodPost, "create"
		if c.Subresource == "" {
			c.path = c.resource.path(c.Namespace, "")
		}
	case admission.Update:
		c.method, c.verb = http.MethodPut, "update"
	case admission.Delete:
		c.method, c.verb, c.body = http.MethodDelete, "delete", nil
	case admission.Connect:
		if strings.Contains(c.Name, ":") {
			return nil, unsendable("a name with a port would make the server connect to another object")
		}
		c.method, c.verb = http.MethodPost, "create"
		c.moveOptionsToURL()
	}
	return c, nil
}

func checkUser(user admission.User) error {
	if text := fmt.Sprint(user); !httpguts.ValidHeaderFieldValue(text) {
		return unsendablef("the user %q cannot be written in a header", text)
	}
	return nil
}

// hidesSubject reports whether no object may be stored under the call's key. Admission runs before the server
// looks for what to connect to, so with nothing there it gives its verdict and opens no connection.
func (c *call) hidesSubject() bool { return c.Operation == admission.Connect }

func (c *call) moveOptionsToURL() {
	for field, value := range c.body {
		switch items, isList := value.([]any); {
		case field == "apiVersion", field == "kind":
		case field == "path":
			for step := range strings.SplitSeq(strings.TrimPrefix(fmt.Sprint(value), "/"), "/") {
				c.path += "/" + url.PathEscape(step)
			}
		case isList:
			for _, item := range items {
				c.query.Add(field, fmt.Sprint(item))
			}
		default:
			c.query.Set(field, fmt.Sprint(value))
		}
	}
	if ports := c.query["ports"]; ports != nil {
		c.query.Set("ports", strings.Join(ports, ","))
	}
	c.body = nil
}

// ask sends a call, and returns all that the client and the audit log learn. The outcome is left empty: a server cannot tell it.
func (s *server) ask(ctx context.Context, c *call) (*admission.Answer, error) {
	if c.Operation == admission.Update {
		if err := s.addResourceVersion(ctx, c); err != nil {
			return nil, err
		}
	}
	var reply *reply
	deadline := time.Now().Add(schemaDelay)
	err := s.await(ctx, "an answer", func(ctx context.Context) (done bool, err error) {
		s.authorizer.expect(append(escalation(c.Group, c.Resource), permission{c.verb, c.Group})...)
		reply, err = s.api.asUser(ctx, c.User, c.method, c.path+"?"+c.query.Encode(), c.body)
		return err == nil && (reply.code != http.StatusServiceUnavailable || time.Now().After(deadline)), err
	})
	if err != nil {
		return nil, err
	}
	answer := &admission.Answer{Allowed: reply.ok() || c.hidesSubject() && reply.code == http.StatusNotFound}
	if reply.ok() && c.Operation != admission.Delete {
		if answer.Object, err = reply.object(); err != nil {
			return nil, err
		}
	} else if !answer.Allowed {
		status := reply.status()
		answer.Code, answer.Reason, answer.Message = reply.code, string(status.Reason), status.Message
	}
	warnings, _ := utilnet.ParseWarningHeaders(reply.header.Values("Warning"))
	for _, warning := range warnings {
		answer.Warnings = append(answer.Warnings, warning.Text)
	}
	err = s.await(ctx, "the audit log", func(context.Context) (found bool, err error) {
		answer.AuditAnnotations, found, err = s.audit.find(reply.header.Get("Audit-Id"))
		return found, err
	})
	return answer, err
}

// addResourceVersion makes an update one of the stored object, as a client that has just read it would.
func (s *server) addResourceVersion(ctx context.Context, c *call) error {
	reply, err := s.api.asAdmin(ctx, http.MethodGet, c.resource.path(c.Namespace, c.Name), nil)
	if err != nil {
		return err
	}
	if !reply.ok() {
		return unsendablef("the server cannot read the stored object: %s", reply.status().Message)
	}
	stored, err := reply.object()
	if err != nil {
		return err
	}
	body := unstructured.Unstructured{Object: runtime.DeepCopyJSON(c.body)}
	body.SetResourceVersion(text(stored, "metadata", "resourceVersion"))
	c.body = body.Object
	return nil
}
