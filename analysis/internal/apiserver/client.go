package apiserver

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/util/cert"

	"github.com/preadmit/preadmit/analysis/internal/admission"
)

// sender is the account that impersonates the user of a case.
const sender = "preadmit-sender"

// client sends JSON to the one server that it trusts. It knows no kubeconfig and no proxy.
type client struct {
	url                     string
	adminToken, senderToken string
	http                    *http.Client
}

type reply struct {
	code   int
	header http.Header
	body   []byte
}

func newClient(certificate []byte, adminToken, senderToken string) (*client, error) {
	trusted, err := cert.NewPoolFromBytes(certificate)
	if err != nil {
		return nil, err
	}
	return &client{adminToken: adminToken, senderToken: senderToken, http: &http.Client{
		Transport:     &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}},
		Timeout:       serverTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

func (c *client) asAdmin(ctx context.Context, method, path string, object map[string]any) (*reply, error) {
	return c.send(ctx, method, path, object, http.Header{"Authorization": {"Bearer " + c.adminToken}})
}

func (c *client) asUser(ctx context.Context, user admission.User, method, path string, object map[string]any) (*reply, error) {
	header := http.Header{
		"Authorization": {"Bearer " + c.senderToken}, "Impersonate-User": {user.Username}, "Impersonate-Group": user.Groups,
	}
	if user.UID != "" {
		header.Set("Impersonate-Uid", user.UID)
	}
	for key, values := range user.Extra {
		header["Impersonate-Extra-"+url.QueryEscape(key)] = values
	}
	return c.send(ctx, method, path, object, header)
}

func (c *client) send(ctx context.Context, method, path string, object map[string]any, header http.Header) (*reply, error) {
	var body []byte
	if object != nil {
		var err error
		if body, err = json.Marshal(object); err != nil {
			return nil, unsendablef("the object is not JSON: %v", err)
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	header.Set("User-Agent", "preadmit")
	header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		header.Set("Content-Type", "application/merge-patch+json")
	}
	return exchange(c.http, request)
}

func exchange(client *http.Client, request *http.Request) (*reply, error) {
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(response.Body)
	return &reply{response.StatusCode, response.Header, body}, errors.Join(err, response.Body.Close())
}

func (r *reply) ok() bool { return r.code < http.StatusMultipleChoices }

func (r *reply) object() (object map[string]any, err error) {
	err = utiljson.Unmarshal(r.body, &object)
	return object, err
}

// status returns the reason for a refusal.
func (r *reply) status() metav1.Status {
	var status metav1.Status
	if json.Unmarshal(r.body, &status) != nil {
		status.Message = string(bytes.TrimSpace(r.body)) // an unknown path is answered in plain text
	}
	return status
}
