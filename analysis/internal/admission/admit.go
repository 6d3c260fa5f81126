package admission

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/warning"

	"github.com/preadmit/preadmit/analysis/internal/secret"
)

// An exchange is one request on its way through the server.
type exchange struct {
	*route
	cluster *Cluster
	hooks   *hooks
	chain   []step
	purpose purpose
	stored  runtime.Object // the subject, or nil

	warnings       warnings
	annotations    map[string]string
	visits         []*visit // in the order of dispatch
	waiting        []*visit // those that the dispatcher is yet to run
	current        *visit
	changes        []Mutation // by policies and by plugins
	reads          pluginReads
	ofServer       []finding // the refusal of a plugin, or of a built-in kind's own validation
	byWebhooks     []error   // the refusals of engines, of which the client gets one
	assumed        []string  // the notes of engines
	schema         schemaVerdict
	secrets        secret.Mask
	secretMessages []string
	invalid        field.ErrorList
	unvalidated    bool // the kind's own validation stumbled over the object
	asWritten      bool // as the test tools of others take it: no server has a say
}

type purpose int

const (
	answering   purpose = iota
	tracing             // and keeping every step
	repeating           // the mutations, on their own output
	normalizing         // with no policies, and no refusal by validation
)

// Admit answers a request. An error is an *InvalidError, that of the context, or a bug of ours.
func (c *Cluster) Admit(ctx context.Context, request Request) (*Result, error) {
	_, result, err := c.exchange(ctx, request, answering)
	return result, err
}

func (c *Cluster) exchange(ctx context.Context, request Request, why purpose) (x *exchange, result *Result, err error) {
	defer catchPanic(&err)
	x = &exchange{purpose: why, annotations: map[string]string{}}
	if x.hooks, err = c.hooks(); err != nil {
		return nil, nil, err
	}
	if x.route, err = c.route(request); err != nil {
		return nil, nil, err
	}
	x.startSecrets()
	x.cluster = c.withSubject(x.route, x.hooks)
	if x.hooks, _, err = x.cluster.hooksFor(request); err != nil {
		return nil, nil, err
	}
	release, err := x.buildChain()
	if err != nil {
		return nil, nil, err
	}
	defer release()
	object, refusal := x.serve(x.endpoint.context(x.attach(ctx), x.admissionNamespace(), x.User.info()))
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	if invalid, ok := errors.AsType[*InvalidError](refusal); ok {
		return nil, nil, invalid
	}
	result = x.result(refusal)
	if refusal == nil && object != nil && !request.OmitObject {
		if result.Object, err = x.endpoint.encode(object); err != nil {
			return nil, nil, inField("object", err)
		}
		if !x.showsManagedFields() {
			unstructured.RemoveNestedField(result.Object, managedFields...)
		}
	}
	return x, result, nil
}

type exchangeKey struct{}

// attach lets the evaluators, which all requests share, find the one that they work for.
func (x *exchange) attach(ctx context.Context) context.Context {
	return context.WithValue(warning.WithWarningRecorder(ctx, &x.warnings), exchangeKey{}, x)
}

func exchangeOf(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

// serve follows the server's handlers and its generic registry. It returns the resulting object, or the refusal.
func (x *exchange) serve(ctx context.Context) (_ runtime.Object, err error) {
	x.warnings.AddWarning("", x.endpoint.deprecation)
	if x.subject != nil {
		if x.stored, err = x.cluster.storeSubject(x.route); err != nil {
			return nil, inField(x.subjectField, err)
		}
	}
	if x.Operation == Delete {
		return nil, x.delete(ctx)
	}
	object, unknown, err := x.decodeSent()
	if err != nil {
		return nil, err
	}
	x.warnings.add(unknown)
	switch {
	case x.Operation == Connect:
		return object, x.connect(ctx, object)
	case x.Operation == Create:
		return x.create(ctx, object)
	case x.Subresource == "scale":
		return x.scale(ctx, object)
	}
	return x.update(ctx, object)
}
