package marker

import (
	"strings"
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A target is a set of places in which a marker counts.
type target int

const (
	onPackage target = 1 << iota
	onType
	onField
)

// A definition is what controller-gen knows of a marker's name.
type definition struct {
	// Keyword is what it sets in the schema.
	Keyword string
	// Since is the first minor version of controller-gen 0 that knows it, if that is later than 14.
	Since int
	// Gated is set if only some variants of a CRD get it.
	Gated bool

	on   target
	read func(*arguments) *source.Node
}

const (
	validation = "kubebuilder:validation:"
	items      = validation + "items:"
	// Newest is the last minor version of controller-gen 0 whose markers are known.
	Newest = 23
)

var definitions = sync.OnceValue(func() map[string]definition {
	const onBoth = onType | onField
	flag, number, boolean, text := (*arguments).flag, (*arguments).number, (*arguments).boolean, (*arguments).string
	all := map[string]definition{
		"groupName":        {Keyword: GroupName, on: onPackage, read: text},
		"versionName":      {Keyword: VersionName, on: onPackage, read: text},
		"kubebuilder:skip": {Keyword: Skip, on: onPackage, read: flag},

		"kubebuilder:skipversion":        {Keyword: SkipVersion, on: onType, read: flag},
		"kubebuilder:resource":           {Keyword: Scope, on: onType, read: (*arguments).scope},
		"kubebuilder:subresource:status": {Keyword: StatusSubresource, on: onType, read: flag},

		validation + "Optional":   {Keyword: Optional, on: onField | onPackage, read: flag},
		validation + "Required":   {Keyword: Required, on: onField, read: flag},
		"optional":                {Keyword: Optional, on: onField, read: flag},
		"required":                {Keyword: Required, Since: 16, on: onField, read: flag},
		"k8s:optional":            {Keyword: Optional, Since: 20, on: onField, read: flag},
		"k8s:required":            {Keyword: Required, Since: 20, on: onField, read: flag},
		validation + "Schemaless": {Keyword: Schemaless, on: onField, read: flag},
		"k8s:enum":                {Keyword: ConstEnum, on: onType, read: flag},

		"nullable":            {Keyword: "nullable", on: onField, read: flag},
		"kubebuilder:default": {Keyword: "default", on: onField, read: (*arguments).anything},
		"default":             {Keyword: "default", Since: 16, on: onField, read: (*arguments).json},
		"listType":            {Keyword: "x-kubernetes-list-type", on: onBoth, read: text},
		"listMapKey":          {Keyword: "x-kubernetes-list-map-keys", on: onBoth, read: text},
		"k8s:listType":        {Keyword: "x-kubernetes-list-type", Since: 22, on: onBoth, read: text},
		"k8s:listMapKey":      {Keyword: "x-kubernetes-list-map-keys", Since: 22, on: onBoth, read: text},
		"k8s:maxItems":        {Keyword: "maxItems", Since: 23, on: onField, read: (*arguments).remarkedNumber},
		"k8s:minimum":         {Keyword: "minimum", Since: 23, on: onField, read: (*arguments).remarkedNumber},
		"k8s:maximum":         {Keyword: "maximum", Since: 23, on: onField, read: (*arguments).remarkedNumber},

		"kubebuilder:pruning:PreserveUnknownFields": {Keyword: "x-kubernetes-preserve-unknown-fields", on: onBoth, read: flag},
		validation + "EmbeddedResource":             {Keyword: "x-kubernetes-embedded-resource", on: onField, read: flag},

		"k8s:immutable":             {Keyword: Immutable, Since: 21, on: onField, read: flag},
		validation + "AtMostOneOf":  {Keyword: Validations, Since: 19, on: onType, read: atMostOne.read},
		validation + "ExactlyOneOf": {Keyword: Validations, Since: 19, on: onType, read: exactlyOne.read},
		validation + "AtLeastOneOf": {Keyword: Validations, Since: 20, on: onType, read: atLeastOne.read},

		"openshift:validation:FeatureGateAwareXValidation": {Keyword: Validations, Gated: true, on: onBoth, read: gatedRule.read},
		"openshift:validation:FeatureSetAwareXValidation":  {Keyword: Validations, Gated: true, on: onBoth, read: gatedRule.read},
	}
	for name, d := range map[string]definition{
		"Maximum": {read: number}, "Minimum": {read: number}, "MultipleOf": {read: number},
		"ExclusiveMaximum": {read: boolean}, "ExclusiveMinimum": {read: boolean}, "UniqueItems": {read: boolean},
		"MaxLength": {read: number}, "MinLength": {read: number}, "MaxItems": {read: number}, "MinItems": {read: number},
		"MaxProperties": {read: number}, "MinProperties": {read: number},
		"Pattern": {read: text}, "Format": {read: text}, "Type": {read: text}, "Enum": {read: (*arguments).values},
		"XPreserveUnknownFields": {Keyword: "x-kubernetes-preserve-unknown-fields", read: flag},
		"XEmbeddedResource":      {Keyword: "x-kubernetes-embedded-resource", read: flag},
		"XIntOrString":           {Keyword: "x-kubernetes-int-or-string", read: flag},
		"XValidation":            {Keyword: Validations, read: plainRule.read},
	} {
		if d.on = onBoth; d.Keyword == "" {
			d.Keyword = strings.ToLower(name[:1]) + name[1:]
		}
		all[validation+name] = d
		d.Since = 15
		all[items+name] = d
	}
	return all
})

// IsKeyword reports whether some marker sets a keyword of a schema.
func IsKeyword(name string) bool { return keywords()[name] }

var keywords = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for _, d := range definitions() {
		set[d.Keyword] = !strings.HasPrefix(d.Keyword, "(")
	}
	return set
})
