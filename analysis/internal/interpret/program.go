// Package interpret runs compiled expressions: as the server does, or step by step for an explanation.
package interpret

import (
	"github.com/google/cel-go/cel"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// Each program takes some 20 kB, for its own table of functions.
var programs = cache.New[*policy.Compiled, cel.Program](512)

// Program builds the server's program for an expression that has no issues, with its cost tracking and
// limit. The one difference is that it walks a map in the order of its keys.
func Program(compiled *policy.Compiled) (cel.Program, error) {
	if program, ok := programs.Get(compiled); ok {
		return program, nil
	}
	program, err := compiled.Env.PlanProgram(withOrderedRanges(compiled.Checked.NativeRep()),
		cel.InterruptCheckFrequency(celconfig.CheckFrequency), cel.CustomDecoratorV2(orderRanges))
	if err != nil {
		return nil, err
	}
	programs.Add(compiled, program)
	return program, nil
}
