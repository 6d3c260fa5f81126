package interpret

import (
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
)

// planAlternatives gives a tracer the optionals' or and orValue. They are the only functions that have
// no binding in the environment: cel-go adds them to its own programs, because they cut evaluation short.
func planAlternatives(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	if call, ok := step.(interpreter.InterpretableCall); ok && len(call.Args()) == 2 &&
		(call.Function() == "or" || call.Function() == "orValue") {
		return alternative{call}, nil
	}
	return step, nil
}

type alternative struct{ interpreter.InterpretableCall }

func (a alternative) Eval(activation interpreter.Activation) ref.Val {
	return a.Exec(interpreter.AsFrame(activation))
}

func (a alternative) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	first := a.Args()[0].Exec(frame)
	optional, ok := first.(*types.Optional)
	switch {
	case !ok:
		return types.MaybeNoSuchOverloadErr(first)
	case !optional.HasValue():
		return a.Args()[1].Exec(frame)
	case a.Function() == "or":
		return optional
	}
	return optional.GetValue()
}
