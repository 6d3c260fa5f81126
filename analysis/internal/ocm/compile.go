package ocm

import (
	"sync"

	"github.com/google/cel-go/cel"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/preadmit/preadmit/analysis/internal/cache"
)

// A planError is the failure to build a program from an expression that compiles.
type planError struct{ error }

type programKey struct {
	text      string
	isMessage bool
}

type compiled struct {
	program cel.Program
	err     error
}

var (
	ruleEnv = sync.OnceValues(func() (*cel.Env, error) {
		return libraries().Extend(cel.Variable("object", cel.DynType))
	})
	messageEnv = sync.OnceValues(func() (*cel.Env, error) {
		return libraries().Extend(cel.Variable("object", cel.DynType), cel.Variable("result", cel.BoolType))
	})
	programs = cache.New[programKey, compiled](1024)
)

// compile does not use policy.Compile, since the agent's messages are cel-go's own text, and since the agent accepts
// literals that can only fail.
func compile(text string, isMessage bool) (cel.Program, error) {
	key := programKey{text, isMessage}
	c := programs.GetOrCompute(key, func() (c compiled) {
		c.program, c.err = build(key)
		return c
	})
	return c.program, c.err
}

func build(key programKey) (cel.Program, error) {
	environment, options := messageEnv, []cel.ProgramOption{cel.InterruptCheckFrequency(celconfig.CheckFrequency)}
	if !key.isMessage {
		// With no estimator, Kubernetes' functions cost 1 each, as they do in the agent.
		environment, options = ruleEnv, append(options, cel.CostLimit(conditionRule.CostLimit))
	}
	env, err := environment()
	if err != nil {
		return nil, planError{err}
	}
	ast, issues := env.Compile(key.text)
	if err := issues.Err(); err != nil {
		return nil, err
	}
	program, err := env.Program(ast, options...)
	if err != nil {
		return nil, planError{err}
	}
	return program, nil
}
