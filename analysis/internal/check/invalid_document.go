package check

import (
	"fmt"
	"slices"
	"strings"

	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// invalidDocument reports what the server says on apply, apart from what it says of expressions.
func invalidDocument(p *pass) {
	if !p.Kind.Strict || p.Doc.IsAssertion() {
		return
	}
	kind := kubeschema.FromAPIVersionAndKind(p.Doc.APIVersion, p.Doc.Kind)
	if _, isOutdated := outdated[kind]; isOutdated {
		return
	} else if p.Kind.Validated {
		kind.Version = p.Kind.Version // Every version of these kinds has the same fields.
	}
	v := &validation{strictReader: strictReader{pass: p, adapter: asWritten{}}, root: p.catalog.Type(kind), said: map[string]bool{}}
	if p.Kind.File != nil {
		v.root = p.Kind.File.Schema()
	}
	if v.root == nil {
		return // The version is wrong, and has been reported.
	}
	if p.Kind.Adapt != nil {
		v.adapter = p.Kind.Adapt(&p.Review)
	}
	if value, _ := v.read(p.Doc.Root, v.root).(map[string]any); p.Kind.Validated {
		value["apiVersion"], value["kind"] = kind.GroupVersion().String(), kind.Kind
		v.validate(value)
	}
}

// asWritten is the Adapter of a kind that needs none.
type asWritten struct{}

func (asWritten) Substitute(*source.Node) (any, bool) { return nil, false }
func (asWritten) Paths(err *field.Error) []string     { return []string{err.Field} }
func (asWritten) Sources(string) []fieldpath.Path     { return nil }

type validation struct {
	strictReader
	root *schema.Type
	// said holds the fields about which there is no more to say.
	said map[string]bool
}

func (v *validation) validate(value map[string]any) {
	var withheld []fieldpath.Path
	if v.Kind.Adapt == nil {
		withheld = policy.Compilable(v.host.Sites(v.Doc))
	}
	errs := byVersion(value, func(value map[string]any) field.ErrorList {
		if file := v.Kind.File; file != nil {
			return file.Validate(&v.Review, value)
		}
		return kube.Validate(v.Context, value, withheld...)
	})
	// Some come in map order. Backwards, "validations" is named before its alternative.
	slices.SortStableFunc(errs, func(a, b versionedError) int { return strings.Compare(b.Field, a.Field) })
	for _, err := range errs {
		if !v.isDerived(err.Error) && err.versions&(v.Targets|v.Targets.Later()) != 0 {
			for _, path := range v.adapter.Paths(err.Error) {
				v.refuse(fieldpath.Parse(value, path), err)
			}
		}
	}
}

// isDerived reports whether an error is about a value that the server makes of another, which is wrong too.
func (v *validation) isDerived(err *field.Error) bool {
	isWrong := func(path fieldpath.Path) bool {
		return v.Doc.Root.At(path...) == nil || v.said[path.AsServer()] || v.isOmitted(path)
	}
	return slices.ContainsFunc(v.adapter.Sources(err.Field), isWrong) || err.Detail == "requires metadata.name be non-empty"
}

// isOmitted reports whether a path leads to or into a value that the server was not shown.
func (v *validation) isOmitted(path fieldpath.Path) bool {
	return slices.ContainsFunc(v.omitted, func(omitted fieldpath.Path) bool {
		shared := min(len(omitted), len(path))
		return slices.Equal(omitted[:shared], path[:shared])
	})
}

// refuse reports one of the server's errors, unless it follows from what is reported already.
func (v *validation) refuse(path []any, versioned versionedError) {
	err := versioned.Error
	node := v.Doc.Root.At(path...)
	if node == nil {
		node = offender(v.Doc.Root.Nearest(path...), path, err)
	}
	if node != nil {
		path = node.Steps()
	}
	holder := v.Doc.Root.Nearest(path...)
	if depth := len(holder.Steps()) + 1; depth < len(path) && holder.Kind == source.Mapping &&
		!strings.Contains(err.Field, "annotations[") {
		path, err = path[:depth], field.Required(nil, "") // All that it would hold is missing too.
	}
	// The server makes several complaints about one value, and one complaint about each of two alternatives.
	topic := holder.Path()
	if node == nil && !strings.Contains(err.Detail, " or ") {
		topic = fmt.Sprint(path...)
	}
	said := v.said[topic]
	v.said[topic] = true
	if said || v.isOmitted(path) || v.Doc.Partial && !v.certain(node, err) {
		return
	}
	if node == nil {
		v.report(v.missing(holder, path, err))
	} else {
		v.ReportOn(versioned.versions, refused(node, err).Because(versioned.causes...))
	}
}

// offender finds the item that an error is about, where the server leaves the indexes out of its path.
func offender(nearest *source.Node, path []any, err *field.Error) *source.Node {
	for _, item := range nearest.Items() {
		key, _ := path[len(path)-1].(string)
		for _, value := range item.Get(key).Items() {
			if value.Text == fmt.Sprint(err.BadValue) {
				return value
			}
		}
	}
	return nil
}

// certain reports whether an error holds whatever a template or a patched document adds.
func (v *validation) certain(node *source.Node, err *field.Error) bool {
	if node == nil || node.Kind != source.Scalar || node.IsNull() {
		return false
	}
	// An adapted document is one whose fields constrain each other.
	return err.Type == field.ErrorTypeNotSupported || err.Type == field.ErrorTypeInvalid && v.Kind.Adapt == nil && node.Name != "key"
}
