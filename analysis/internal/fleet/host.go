package fleet

import (
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// Host is Fleet's agent. It runs no CEL, and has a file of settings that decides what it calls drift.
var Host = &policy.Host{Settings: &policy.Settings{
	Is:    IsConfig,
	Check: func(world *lookup.World) []diag.Diagnostic { return Check(world.From, world.Catalog) },
}}
