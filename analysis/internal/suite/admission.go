package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/coverage"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/shape"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// AdmissionFormat is that of AdmissionTest files. It also claims a misspelt kind, so it comes after the other formats.
func AdmissionFormat() Format {
	return Format{
		Name:      admissionKind,
		Schema:    admissionSchema,
		Recognize: isMeantAsTest,
		Load:      loadAdmission,
		PathKeys:  []string{"policies", "cluster", "object", "oldObject", "parent", "params", "from", "chart", "values", "kustomize"},
	}
}

// Exchange is a request, the cluster that it was put to, and the answer.
type Exchange struct {
	Cluster *admission.Cluster
	Request admission.Request
	Result  *admission.Result
	Checks  coverage.Checks
	// PassesIn reports whether the case would pass in another cluster.
	PassesIn func(context.Context, *admission.Cluster) (bool, error)

	extra []admission.Object // what the case adds to the cluster
}

// admissionSuite is what the cases of a file share.
type admissionSuite struct {
	*Loader
	server       admission.Server
	defaults     caseFields
	defaultsNode *source.Node
	contents     contents

	// written has the schemas of contents, and rendered those of resolved.
	written, rendered func() fileSchemas

	mu       sync.Mutex
	resolved func() ([]admission.Object, error)
	clusters map[string]func(context.Context) (*admission.Cluster, error) // by the namespace of the objects that name none
}

type admissionCase struct {
	*admissionSuite
	*Case
	request  admission.Request // less its objects
	sent     sentObjects
	extra    contents
	expected expected
}

type sentObjects struct{ object, oldObject, parent, params func() Object }

// read gives the objects by their field.
func (s sentObjects) read() map[string]Object {
	return map[string]Object{"object": s.object(), "oldObject": s.oldObject(), "parent": s.parent(), "params": s.params()}
}

func loadAdmission(l *Loader) *Suite {
	root, schema := l.Doc.Root, admissionSchema()
	file := &admissionSuite{Loader: l, defaultsNode: root.Get("defaults")}
	if l.CheckHeader(schema) {
		file.server, _ = admission.ParseServer(root.Get("server").Str()) // the schema has refused any other
		tested := l.underTest()
		if at, err := cmp.Or(root.Get("policies"), root.Get("kind")), CheckRunnable(tested.documents()); err != nil {
			l.Problemf(at, "nothing is under test: %v", err)
		} else if len(tested) > 0 && len(l.problems) == 0 && !tested.haveRules() {
			l.Problemf(at, "nothing is under test: no policy, binding or CRD is among what this names")
		}
		file.contents = append(l.entries(root.Get("cluster"), false), tested...)
		if file.defaultsNode != nil {
			shape.Decode(file.defaultsNode, &file.defaults)
		}
	}
	file.written = sync.OnceValue(func() fileSchemas { return file.schemas(file.contents.written()) })
	file.rendered = sync.OnceValue(func() fileSchemas {
		objects, _ := file.resolved() // a case has run on them
		return file.schemas(objects)
	})
	loaded := l.Suite(schema, file.loadCase)
	loaded.Open, loaded.Server = file.open, file.server
	for _, object := range file.contents {
		if object.UnderTest && kinds.OfObject(object.Value).IsTestable() {
			loaded.Subjects = append(loaded.Subjects, object.Origin)
		}
	}
	return loaded
}

// field returns the node of a case field, which may be in `defaults`.
func (c *admissionCase) field(key string) *source.Node {
	return cmp.Or(c.Node.Get(key), c.defaultsNode.Get(key))
}

func (s *admissionSuite) loadCase(loaded *Case) {
	spec := s.defaults
	shape.Decode(loaded.Node, &spec)
	c := &admissionCase{admissionSuite: s, Case: loaded}
	c.sent = sentObjects{s.later(spec.Object), s.later(spec.OldObject), s.later(spec.Parent), s.later(spec.Params)}
	c.request = admission.Request{
		Operation:   spec.Operation,
		Subresource: spec.Subresource,
		Namespace:   cmp.Or(spec.Namespace, s.Namespace),
		DryRun:      spec.DryRun,
	}
	if spec.User != nil {
		c.request.User = admission.User(*spec.User)
	}
	c.extra = s.entries(c.field("cluster"), false)
	if spec.Object.Node == nil && spec.OldObject.Node == nil && spec.Parent.Node == nil {
		s.Problemf(c.Label, "the case has no request: give `object` to create, `oldObject` to delete, or both to update")
	}
	if expect := c.field("expect"); expect != nil {
		c.expected = s.expected(expect, spec.Expect)
		s.checkDecider(expect.Get("by"), spec.Expect.By)
	} else {
		loaded.Unfinished = len(s.problems) == 0
		s.Problemf(c.Label, "the case has no `expect`: write one, or let `preadmit test --update` fill it in")
	}
	loaded.Run = c.run
	loaded.Doubts = func() []Failure { return c.doubts(s.written(), c.extra.written(), c.sent.read()) }
}

func (c *admissionCase) run(ctx context.Context, options Options) Result {
	sent, request := c.sent.read(), c.request
	request.Object, request.OldObject = sent["object"].Value, sent["oldObject"].Value
	request.Parent, request.Params = sent["parent"].Value, sent["params"].Value
	request.OmitObject = options.OmitObjects && !c.expected.readsObject()
	request.KeepManagedFields = c.expected.namesManagedFields()
	exchange, err := c.send(ctx, request)
	if err != nil {
		result := Unrunnable(c.invalid(err, sent))
		_, result.causeKnown = errors.AsType[*admission.InvalidError](err)
		result.Notes = slices.Concat(c.contents.notes(), c.extra.notes())
		return result
	}
	judge := &judge{expected: c.expected, Exchange: exchange}
	if err := judge.judge(ctx); err != nil {
		return Unrunnable(c.invalid(err, map[string]Object{"expect": c.expected.object}))
	}
	result := Judged(exchange.Result.Reported(), Summary(exchange.Result), judge.failures)
	for _, note := range exchange.Result.Notes {
		result.Notes = append(result.Notes, note.Text)
	}
	result.Exchange, result.Notes = exchange, slices.Concat(result.Notes, c.contents.notes(), c.extra.notes())
	result.Doubts = c.doubts(c.rendered(), exchange.extra, sent)
	for _, doubt := range result.Doubts {
		at := doubt.Location.File.Position(doubt.Location.Span.Start)
		result.Notes = append(result.Notes, fmt.Sprintf("line %d: %s", at.Line, doubt.Message))
	}
	result.checks, exchange.Checks = c.expected.checks(), c.expected.checks()
	result.Mismatch = judge.mismatch
	result.Mismatch.Texts, result.Mismatch.Policy = result.checks.Texts, result.checks.Policy
	result.annotations = slices.Collect(maps.Keys(c.expected.AuditAnnotations))
	exchange.PassesIn = func(ctx context.Context, cluster *admission.Cluster) (bool, error) {
		return c.expected.holdsIn(ctx, cluster, request)
	}
	result.Trace = func(ctx context.Context) (*admission.Trace, error) { return exchange.Cluster.Trace(ctx, request) }
	if result.Status == Fail || c.Unfinished {
		// It is called after the case has ended, and by an editor at every keystroke.
		result.Accept = sync.OnceValues(func() ([]source.Edit, error) { return judge.accept(context.WithoutCancel(ctx), c.Node) })
		result.AcceptsSecrets = !exchange.Result.Secrets.Empty() && (c.expected.readsObject() || c.expected.AuditAnnotations != nil)
	}
	return result
}

func (s *admissionSuite) open(ctx context.Context) (*admission.Cluster, string, error) {
	namespace := cmp.Or(s.defaults.Namespace, s.Namespace)
	cluster, err := s.cluster(ctx, namespace)
	if invalid, ok := errors.AsType[*admission.InvalidError](err); ok && invalid.Node != nil {
		failure := s.Blame(invalid.Node, s.Doc.Root, invalid.Message)
		return nil, "", failure.AsError()
	}
	return cluster, namespace, err
}

// cluster returns the file's cluster, which the first case to ask builds.
func (s *admissionSuite) cluster(ctx context.Context, namespace string) (*admission.Cluster, error) {
	s.mu.Lock()
	if s.resolved == nil {
		// A program that outlasts this case's time limit would outlast that of every other, so they share its failure too.
		s.resolved = sync.OnceValues(func() ([]admission.Object, error) { return s.objects(ctx, s.contents) })
		s.clusters = map[string]func(context.Context) (*admission.Cluster, error){}
	}
	build := s.clusters[namespace]
	if build == nil {
		build = admission.Start(func() (*admission.Cluster, error) {
			objects, err := s.resolved()
			if err != nil {
				return nil, err
			}
			cluster, err := admission.NewCluster(objects, namespace)
			if err != nil {
				return nil, err
			}
			return cluster.On(s.server)
		})
		s.clusters[namespace] = build
	}
	s.mu.Unlock()
	if _, err := s.resolved(); err != nil { // not left behind, since it must stop its programs
		return nil, err
	}
	return build(ctx)
}

func (c *admissionCase) send(ctx context.Context, request admission.Request) (*Exchange, error) {
	cluster, err := c.cluster(ctx, request.Namespace)
	var extra []admission.Object
	if err == nil && len(c.extra) > 0 {
		if extra, err = c.objects(ctx, c.extra); err == nil {
			shared := cluster
			cluster, err = admission.Await(ctx, func() (*admission.Cluster, error) { return shared.With(extra) })
		}
	}
	if err != nil {
		return nil, err
	}
	result, err := cluster.Admit(ctx, request)
	return &Exchange{Cluster: cluster, Request: request, Result: result, extra: extra}, err
}

// invalid places the evaluator's complaint.
func (c *admissionCase) invalid(err error, objects map[string]Object) Failure {
	var invalid *admission.InvalidError
	if !errors.As(err, &invalid) {
		return Failf(c.Label, "%v", err)
	}
	if invalid.Node != nil {
		failure := c.Blame(invalid.Node, c.Label, invalid.Message)
		if invalid.Other != nil {
			failure.Related = append(failure.Related, diag.Related{Location: invalid.Other.Head(), Message: "the other is here"})
		}
		return failure
	}
	field := cmp.Or(c.field(invalid.Field), c.Label)
	if len(invalid.Path) == 0 {
		return Failf(field, "%s", invalid.Message)
	}
	return Elsewhere(cmp.Or(objects[invalid.Field].Locate(invalid.Path...), field), field, invalid.Message)
}
