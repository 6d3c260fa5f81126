package analysis

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/eval"
	"github.com/preadmit/preadmit/analysis/internal/olm"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/stream"
)

// Eval admits the manifests in some files and folders, in order. Each operator bundle among them is installed as OLM would.
func (s *Snapshot) Eval(ctx context.Context, paths []string, options EvalOptions) (*Evaluation, error) {
	var requests []EvalRequest
	run := &evalRun[EvalRequest]{
		options: options, keep: math.MaxInt64,
		prepare: func(request EvalRequest) (EvalRequest, error) { return request, nil },
		emit:    func(request EvalRequest) error { requests = append(requests, request); return nil },
	}
	result, err := run.all(ctx, s, paths)
	if err == nil {
		result.Requests = requests
	}
	return result, err
}

// EvalEach is Eval for more objects than memory holds, and leaves Requests empty. It calls prepare for each request, on every
// core, and then emit with what that gave, in order and one call at a time. A fault in a file is found before the first call.
//
// The File of a request's Location may have only that object's text, though its positions are those in the whole file.
func EvalEach[T any](ctx context.Context, s *Snapshot, paths []string, options EvalOptions,
	prepare func(EvalRequest) (T, error), emit func(T) error) (*Evaluation, error) {
	return (&evalRun[T]{options: options, prepare: prepare, emit: emit}).all(ctx, s, paths)
}

// An evalRun is one run of Eval or EvalEach.
type evalRun[T any] struct {
	*loader
	options EvalOptions
	keep    int64
	prepare func(EvalRequest) (T, error)
	emit    func(T) error

	inputs    []evalInput
	manifests *export
	old       []admission.Object
	existing  []admission.Object
	// cluster changes only at a Namespace, a CRD or a bundle, beside which nothing else runs.
	cluster *admission.Cluster

	result Evaluation
	tally  *evalTally
}

// answered is a request on its way from the core that admitted it to the report.
type answered[T any] struct {
	prepared T
	entry    tallyEntry
}

func (r *evalRun[T]) all(ctx context.Context, s *Snapshot, paths []string) (_ *Evaluation, err error) {
	if r.loader, err = s.loaderFor(r.options.Server); err != nil {
		return nil, err
	}
	if err := r.load(ctx, paths); err != nil {
		return nil, err
	}
	r.tally = newEvalTally()
	var files []*stream.File // since the last bundle
	for _, input := range r.inputs {
		if files = append(files, input.files...); input.bundle == nil {
			continue
		}
		if err := r.admitFiles(ctx, files); err != nil {
			return nil, err
		}
		if err := r.admitBundle(ctx, input.bundle); err != nil {
			return nil, err
		}
		files = nil
	}
	if err := r.admitFiles(ctx, files); err != nil {
		return nil, err
	}
	result := r.result
	result.Counts, result.Summary = r.tally.counts, r.tally.summary.sections()
	untold := slices.DeleteFunc(r.notes, func(note string) bool { return r.tally.noted[note] })
	result.Notes = slices.Concat(result.Notes, r.tally.notes, untold)
	return &result, nil
}

// load reads all that there is, and makes the cluster.
func (r *evalRun[T]) load(ctx context.Context, paths []string) error {
	options := r.options
	named, existing, err := r.clusterAt(ctx, options.Cluster, options.Namespace)
	if err != nil {
		return err
	}
	old, err := r.exportAt(ctx, options.Old, exportOptions{progress: options.Progress, keep: r.keep})
	if err != nil {
		return err
	}
	for _, path := range paths {
		found, err := r.inputsAt(ctx, path, slices.Concat(options.Cluster, options.Old))
		if err != nil {
			return err
		}
		r.inputs = append(r.inputs, found...)
	}
	names := map[string]bool{}
	r.manifests, err = r.survey(ctx, r.inputs, exportOptions{
		namespace: options.Namespace, progress: options.Progress, keep: r.keep,
		visit: func(doc *source.Document) error {
			if old.total > 0 {
				names[doc.Name] = true
			}
			return r.checkAccepted(ctx, doc.Root)
		},
	})
	if err != nil {
		return err
	}
	run := &eval.Run{Cluster: named}
	if err := run.Assume(slices.Concat(old.groundwork, r.manifests.groundwork)); err != nil {
		return eval.At(nil, err)
	}
	r.cluster, r.existing = run.Cluster, existing
	hasBundle := slices.ContainsFunc(r.inputs, func(input evalInput) bool { return input.bundle != nil })
	if err := r.checkHasRules(named, options.Cluster, hasBundle || r.cluster.HasRules()); err != nil {
		return err
	}
	return r.keepOld(ctx, old, func(name string) bool { return names[name] || hasBundle && options.Operator.Samples })
}

// keepOld keeps the stored objects that a manifest may update, since they may be those of a whole cluster.
func (r *evalRun[T]) keepOld(ctx context.Context, old *export, mayBeUpdated func(name string) bool) error {
	return mapObjects(ctx, old, old.files, func(_ context.Context, object admission.Object) (map[string]any, error) {
		target, err := r.cluster.Target(admission.Request{Object: object.Value, Namespace: r.options.Namespace})
		if err != nil {
			return nil, eval.At(object.Origin, err)
		}
		if !mayBeUpdated(target.Name) {
			return nil, nil
		}
		return object.Value, nil
	}, func(value map[string]any) error {
		if value != nil {
			r.old = append(r.old, admission.Object{Value: value})
		}
		return nil
	})
}

func (r *evalRun[T]) applier() (*eval.Applier, error) {
	options := r.options
	return eval.NewApplier(r.cluster, eval.Options{
		Namespace: options.Namespace, User: admission.User{Username: options.User, Groups: options.Groups},
		Old: r.old, Pods: options.Pods, OmitObjects: options.OmitObjects,
	})
}

func (r *evalRun[T]) admitFiles(ctx context.Context, files []*stream.File) error {
	applier, err := r.applier()
	if err != nil {
		return err
	}
	return mapObjects(ctx, r.manifests, files, func(ctx context.Context, manifest admission.Object) ([]answered[T], error) {
		run := &eval.Run{Cluster: r.cluster}
		if err := applier.Apply(ctx, run, manifest); err != nil {
			return nil, err
		}
		return r.conclude(ctx, run)
	}, r.record)
}

func (r *evalRun[T]) admitBundle(ctx context.Context, bundle *olm.Bundle) error {
	run := &eval.Run{Cluster: r.cluster}
	targets := r.targets(r.workspace.Config(bundle.Folder))
	samples, err := r.result.install(ctx, run, bundle, r.existing, targets, r.options)
	if err != nil {
		return err
	}
	r.cluster = run.Cluster
	applier, err := r.applier()
	for i := 0; i < len(samples) && err == nil; i++ {
		err = applier.Apply(ctx, run, samples[i])
	}
	if err != nil {
		return err
	}
	answers, err := r.conclude(ctx, run)
	if err != nil {
		return err
	}
	return r.record(answers)
}

// conclude takes over the cluster of a run, and prepares its steps for the report.
func (r *evalRun[T]) conclude(ctx context.Context, run *eval.Run) (answers []answered[T], err error) {
	if run.Cluster != r.cluster { // Only a run that is alone changes it, and the others must not write.
		r.cluster = run.Cluster
	}
	for _, step := range run.Steps {
		request := newEvalRequest(step)
		request.Owner = r.manifests.owners.Of(step.Object, step.Target.Namespace)
		if step.Derived && step.Phase == "" && len(answers) > 0 {
			request.Owner = answers[len(answers)-1].entry.object.Owner
		}
		if !r.options.OmitWhy {
			if request.Why, err = step.Why(ctx); err != nil {
				return nil, err
			}
		}
		answer := answered[T]{entry: newTallyEntry(request, step)}
		if answer.prepared, err = r.prepare(request); err != nil {
			return nil, fmt.Errorf("%s: %w", request.Location, err)
		}
		answers = append(answers, answer)
	}
	return answers, nil
}

func (r *evalRun[T]) record(answers []answered[T]) error {
	for _, answer := range answers {
		r.tally.add(answer.entry)
		if err := r.emit(answer.prepared); err != nil {
			return err
		}
	}
	return nil
}
