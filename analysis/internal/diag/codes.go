package diag

import (
	"maps"
	"slices"
)

// Code names a kind of finding. Users' settings and comments hold these names, so none may change.
type Code string

// The codes. Each has a page in docs/diagnostics.
const (
	YAMLSyntax          Code = "yaml-syntax"
	YAMLTrap            Code = "yaml-trap"
	InvalidDocument     Code = "invalid-document"
	CELSyntax           Code = "cel-syntax"
	Undeclared          Code = "undeclared"
	UnknownField        Code = "unknown-field"
	TypeMismatch        Code = "type-mismatch"
	NeedsVersion        Code = "needs-version"
	CostLimit           Code = "cost-limit"
	AtomicField         Code = "atomic-field"
	UnguardedField      Code = "unguarded-field"
	NullObject          Code = "null-object"
	PatchPath           Code = "patch-path"
	SubresourceBypass   Code = "subresource-bypass"
	ImmutableBypass     Code = "immutable-bypass"
	UnknownResource     Code = "unknown-resource"
	UnknownPolicy       Code = "unknown-policy"
	UnknownParamKey     Code = "unknown-param-key"
	UnknownParam        Code = "unknown-param"
	UnboundPolicy       Code = "unbound-policy"
	NoSchema            Code = "no-schema"
	UnusedVariable      Code = "unused-variable"
	InvalidTest         Code = "invalid-test"
	TestFailed          Code = "test-failed"
	UntestedRule        Code = "untested-rule"
	KaptestDiffers      Code = "kaptest-differs"
	UnusedConditionRule Code = "unused-condition-rule"
	FleetPatch          Code = "fleet-patch"
	InvalidSettings     Code = "invalid-settings"
	OverLimit           Code = "over-limit"
	NotChecked          Code = "not-checked"
	UnusedIgnore        Code = "unused-ignore"
)

var defaults = map[Code]Severity{
	YAMLSyntax:          Error,
	YAMLTrap:            Error,
	InvalidDocument:     Error,
	CELSyntax:           Error,
	Undeclared:          Error,
	UnknownField:        Error,
	TypeMismatch:        Error,
	NeedsVersion:        Error,
	CostLimit:           Error,
	AtomicField:         Error,
	UnguardedField:      Warning,
	NullObject:          Warning,
	PatchPath:           Warning,
	SubresourceBypass:   Warning,
	ImmutableBypass:     Warning,
	UnknownResource:     Warning,
	UnknownPolicy:       Warning,
	UnknownParamKey:     Warning,
	UnknownParam:        Warning,
	UnboundPolicy:       Info,
	NoSchema:            Info,
	UnusedVariable:      Hint,
	InvalidTest:         Error,
	TestFailed:          Error,
	UntestedRule:        Hint,
	KaptestDiffers:      Warning,
	UnusedConditionRule: Warning,
	FleetPatch:          Warning,
	InvalidSettings:     Error,
	OverLimit:           Error,
	NotChecked:          Warning,
	UnusedIgnore:        Hint,
}

// Default is the code's usual severity, and "" for a name that is no code.
func (c Code) Default() Severity { return defaults[c] }

// Codes lists every code by name.
func Codes() []Code { return slices.Sorted(maps.Keys(defaults)) }

// CodeNames is Codes as text.
func CodeNames() []string {
	var names []string
	for _, code := range Codes() {
		names = append(names, string(code))
	}
	return names
}
