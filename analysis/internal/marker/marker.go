package marker

import (
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/pattern"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A Marker is one line of a comment that bears on a CRD's schema.
type Marker struct {
	definition
	// Decl is nil for a marker on the package, or on nothing.
	Decl *Decl
	// Location is the whole marker's, and Head that of its name.
	source.Location
	Head source.Span
	// OnItems is set if it is about the items of the list that it stands on.
	OnItems bool
	// Value is the keyword's, or an item of x-kubernetes-validations. It is nil if it cannot be read.
	Value *source.Node
	// Older is the item that controller-gen wrote before version 0.22, where that differs.
	Older *source.Node
	// OnParent is the item that the object gets which holds the field, unless the field is required.
	OnParent *source.Node
	// OneOf has the names of the fields that ExactlyOneOf or one of its kin counts.
	OneOf *source.Node
	// Fault is nil unless the marker is meant as a rule, and gives none.
	Fault *Fault
}

// A Fault is why controller-gen makes no rule of a marker.
type Fault struct {
	Span    source.Span
	Message string
	// Refused is set if it stops with an error. Else it says nothing.
	Refused bool
	// Repair may be empty.
	Repair source.Edit
}

// Refuses starts the message of a marker at which controller-gen stops.
const Refuses = "controller-gen refuses this marker: "

func refusal(span source.Span, why string) *Fault {
	return &Fault{Span: span, Message: Refuses + why, Refused: true}
}

// The keywords that are not a schema's.
const (
	Required   = "(required)"
	Optional   = "(optional)"
	Schemaless = "(schemaless)"
	Immutable  = "(immutable)"
	// ConstEnum takes the values of an enum from the package's constants.
	ConstEnum   = "(enum)"
	GroupName   = "(group)"
	VersionName = "(version)"
	Skip        = "(skip)"
	// SkipVersion keeps the version of a kind out of its CRD.
	SkipVersion       = "(skip version)"
	Scope             = "(scope)"
	StatusSubresource = "(status)"
)

// DefaultScope is that of a kind whose markers name none.
const DefaultScope = "Namespaced"

// Validations is the keyword that holds rules.
const Validations = "x-kubernetes-validations"

// IsRule reports whether the marker, which may be nil, is meant to give a CEL rule.
func (m *Marker) IsRule() bool {
	return m != nil && (m.Keyword == Validations || m.Keyword == Immutable)
}

// Heading is the place of the marker's name.
func (m *Marker) Heading() source.Location { return source.Location{File: m.File, Span: m.Head} }

// Name is the marker's as it is written, without the plus.
func (m *Marker) Name() string { return strings.TrimPrefix(m.File.Text[m.Head.Start:m.Head.End], "+") }

// ignore notes that controller-gen passes over a rule, and so never sees what else is wrong with it.
func (m *Marker) ignore(why string) {
	if m.IsRule() && (m.Fault == nil || m.Fault.Refused) {
		m.Fault, m.Value = &Fault{Span: m.Head, Message: why}, nil
	}
}

// mayBeMarker passes over most prose at a glance. A rule may have lost its plus.
func mayBeMarker(comment string) bool {
	return comment != "" && strings.IndexByte("+<kK", comment[0]) >= 0
}

// marker reads a comment, and gives nil unless it bears on a schema where it stands, or is meant as a rule.
func (r *reader) marker(comment source.Span, on target) *Marker {
	text, span := r.content(comment)
	if !mayBeMarker(text) {
		return nil
	}
	m := &Marker{Location: source.Location{File: r.Source, Span: span}}
	if strings.HasPrefix(text, "<") {
		return r.channelRule(m)
	}
	// A name runs to the first =, or else to the colon before that, where the first argument starts.
	name, _, hasValue := strings.Cut(text, "=")
	d, known := definitions()[strings.TrimPrefix(name, "+")]
	if colon := strings.LastIndex(name, ":"); !known && hasValue && colon > 0 {
		name = name[:colon]
		d, known = definitions()[strings.TrimPrefix(name, "+")]
	}
	if !known || !strings.HasPrefix(text, "+") {
		return misspeltRule(m)
	}
	m.definition, m.OnItems = d, strings.HasPrefix(name, "+"+items)
	m.Head = source.Span{Start: span.Start, End: span.Start + len(name)}
	switch {
	case d.on&on != 0 || d.on == onPackage:
		(&arguments{Marker: m, doc: r.doc, at: m.Head.End}).readAll()
	case !m.IsRule():
		return nil
	case on == onField:
		m.ignore("controller-gen ignores this marker on a field: move it to the struct type whose fields it names")
	case on == onType:
		m.ignore("controller-gen ignores this marker on a type: move it to the fields that have the type")
	}
	return m
}

var likeRule = pattern.Lazy(`^(?i)\+? ?k[a-z]{8,11}:+(?:[a-z]{9,11}:+)?(?:items:)?x-?val[a-z]{5,8}\b(?::items)?[:= ]+` +
	`(?:(rule|message)\w*(:?)=)`)

// misspeltRule gives nil unless a comment that controller-gen does not know is meant as an XValidation.
func misspeltRule(m *Marker) *Marker {
	text := m.Text()
	match := likeRule().FindStringSubmatchIndex(text)
	if match == nil {
		return nil
	}
	meant := "+" + validation + "XValidation:"
	if strings.Contains(strings.ToLower(text[:match[1]]), ":items") {
		meant = "+" + items + "XValidation:"
	}
	m.Keyword, m.Head = Validations, source.Span{Start: m.Span.Start, End: m.Span.Start + match[1]}
	meant += text[match[2]:match[4]] + "="
	m.ignore("controller-gen does not know this marker, and silently makes no rule of it: write `" + meant + "`")
	m.Fault.Repair = source.Edit{Span: m.Head, Text: meant}
	return m
}
