package interpret

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// maxSteps bounds the memory of one trace. Later steps run, and are not kept.
const maxSteps = 200_000

// A Frame holds the values that one run of an expression, or one round of a loop in it, computed.
type Frame struct {
	// Key is the index or the map key of a loop's round, and Item the value there.
	Key, Item ref.Val

	parent     *Frame
	variables  map[string]ref.Val
	activation interpreter.Activation
	values     map[int64]ref.Val
	rounds     map[int64][]*Frame
}

// Computed gives the value of a node that was evaluated in this very frame, or nil.
func (f *Frame) Computed(n *policy.Node) ref.Val {
	if f == nil || n == nil {
		return nil
	}
	return f.values[n.ID]
}

// Value is Computed, and also knows literals and variables, which cel-go does not always evaluate by themselves.
func (f *Frame) Value(n *policy.Node) ref.Val {
	if value := f.Computed(n); value != nil || f == nil || n == nil {
		return value
	}
	if n.Kind != policy.Ident {
		return n.Value
	}
	if round := f.RoundOf(n.Name); round != nil {
		return round.variables[n.Name]
	}
	if value, ok := f.activation.ResolveName(n.Name); ok {
		return types.DefaultTypeAdapter.NativeToValue(value)
	}
	return nil
}

// RoundOf finds the round, this one or one around it, that binds a loop variable, or nil.
func (f *Frame) RoundOf(name string) *Frame {
	for f != nil && f.variables[name] == nil {
		f = f.parent
	}
	return f
}

// Rounds lists the rounds of a loop such as all or filter that ran in this frame.
func (f *Frame) Rounds(macro *policy.Node) []*Frame {
	if f == nil {
		return nil
	}
	return f.rounds[macro.ID]
}

// All yields the frame and every round within it.
func (f *Frame) All() iter.Seq[*Frame] {
	return func(yield func(*Frame) bool) { f.visit(yield) }
}

func (f *Frame) visit(yield func(*Frame) bool) bool {
	if f == nil {
		return true
	}
	if !yield(f) {
		return false
	}
	for _, id := range slices.Sorted(maps.Keys(f.rounds)) {
		for _, round := range f.rounds[id] {
			if !round.visit(yield) {
				return false
			}
		}
	}
	return true
}

// Trace runs an expression again, and keeps the value of each step. outcome is the error of the first run,
// whose cost limit therefore bounds this one: if that limit stopped it there is no trace, and the result is nil.
func Trace(ctx context.Context, compiled *policy.Compiled, input any, outcome error) *Frame {
	activation, err := interpreter.NewActivation(input)
	if _, stopped := errors.AsType[interpreter.EvalCancelledError](outcome); stopped || err != nil {
		return nil
	}
	t, ok := tracers.Get(compiled)
	if !ok {
		if t, err = newTracer(compiled); err != nil {
			return nil
		}
		tracers.Add(compiled, t)
	}
	return t.run(ctx, activation)
}

var tracers = cache.New[*policy.Compiled, *tracer](1024)

// A tracer is cel-go's interpreter with our own observer. Its own keeps only the last round of a loop.
type tracer struct {
	program *interpreter.ObservableInterpretable
	// loopOf gives the innermost loop whose step holds a node. The nodes of a loop's condition have the zero loop.
	loopOf map[int64]*loop
}

type loop struct {
	ast.ComprehensionExpr
	id    int64
	outer *loop
}

func newTracer(compiled *policy.Compiled) (*tracer, error) {
	env, tree := compiled.Env, withOrderedRanges(compiled.Checked.NativeRep())
	dispatcher, err := dispatcherFor(compiled)
	if err != nil {
		return nil, err
	}
	attributes := interpreter.NewAttributeFactory(env.Container, env.CELTypeAdapter(), env.CELTypeProvider())
	program, err := interpreter.NewInterpreter(dispatcher, env.Container, env.CELTypeProvider(), env.CELTypeAdapter(), attributes).
		NewInterpretable(tree,
			interpreter.CustomDecoratorV2(orderRanges), interpreter.CustomDecoratorV2(planAlternatives), interpreter.InterruptableEval(),
			interpreter.EvalStateObserver(interpreter.EvalStateFactory(func() interpreter.EvalState { return &recording{} })))
	if err != nil {
		return nil, err
	}
	t := &tracer{program: program.(*interpreter.ObservableInterpretable), loopOf: map[int64]*loop{}}
	t.findLoops(ast.NavigateAST(tree), nil)
	return t, nil
}

// dispatcherFor binds only the functions that an expression calls. Binding all takes longer than the trace.
func dispatcherFor(compiled *policy.Compiled) (interpreter.Dispatcher, error) {
	dispatcher, bound := interpreter.NewDispatcher(), map[string]bool{}
	for _, call := range ast.MatchDescendants(ast.NavigateAST(compiled.Checked.NativeRep()), ast.KindMatcher(ast.CallKind)) {
		name := call.AsCall().FunctionName()
		if bound[name] || compiled.Function(name) == nil {
			continue
		}
		bound[name] = true
		bindings, err := compiled.Function(name).Bindings()
		if err != nil {
			return nil, err
		}
		if err := dispatcher.Add(bindings...); err != nil {
			return nil, err
		}
	}
	return dispatcher, nil
}

func (t *tracer) findLoops(expr ast.NavigableExpr, within *loop) {
	t.loopOf[expr.ID()] = within
	for _, child := range expr.Children() {
		switch {
		case expr.Kind() != ast.ComprehensionKind:
			t.findLoops(child, within)
		case child.ID() == expr.AsComprehension().LoopStep().ID():
			t.findLoops(child, &loop{expr.AsComprehension(), expr.ID(), within})
		case child.ID() == expr.AsComprehension().LoopCondition().ID():
			t.findLoops(child, &loop{})
		default:
			t.findLoops(child, within)
		}
	}
}

func (t *tracer) run(ctx context.Context, activation interpreter.Activation) (root *Frame) {
	frame, err := interpreter.NewExecutionFrame(activation)
	if err != nil {
		return nil
	}
	defer frame.Close()
	if err := frame.SetContext(ctx, celconfig.CheckFrequency); err != nil {
		return nil
	}
	// A library function that panics failed the first run too, which reported it. The steps so far stand.
	defer func() { _ = recover() }()
	root = &Frame{activation: activation, values: map[int64]ref.Val{}}
	t.program.ObserveExec(frame, func(state any) {
		if r := state.(*recording); r.root == nil {
			r.loopOf, r.root, r.open, r.keys = t.loopOf, root, map[*loop]*Frame{}, map[*loop][]ref.Val{}
		}
	})
	return root
}

// A recording sorts the steps of a run, which arrive children first, into frames.
type recording struct {
	interpreter.EvalState // only SetValue is called
	loopOf                map[int64]*loop
	root                  *Frame
	open                  map[*loop]*Frame    // the round that each loop is in
	keys                  map[*loop][]ref.Val // of the map that each loop is walking
	steps                 int
}

func (r *recording) SetValue(id int64, value ref.Val) {
	within := r.loopOf[id]
	if r.steps++; r.steps > maxSteps || within != nil && within.ComprehensionExpr == nil {
		return
	}
	r.frameOf(within).values[id] = value
	if within != nil && id == within.LoopStep().ID() {
		delete(r.open, within)
	}
}

func (r *recording) frameOf(l *loop) *Frame {
	if l == nil {
		return r.root
	}
	if round := r.open[l]; round != nil {
		return round
	}
	parent := r.frameOf(l.outer)
	round := &Frame{parent: parent, activation: parent.activation, values: map[int64]ref.Val{}}
	index := len(parent.rounds[l.id])
	first := &round.Key
	switch walked := parent.values[l.IterRange().AsCall().Args()[0].ID()].(type) {
	case traits.Mapper:
		if index == 0 {
			r.keys[l] = SortedKeys(walked)
		}
		round.Key = r.keys[l][index]
		round.Item = walked.Get(round.Key)
	case traits.Lister:
		round.Key, round.Item = types.Int(index), walked.Get(types.Int(index))
		if !l.HasIterVar2() {
			first = &round.Item
		}
	}
	round.variables = map[string]ref.Val{l.IterVar(): *first, l.IterVar2(): round.Item}
	if parent.rounds == nil {
		parent.rounds = map[int64][]*Frame{}
	}
	parent.rounds[l.id], r.open[l] = append(parent.rounds[l.id], round), round
	return round
}
