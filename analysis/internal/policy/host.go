package policy

import (
	"context"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A Host is a program that runs CEL from YAML, such as the API server's admission or a scheduler.
// It is all that the checks, the cost estimate and the editor's queries know about that program.
type Host struct {
	// Runner names it in a sentence: "the server".
	Runner string
	// Failure says what comes of an expression that fails, after the name of its subject: "is refused with %q".
	Failure string
	Kinds   []*Kind
	// Libraries gives its functions and macros, for a minor version of Kubernetes.
	Libraries func(minor int) *cel.Env
	// Functions documents those of its own, by the ID of each overload. It may be nil.
	Functions func() map[string]Function
	// Standalone is set if it sets up cel-go itself, and not as Kubernetes does. No version of Kubernetes then changes
	// what it accepts, each function costs 1, and a bad literal fails only when it runs.
	Standalone bool
	Dialect
	// Typed is set if its compiler knows the fields of objects. To any other an object is dyn, and a map when it runs.
	Typed bool
	// ListTests has the functions that test for a list with items in their argument, each with the name of that list.
	ListTests map[string]string
	// Presets are the fields of `variables` that it defines for every policy.
	Presets []*Input
	// Lacks says what to write in place of a variable that the API server has, and it has not.
	Lacks map[string]string
	Order Order
	// Subjects lists what the expressions of a site's owner run on, and at least one. It is nil under the order BySchema.
	Subjects func(*Site, *lookup.World) []*Subject
	// Estimate gives the cost by which it accepts or refuses an expression. If it is nil, cost is estimated from the
	// schema under the order BySchema, and else from assumed sizes.
	Estimate func(Expression) uint64
	// Check finds what is wrong with one of its documents besides the expressions. It may be nil.
	Check func(*Review)
	// Settings describes a file of its own that has no kind. It may be nil.
	Settings *Settings
}

// OwnFunction finds what the host itself says of an overload.
func (h *Host) OwnFunction(overload string) (_ Function, isOwn bool) {
	if h.Functions == nil {
		return Function{}, false
	}
	described, isOwn := h.Functions()[overload]
	return described, isOwn
}

// A Function is what an environment does not say of an overload.
type Function struct {
	Parameters []string
	// Doc is Markdown.
	Doc string
}

// An Order is the way in which the expressions of one owner guard each other.
type Order int

const (
	// AsAdmission runs match conditions first, as if joined by &&, and then variables and rules.
	AsAdmission Order = iota
	// BySchema runs each rule on the values that its schema node describes. Any rule may refuse the object.
	BySchema
	// InSequence runs the expressions of one name in order, until one is false or fails.
	InSequence
	// Together runs conditions as if joined by &&, so that they guard each other in any order.
	Together
	// AsAuthentication runs mappings, and then rules. Any that fails or is false rejects the subject, so none guards another.
	AsAuthentication
)

// A Kind is a kind of document that a host reads, in any version.
type Kind struct {
	kinds.Kind
	// Version is the one to suggest where a header has none.
	Version string
	// OwnPaths identify the kind where the header does not, such as "spec.validations".
	OwnPaths []string
	// ByName takes a document whose apiVersion a template decides to be of this kind, if it has the name.
	ByName bool
	// AnyName makes it stand for every kind of its group.
	AnyName bool
	// Words, if there are any, are what a document must mention to be checked. They are for a kind that seldom holds CEL.
	Words []string
	// OtherGroups also have a kind of this name, and so are no typos for its group.
	OtherGroups []string
	// Owners lists what the expressions of a document run for, each as a Site with what they have in common.
	Owners   func(root *source.Node) []Site
	Sections []Section
	// Strict holds the fields against the built-in schema. Validated also asks the API server's validation.
	Strict, Validated bool
	// File is set for a kind that is not built in. Strict and Validated then go by it.
	File *FileFormat
	// Fields is for a kind that is neither built in nor has a File. Completion offers them, and a document may have others.
	Fields func() *schema.Type
	// Choices are values to offer, where the schema lists none.
	Choices []Choice
	// Adapt prepares a document for that validation. It may be nil.
	Adapt func(*Review) Adapter
	// Generates gives the documents that a controller makes of one, which are checked in its place. It may be nil.
	Generates func(*source.Document) []Generated
	// Copies gives the policies that the host makes of one, and runs beside it. It may be nil.
	Copies func(*source.Document) []*Copy
}

// A Choice is the values of the scalars at a path from a document's root, as Descend takes it.
type Choice struct {
	Path   string
	Values []string
}

// A FileFormat is the schema and the validation of a kind, in all its versions.
type FileFormat struct {
	Schema func() *schema.Type
	// Validate is given the document without what does not fit the schema. It leaves the compiling of expressions to others.
	Validate func(r *Review, value map[string]any) field.ErrorList
}

// A Generated is a document that a controller makes of another, whose spans it has.
type Generated struct {
	Doc *source.Document
	// Name tells it from the others in a sentence.
	Name string
	// Added is the span of every node that is not written in the other.
	Added source.Span
}

// A Review is one document that a host checks.
type Review struct {
	Context context.Context
	Doc     *source.Document
	Kind    *Kind
	World   *lookup.World
	// Targets are the versions that must accept it. Version is the oldest of them, for which its expressions are compiled.
	Targets     release.Set
	Version     int
	Expressions []Expression
	Report      func(diag.Diagnostic)
}

// ReportOn reports what holds on some versions of Kubernetes, if those include a target or a later one.
func (r *Review) ReportOn(affected release.Set, d diag.Diagnostic) {
	if d, matters := diag.OnVersions(d, affected, r.Targets); matters {
		r.Report(d)
	}
}

// An Adapter stands between a document and the API server's validation of it.
type Adapter interface {
	// Substitute gives another value for a node, or nil to leave it out. It reports false for a node that stays.
	Substitute(*source.Node) (any, bool)
	// Paths gives the places in the document of one of the server's errors: none if it is not worth a report.
	Paths(*field.Error) []string
	// Sources gives the fields from which the server derives a field, and whose mistakes it repeats there.
	Sources(name string) []fieldpath.Path
}

// Settings is a file that is known by its name.
type Settings struct {
	Is    func(path string) bool
	Check func(*lookup.World) []diag.Diagnostic
}

// KindOf finds the kind of a document, or gives nil if the host does not check it.
func (h *Host) KindOf(doc *source.Document) *Kind {
	for _, kind := range h.Kinds {
		isNamed := kind.ByName && doc.Kind == kind.Kind.Kind && source.IsPlaceholder(doc.APIVersion) ||
			kind.AnyName && doc.Kind != "" && doc.Group() == kind.Group
		if (kind.Kind == doc.GroupKind() || isNamed) && kind.Concerns(doc) {
			return kind
		}
	}
	return nil
}

// Concerns reports whether a document that is meant to be of the kind has anything to check.
func (k *Kind) Concerns(doc *source.Document) bool {
	text := doc.File.Text[doc.Span.Start:doc.Span.End]
	return k.Words == nil || slices.ContainsFunc(k.Words, func(word string) bool { return strings.Contains(text, word) })
}

// Hosts is a list of hosts, no two of which read the same kind.
type Hosts []*Host

// Of finds who reads a document. It gives nil twice for one that is not ours.
func (all Hosts) Of(doc *source.Document) (*Host, *Kind) {
	for _, host := range all {
		if kind := host.KindOf(doc); kind != nil {
			return host, kind
		}
	}
	return nil, nil
}

// Reads reports whether a document holds CEL or binds a policy.
func (all Hosts) Reads(doc *source.Document) bool {
	host, _ := all.Of(doc)
	return host != nil
}

// Sites lists the expressions of a document, whoever reads it.
func (all Hosts) Sites(doc *source.Document) []*Site {
	if host, _ := all.Of(doc); host != nil {
		return host.Sites(doc)
	}
	return nil
}

// Kinds lists the kinds of all the hosts.
func (all Hosts) Kinds() []*Kind {
	var found []*Kind
	for _, host := range all {
		found = append(found, host.Kinds...)
	}
	return found
}

// SettingsAt describes a file if it is the settings of some host, and else gives nil.
func (all Hosts) SettingsAt(path string) *Settings {
	for _, host := range all {
		if host.Settings != nil && host.Settings.Is(path) {
			return host.Settings
		}
	}
	return nil
}
