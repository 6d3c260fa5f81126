// Package diagnostics holds the manual's page for each diagnostic code, for `preadmit explain` to print.
package diagnostics

import "embed"

// Pages has CODE.md for each code.
//
//go:embed [a-z]*.md
var Pages embed.FS
