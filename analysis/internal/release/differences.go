package release

import (
	"fmt"
	"slices"
)

// A Difference is something that the releases before one do otherwise than the linked release. Which CEL libraries and API
// versions each has is not among them: the linked release says that itself.
type Difference int

// The differences. docs/kubernetes-versions.md lists them, and a test holds it to the table below.
const (
	// In the estimate by which an expression is accepted.
	EqualityEstimate Difference = iota
	DynSize
	OptionalScalarSize
	OptMapSize
	ComputedItemSize
	IntOrStringSize
	MatchesCost // also when it runs
	NameSize

	// In what else a document may hold.
	OptionalTypeName
	SelectableFields
	FormatArguments
	ComputedFormat
	ReservedWords
	ChainedOptMap
	ListHelpers
	Surrogates
	NameFormatsInDefaults
	MultipleAllocations
	NumberFormats // also in a custom resource
	Backticks
	DerivedAttributes

	// In the files that configure the API server.
	AuthorizationV1
	AnonymousEndpoints
	ReservedExtraKeys
	RequestSelectors
	AuthenticationV1
	IssuerEgress
	WebhookCacheSwitches
	EscapedClaims

	// In the answer to a request.
	LibraryCost
	IndexOutOfRange
	TooLongMessage
	ContainsCIDR
	PodGeneration
	LastIndexOfEmpty
	NameFormats
	RuleMessageValue
	PlainOrValue
	EmptyObjectIsZero
	PrefixCost
	EmptySubstring
	NegativeRange
	LeadingDot
	PatchOfInitializers
	AuditedFailures

	count
)

// A row says what a difference is.
type row struct {
	// Since is the first version that does as the linked one.
	Since int
	// First is set if the versions before it do as the linked one too.
	First int
	// Before says what the older ones do, as the end of a sentence that starts "before 1.N,".
	Before string
	// Advice says what works on either side. It may be empty.
	Advice string
	// Names are the functions, macros and types that the older ones lack.
	Names []string
	// Calls are the functions that the older ones run otherwise.
	Calls []string
	// Formats are those of a schema that the older ones do not enforce.
	Formats []string
}

var table = [count]row{
	EqualityEstimate: {
		Since: 32, Before: "the cost of `==` on quantities, IPs or CIDRs, and of `==` or `!=` on URLs, has no bound",
		Advice: "use `compareTo`, `containsIP` or `containsCIDR`, or compare the texts",
	},
	DynSize: {Since: 33, Before: "the size of `dyn(x)` is unknown", Advice: "do without `dyn`"},
	OptionalScalarSize: {
		Since: 33, Before: "the cost of comparing two optional numbers, booleans or durations has no bound",
		Advice: "compare `hasValue()`, and what `orValue` gives",
	},
	OptMapSize: {
		Since: 33, Before: "the variable of `optMap` or `optFlatMap` is sized as if it were `self`, where later it has no size",
		Advice: "test the field with `has()`, and read it directly",
	},
	ComputedItemSize: {
		Since: 33, Before: "an item of a literal or of a computed list is sized as if it were `self`, and a loop's result as its list",
		Advice: "read the fields directly, or loop over the list that the schema bounds",
	},
	IntOrStringSize: {
		Since: 34, Before: "`maxLength` on an int-or-string is ignored, and it counts as 3 MiB",
		Advice: "check its text with the schema's `pattern`, which costs nothing",
	},
	MatchesCost: {
		Since: 37, Before: "`matches(text, pattern)` as a function costs 1, whatever the size of the text", Calls: []string{"matches"},
	},
	NameSize: {
		Since: 37, Before: "`metadata.name` and `generateName` count as 3 MiB, and not as 253 and 252 characters",
		Advice: "declare `apiVersion`, `kind` and `metadata` in the schema, with a `maxLength` on both `name` and `generateName`",
	},

	OptionalTypeName: {Since: 31, Before: "there is no name `optional_type`", Names: []string{"optional_type"}},
	SelectableFields: {Since: 31, Before: "a CRD's `selectableFields` are dropped"},
	FormatArguments: {
		Since: 31, Before: "a format string that does not fit its arguments is accepted, and fails when it runs",
		Advice: "give it one argument of the right type for each `%` clause",
	},
	ComputedFormat: {
		Since: 32, First: 31, Before: "`format` on a text that is no literal crashes the request, but not yet on 1.30",
		Advice: "call it on a literal, or join the texts with `+`",
	},
	ChainedOptMap: {
		Since:  32,
		Before: "`optMap` and `optFlatMap` do not compile after one of themselves, `map`, `filter`, `[]`, `{}` or `optional.none()`",
		Advice: "nest them, or test the field with `has()`",
	},
	ReservedWords: {Since: 32, Before: "a field whose name is a reserved word must be escaped, as in `self.__namespace__`"},
	ListHelpers: {
		Since: 33, Before: "there is no `first`, `last`, `existsOne`, `unwrapOpt` or `optional.unwrap`",
		Names: []string{"first", "last", "existsOne", "unwrapOpt", "optional.unwrap"},
	},
	Surrogates: {
		Since: 33, Before: "the escape of a surrogate in a string is accepted, and stands for U+FFFD",
		Advice: "write the character itself, or as one `\\U` escape of eight digits",
	},
	NameFormatsInDefaults: {
		Since: 34, Before: "a default is not held to the formats `k8s-short-name` and `k8s-long-name`",
		Advice: "change the default, or remove the format", Formats: nameFormats,
	},
	MultipleAllocations: {Since: 36, Before: "a device has no `allowMultipleAllocations`"},
	NumberFormats: {
		Since: 36, Before: "a number is not held to the formats `int32` and `float`, nor the bounds of an integer to its type",
		Advice: "change the number, or use the format `int64` or `double`", Formats: []string{"int32", "float"},
	},
	Backticks:         {Since: 37, Before: "a name cannot be in backticks"},
	DerivedAttributes: {Since: 37, Before: "a request for devices has no `derivedAttributes`"},

	AuthorizationV1: {Since: 32, Before: "an AuthorizationConfiguration has no `v1`", Advice: "use `v1beta1`"},
	AnonymousEndpoints: {
		Since: 32, Before: "an AuthenticationConfiguration has no `anonymous`, except in 1.31 with a feature gate",
		Advice: "use the flag `--anonymous-auth`",
	},
	ReservedExtraKeys: {
		Since: 32, Before: "an `extra` of a token's user may have a key under `k8s.io` or `kubernetes.io`",
		Advice: "use a domain of your own",
	},
	RequestSelectors: {Since: 32, Before: "an authorizer's `request` has no `fieldSelector` or `labelSelector`"},
	AuthenticationV1: {Since: 34, Before: "an AuthenticationConfiguration has no `v1`", Advice: "use `v1beta1`"},
	IssuerEgress:     {Since: 34, Before: "an issuer of tokens has no `egressSelectorType`", Advice: "remove it"},
	WebhookCacheSwitches: {
		Since: 34, Before: "an authorizer has no `cacheAuthorizedRequests` or `cacheUnauthorizedRequests`",
		Advice: "set a short TTL",
	},
	EscapedClaims: {Since: 34, Before: "a key of `claims` or `user.extra` is not found by an escaped name, such as `a__dot__b`"},

	LibraryCost: {
		Since: 32, Before: "a policy's calls of Kubernetes' libraries, such as `lowerAscii` and `check`, cost 1 whatever their size",
	},
	IndexOutOfRange: {
		Since: 32, Before: "`indexOf` on `''`, and it or `lastIndexOf` with an offset past the end, fail with \"index out of range\"",
		Advice: "use `contains`, or test the size of the text first", Calls: []string{"indexOf", "lastIndexOf"},
	},
	TooLongMessage: {
		Since: 32, Before: "the message of `maxLength` is \"may not be longer than N\"", Advice: "expect only \"Too long\"",
	},
	ContainsCIDR: {
		Since: 33, Before: "`containsCIDR` is true only of a network that starts at the same address, except in late patches of 1.32",
		Advice: "use `containsIP`, and compare the `prefixLength()` of both", Calls: []string{"containsCIDR"},
	},
	PodGeneration: {Since: 33, Before: "a Pod has no `metadata.generation`", Advice: "test it with `has()`"},
	LastIndexOfEmpty: {
		Since: 34, Before: "`lastIndexOf` on `''` fails with \"index out of range\"",
		Advice: "use `contains`, or test the size of the text first", Calls: []string{"lastIndexOf"},
	},
	NameFormats: {
		Since: 35, Before: "a custom resource is not held to the formats `k8s-short-name` and `k8s-long-name`", Formats: nameFormats,
	},
	RuleMessageValue: {
		Since: 35, Before: "the refusal by a CRD's rule shows the type of the value, such as \"string\", in place of the value",
		Advice: "expect only the rule's own message",
	},
	PlainOrValue: {
		Since: 37, Before: "`or` and `orValue` on a value that is no optional give that value",
		Advice: "read the field with `.?`", Calls: []string{"or", "orValue"},
	},
	EmptyObjectIsZero: {
		Since: 37, Before: "`optional.ofNonZeroValue` gives none for an empty object of a built-in kind",
		Advice: "test its `size()`", Calls: []string{"optional.ofNonZeroValue"},
	},
	PrefixCost: {
		Since: 37, Before: "the cost of `startsWith` and `endsWith` grows with the text, and not with the prefix",
		Calls: []string{"startsWith", "endsWith"},
	},
	EmptySubstring: {
		Since: 37, Before: "`indexOf('', n)` and `lastIndexOf('', n)` give `n`, even if it is outside the text",
		Calls: []string{"indexOf", "lastIndexOf"},
	},
	NegativeRange: {
		Since: 37, Before: "`lists.range` of a negative number is empty, and does not fail", Advice: "test the number first",
		Calls: []string{"lists.range"},
	},
	LeadingDot: {
		Since: 37, Before: "a name with a leading dot, as in `.request`, reads a loop's variable of that name",
		Advice: "rename the loop's variable",
	},
	PatchOfInitializers: {
		Since:  37,
		Before: "a JSON patch whose value is a list of initializers drops the connection, except in late patches of 1.35 and 1.36",
		Advice: "write the items as maps",
	},
	AuditedFailures: {Since: 37, Before: "the audit annotation of failed validations has only the first"},
}

var nameFormats = []string{"k8s-short-name", "k8s-long-name"}

// String says what the older releases do, and what works on either side.
func (d Difference) String() string {
	text := fmt.Sprintf("before 1.%d, %s", d.Since(), table[d].Before)
	if advice := table[d].Advice; advice != "" {
		text += "; " + advice
	}
	return text
}

// Calls reports whether the older releases run a function otherwise.
func (d Difference) Calls(function string) bool { return slices.Contains(table[d].Calls, function) }

// Since is the first version that does as the linked one.
func (d Difference) Since() int { return table[d].Since }

// Older gives the versions that do otherwise.
func (d Difference) Older() Set { return Before(d.Since()) & From(table[d].First) }

// Newer gives the versions from Since on.
func (d Difference) Newer() Set { return From(d.Since()) }

// SinceOf gives the first version that has a function, a macro or a type which the linked libraries offer to all, or 0.
func SinceOf(name string) int {
	for i := range table {
		if slices.Contains(table[i].Names, name) {
			return table[i].Since
		}
	}
	return 0
}
