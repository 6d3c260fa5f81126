package kyverno

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"

	"github.com/preadmit/preadmit/analysis/internal/engine"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/shape"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// External has the answers to the calls that would leave the cluster, or change it. It is an engine.Part.
type External struct {
	HTTP          []HTTPAnswer   `json:"http,omitempty"`
	GlobalContext []ContextEntry `json:"globalContext,omitempty"`
	Images        []ImageAnswer  `json:"images,omitempty"`
	Posts         []postAnswer   `json:"posts,omitempty"`
}

// CLI is the engine.Part that makes policies run as under `kyverno test`, with the answers that the test gives.
type CLI struct{ External }

// An HTTPAnswer is for one URL, and for any method if it names none.
type HTTPAnswer struct {
	URL      string `json:"url"`
	Method   string `json:"method,omitempty"`
	Response any    `json:"response"`
}

// A ContextEntry is the data of a GlobalContextEntry, or of one of its projections.
type ContextEntry struct {
	Name       string `json:"name"`
	Projection string `json:"projection,omitempty"`
	Response   any    `json:"response"`
}

// An ImageAnswer is what a registry tells of an image.
type ImageAnswer struct {
	Image    string `json:"image"`
	Response any    `json:"response"`
}

type postAnswer struct {
	Resource string `json:"resource"`
	Response any    `json:"response"`
}

// externalData is the document that holds them in a test of ours.
type externalData struct {
	APIVersion string         `json:"apiVersion"`
	Kind       string         `json:"kind"`
	Metadata   map[string]any `json:"metadata"`
	Spec       External       `json:"spec"`
}

var externalSchema = sync.OnceValue(func() *shape.Schema { return shape.Of[externalData](nil) })

func loadExternal(doc *source.Document) (engine.Part, error) {
	if mistakes := shape.Check(doc.Root, "an "+doc.Kind, externalSchema()); len(mistakes) > 0 {
		return nil, engine.Faultf(mistakes[0].Node, "%s", mistakes[0].Message)
	}
	// Kyverno decodes each answer from JSON, so its numbers are doubles.
	external := &External{}
	return external, kube.ViaJSON(doc.Root.Get("spec").Value(), external)
}

// Programs gives none.
func (*External) Programs([]engine.Part) ([]*engine.Program, []string) { return nil, nil }

func (e *External) add(other *External) {
	e.HTTP, e.GlobalContext = append(e.HTTP, other.HTTP...), append(e.GlobalContext, other.GlobalContext...)
	e.Images, e.Posts = append(e.Images, other.Images...), append(e.Posts, other.Posts...)
}

var externalFunctions = []function{
	httpCall("Get get", nil), httpCall("Get get", headers),
	httpCall("Post post", body), httpCall("Post post", slices.Concat(body, headers)),
	{
		names: "Client client", receiver: httpType, parameters: texts("caBundle"), result: httpType,
		doc:  "A client that trusts the certificates in a PEM bundle.",
		call: func(args arguments) (any, error) { return args[0], nil },
	},
	{
		names: "Get get", receiver: globalContextType, parameters: texts("name"), result: cel.DynType, doc: "The data of an entry.",
		call: func(args arguments) (any, error) { return held[*run](args[0]).contextEntry(args.text(1), "") },
	},
	{
		names: "Get get", receiver: globalContextType, parameters: texts("name", "projection"), result: cel.DynType,
		doc:  "One projection of an entry.",
		call: func(args arguments) (any, error) { return held[*run](args[0]).contextEntry(args.text(1), args.text(2)) },
	},
	{
		names: "GetMetadata getMetadata", receiver: imageDataType, parameters: texts("image"), result: cel.DynType,
		doc: "What its registry tells of an image: `manifest`, `config`, `resolvedImage`, `digest` and more.",
		call: func(args arguments) (any, error) {
			r, image := held[*run](args[0]), args.text(1)
			if i := slices.IndexFunc(r.external.Images, func(a ImageAnswer) bool { return a.Image == image }); i >= 0 {
				return r.external.Images[i].Response, nil
			}
			return nil, r.lacks("image.GetMetadata", "images", "image: "+source.Quote(image))
		},
	},
}

var headers, body = []parameter{{"headers", textMap}}, []parameter{{"body", cel.AnyType}}

func httpCall(names string, more []parameter) function {
	name, _, _ := strings.Cut(names, " ")
	method := strings.ToUpper(name)
	return function{
		names: names, receiver: httpType, parameters: append(texts("url"), more...), result: cel.AnyType,
		doc: "The JSON answer to a " + method + " request. An object gains the key `statusCode`; anything else is put under `body`.",
		call: func(args arguments) (any, error) {
			r, url := held[*run](args[0]), args.text(1)
			for _, wanted := range []string{method, ""} {
				fits := func(a HTTPAnswer) bool { return a.URL == url && strings.EqualFold(a.Method, wanted) }
				if i := slices.IndexFunc(r.external.HTTP, fits); i >= 0 {
					return r.external.HTTP[i].Response, nil
				}
			}
			return nil, r.lacks("http."+name, "http", "url: "+source.Quote(url))
		},
	}
}

func (r *run) contextEntry(name, projection string) (any, error) {
	entries := r.external.GlobalContext
	if i := slices.IndexFunc(entries, func(e ContextEntry) bool { return e.Name == name && e.Projection == projection }); i >= 0 {
		return entries[i].Response, nil
	}
	wanted := "name: " + source.Quote(name)
	switch {
	case r.isCLI && slices.ContainsFunc(entries, func(e ContextEntry) bool { return e.Name == name }):
		return nil, fmt.Errorf("failed to get global reference: projection %q not found in global context entry %q", projection, name)
	case r.isCLI:
		r.Note(fmt.Sprintf("the test has no global context entry %s, so globalContext.Get gives null", name))
		return nil, nil
	case projection != "":
		wanted += ", projection: " + source.Quote(projection)
	}
	return nil, r.lacks("globalContext.Get", "globalContext", wanted)
}

func (q query) post() (any, error) {
	if i := slices.IndexFunc(q.external.Posts, func(a postAnswer) bool { return a.Resource == q.resource.Resource }); i >= 0 {
		return q.external.Posts[i].Response, nil
	}
	return nil, q.lacks("resource.Post", "posts", "resource: "+source.Quote(q.resource.Resource))
}

// cliAdvice says where a kyverno-test.yaml has the answers that an ExternalData has under a key.
var cliAdvice = map[string]string{
	"http":   "add {%s, response: {body: ...}} to `apiCallResponses`",
	"images": "add {%s, ...} to `spec.images` of the test's `context`",
	"posts":  "`kyverno test` cannot answer it for {%s}, but an AdmissionTest can",
}

// lacks makes the request one that cannot be answered, even if the expression goes on past the error.
func (r *run) lacks(call, key, wanted string) error {
	advice := fmt.Sprintf("add {apiVersion: %s/v1, kind: %s, metadata: {name: answers}, spec: {%s: [{%s, response: ...}]}} "+
		"to the test's `cluster`, or to a file for `-p` or `init`",
		kinds.ExternalData.Group, kinds.ExternalData.Kind, key, wanted)
	if r.isCLI {
		advice = fmt.Sprintf(cliAdvice[key], wanted)
	}
	if r.missing == nil {
		r.missing = &engine.Fault{Message: fmt.Sprintf("%s has no answer, and preadmit never makes the call: %s", call, advice)}
	}
	return errors.New(r.missing.Message)
}
