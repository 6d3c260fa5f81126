package apiserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"slices"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
)

// replayer takes one server from scenario to scenario.
type replayer struct {
	server    *server
	store     *store
	sentinels *sentinels // nil until the server has had a policy

	// These hold for one set of CRDs.
	crds      records
	storedAs  map[schema.GroupVersionKind]string // each custom kind's storage version
	resources map[schema.GroupVersion][]resource
	prepared  map[string]record
}

func newReplayer(server *server) *replayer {
	return &replayer{server: server, store: &store{etcd: server.etcd, laid: records{}, covered: records{}}}
}

// runBatch runs scenarios that have the same server and CRDs.
func (s *replayer) runBatch(ctx context.Context, scenarios []*scenario, progress func()) error {
	if err := s.clear(ctx); err != nil {
		return err
	}
	crdErr := s.installCRDs(ctx, scenarios[0].crds)
	for _, scenario := range scenarios {
		err := crdErr
		if err == nil {
			err = s.prepareRecords(ctx, scenario)
		}
		if err := scenario.noteUnsent(err); err != nil {
			return err
		}
	}
	// What exists is prepared with no plugins, since it is not to be admitted.
	if scenarios[0].isFull() && crdErr == nil {
		if err := s.restart(ctx, s.crds, true); err != nil {
			return err
		}
	}
	for _, scenario := range scenarios {
		if scenario.verdict.Unsent == "" {
			if err := s.restartIfDead(ctx, scenario, scenario.noteUnsent(s.runScenario(ctx, scenario))); err != nil {
				return err
			}
		}
		progress()
	}
	return nil
}

// restartIfDead makes it a scenario's verdict if the server did not survive it, and starts another. It returns any other error.
func (s *replayer) restartIfDead(ctx context.Context, scenario *scenario, err error) error {
	if err == nil || ctx.Err() != nil || s.server.etcdProcess.failure() != nil {
		return err
	}
	_, unanswered := errors.AsType[*url.Error](err)
	if unanswered {
		s.server.apiProcess.awaitEnd(time.Second) // its connections close a moment earlier
	}
	if death := s.server.apiProcess.failure(); death != nil {
		scenario.verdict.Differences = []string{"the server died on this case, and was started again. " + death.Error()}
	} else if unanswered {
		scenario.verdict.Differences = []string{"the server dropped the connection, and was started again"}
	} else {
		return err
	}
	s.server.apiProcess.kill()
	if scenario.revision != 0 {
		if err := s.store.undo(ctx, scenario.revision, scenario.key); err != nil {
			return err
		}
	}
	return s.restart(ctx, s.crds, s.server.hasPlugins)
}

// restart gives a new server that has only some records.
func (s *replayer) restart(ctx context.Context, kept records, hasPlugins bool) error {
	s.server.apiProcess.kill()
	s.server.apiProcess, s.server.hasPlugins, s.sentinels = nil, hasPlugins, nil
	if err := s.store.lay(ctx, kept); err != nil {
		return err
	}
	if err := s.server.startAPI(ctx); err != nil {
		return err
	}
	return s.awaitCustomKinds(ctx, len(kept) > 0)
}

// clear leaves the server with no policy, no CRD and no plugins. One that has had policies is restarted,
// since it would take half a minute to learn that a new kind can be a parameter.
func (s *replayer) clear(ctx context.Context) (err error) {
	if s.sentinels != nil || s.server.hasPlugins {
		err = s.restart(ctx, nil, false)
	} else if err = s.store.lay(ctx, nil); err == nil {
		err = s.awaitCustomKinds(ctx, false)
	}
	if err != nil {
		return err
	}
	s.crds, s.prepared = records{}, map[string]record{}
	s.storedAs, s.resources = nil, map[schema.GroupVersion][]resource{}
	return nil
}

func (s *replayer) installCRDs(ctx context.Context, crds []map[string]any) error {
	storedAs := map[schema.GroupVersionKind]string{}
	for _, crd := range crds {
		prepared, err := s.prepare(ctx, crd, "")
		if err != nil {
			return err
		}
		s.crds[prepared.key] = prepared.value
		var typed apiextensionsv1.CustomResourceDefinition
		if err := json.Unmarshal(prepared.value, &typed); err != nil {
			return err
		}
		storage, err := apihelpers.GetCRDStorageVersion(&typed)
		if err != nil {
			return err
		}
		for _, version := range typed.Spec.Versions {
			if version.Served {
				storedAs[schema.GroupVersionKind{Group: typed.Spec.Group, Version: version.Name, Kind: typed.Spec.Names.Kind}] = storage
			}
		}
	}
	s.storedAs = storedAs
	if err := s.store.lay(ctx, s.crds); err != nil {
		return err
	}
	return s.awaitCustomKinds(ctx, true)
}

func (s *replayer) awaitCustomKinds(ctx context.Context, served bool) error {
	for kind := range s.storedAs {
		err := s.server.await(ctx, "discovery of "+kind.Kind, func(ctx context.Context) (bool, error) {
			resources, err := s.server.api.discover(ctx, kind.GroupVersion())
			return served == slices.ContainsFunc(resources, func(r resource) bool { return r.kind == kind }), err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *replayer) resourceOf(ctx context.Context, kind schema.GroupVersionKind) (resource, error) {
	gv := kind.GroupVersion()
	if _, known := s.resources[gv]; !known {
		resources, err := s.server.api.discover(ctx, gv)
		if err != nil {
			return resource{}, err
		}
		s.resources[gv] = resources
	}
	for _, r := range s.resources[gv] {
		if r.kind == kind {
			_, r.custom = s.storedAs[kind]
			return r, nil
		}
	}
	return resource{}, unsendablef("the server does not serve %s in %s: if it is a custom kind, add its CRD to `cluster`", kind.Kind, gv)
}

// prepareRecords works out what etcd must hold for a scenario.
func (s *replayer) prepareRecords(ctx context.Context, scenario *scenario) error {
	scenario.records = maps.Clone(s.crds)
	add := func(object map[string]any, namespace string) error {
		prepared, err := s.prepare(ctx, object, namespace)
		scenario.records[prepared.key] = prepared.value
		return err
	}
	for _, object := range scenario.objects {
		if err := add(object, scenario.Request.Namespace); err != nil {
			return err
		}
	}
	if subject := scenario.subject(); subject != nil {
		return add(subject, cmp.Or(scenario.target.Namespace, scenario.Request.Namespace))
	}
	return nil
}

// runScenario sets a scenario, sends its request, compares the answers and takes the request's writes back.
func (s *replayer) runScenario(ctx context.Context, scenario *scenario) error {
	call, err := s.newCall(ctx, scenario)
	if err != nil {
		return err
	}
	if call.hidesSubject() {
		scenario.records[call.key] = nil
	}
	if err := s.set(ctx, scenario); err != nil {
		return err
	}
	scenario.key = call.key
	if scenario.revision, err = s.server.etcd.revision(ctx); err != nil {
		return err
	}
	answer, err := s.server.ask(ctx, call)
	if err != nil {
		return err
	}
	if answer.Allowed {
		if err := s.store.undo(ctx, scenario.revision, call.key); err != nil {
			return err
		}
	}
	validates := call.resource.custom || scenario.isFull() || len(scenario.Result.Invalidating) > 0
	if !validates && isOwnValidation(answer) && answer.Message != scenario.Result.Message {
		return unsendablef("the kind's own validation, which only `server: full` has, refuses the object: %s", answer.Message)
	}
	scenario.verdict.Differences = comparison{
		ours: scenario.Result, theirs: answer, resource: call.resource, wording: s.server.isBuiltInVersion(), full: scenario.isFull(),
		generatesName: call.Operation == admission.Create && text(call.body, "metadata", "name") == "",
	}.differences()
	return nil
}

// set brings a scenario's records into force.
func (s *replayer) set(ctx context.Context, scenario *scenario) error {
	if s.sentinels == nil {
		if !scenario.isFull() && !slices.ContainsFunc(scenario.objects, func(object map[string]any) bool {
			return kinds.OfObject(object).IsNative()
		}) {
			return s.store.lay(ctx, scenario.records)
		}
		s.sentinels = &sentinels{replayer: s}
	}
	return s.sentinels.lay(ctx, scenario)
}
