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
	BreaksOnUpgrade     Code = "breaks-on-upgrade"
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
	MayFail             Code = "may-fail"
	RepeatedMutation    Code = "repeated-mutation"
	ContainerBypass     Code = "container-bypass"
	LoosePattern        Code = "loose-pattern"
	OrderedAsText       Code = "ordered-as-text"
	ConstantCondition   Code = "constant-condition"
	ManifestRefused     Code = "manifest-refused"
	InvalidMarker       Code = "invalid-marker"
	StaleCRD            Code = "stale-crd"
	BrokenAutogen       Code = "broken-autogen"
	VacuousTest         Code = "vacuous-test"
	NativeDiffers       Code = "native-differs"
	LockOut             Code = "lock-out"
	InvalidMutation     Code = "invalid-mutation"
)

// traits are what the rest of the program needs to know of a code.
type traits struct {
	severity Severity
	// needsIndex is set if another file can disprove a finding, and needsTests if running tests can give one.
	needsIndex, needsTests bool
	// needsProbes is set if sending requests through a policy can give one.
	needsProbes bool
}

var codes = map[Code]traits{
	YAMLSyntax:          {severity: Error},
	YAMLTrap:            {severity: Error},
	InvalidDocument:     {severity: Error},
	CELSyntax:           {severity: Error},
	Undeclared:          {severity: Error},
	UnknownField:        {severity: Error},
	TypeMismatch:        {severity: Error},
	NeedsVersion:        {severity: Error},
	BreaksOnUpgrade:     {severity: Warning},
	CostLimit:           {severity: Error},
	AtomicField:         {severity: Error},
	UnguardedField:      {severity: Warning, needsIndex: true},
	NullObject:          {severity: Warning, needsIndex: true},
	PatchPath:           {severity: Warning},
	SubresourceBypass:   {severity: Warning},
	ImmutableBypass:     {severity: Warning},
	UnknownResource:     {severity: Warning, needsIndex: true},
	UnknownPolicy:       {severity: Warning, needsIndex: true},
	UnknownParamKey:     {severity: Warning, needsIndex: true},
	UnknownParam:        {severity: Warning, needsIndex: true},
	UnboundPolicy:       {severity: Info, needsIndex: true},
	NoSchema:            {severity: Info, needsIndex: true},
	UnusedVariable:      {severity: Hint},
	InvalidTest:         {severity: Error, needsTests: true},
	TestFailed:          {severity: Error, needsTests: true},
	UntestedRule:        {severity: Hint, needsTests: true},
	KaptestDiffers:      {severity: Warning, needsTests: true},
	VacuousTest:         {severity: Warning, needsTests: true},
	UnusedConditionRule: {severity: Warning},
	FleetPatch:          {severity: Warning},
	InvalidSettings:     {severity: Error},
	OverLimit:           {severity: Error},
	NotChecked:          {severity: Warning, needsIndex: true, needsProbes: true},
	MayFail:             {severity: Warning, needsIndex: true},
	ConstantCondition:   {severity: Warning, needsProbes: true},
	OrderedAsText:       {severity: Warning},
	LoosePattern:        {severity: Warning},
	InvalidMarker:       {severity: Error},
	StaleCRD:            {severity: Info, needsIndex: true},
	ContainerBypass:     {severity: Warning, needsIndex: true},
	RepeatedMutation:    {severity: Warning, needsIndex: true},
	ManifestRefused:     {severity: Error, needsIndex: true},
	BrokenAutogen:       {severity: Warning},
	NativeDiffers:       {severity: Warning},
	LockOut:             {severity: Warning, needsIndex: true, needsProbes: true},
	InvalidMutation:     {severity: Warning, needsIndex: true, needsProbes: true},
	UnusedIgnore:        {severity: Hint, needsIndex: true},
}

// Default is the code's usual severity, and "" for a name that is no code.
func (c Code) Default() Severity { return codes[c].severity }

// NeedsIndex reports whether another file of the workspace can disprove a finding of the code.
func NeedsIndex(c Code) bool { return codes[c].needsIndex }

// NeedsTests reports whether running tests can give a finding of the code.
func NeedsTests(c Code) bool { return codes[c].needsTests }

// NeedsProbes reports whether sending requests through a policy can give a finding of the code.
func NeedsProbes(c Code) bool { return codes[c].needsProbes }

// Codes lists every code by name.
func Codes() []Code { return slices.Sorted(maps.Keys(codes)) }

// CodeNames is Codes as text.
func CodeNames() []string {
	var names []string
	for _, code := range Codes() {
		names = append(names, string(code))
	}
	return names
}
