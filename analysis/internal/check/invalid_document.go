package check

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// invalidDocument reports what the server says on apply, apart from what it says of expressions.
func invalidDocument(p *pass) {
	if !isPolicy(p.doc) && !isBinding(p.doc) && (!isCRD(p.doc) || strings.HasSuffix(p.doc.APIVersion, "/v1beta1")) || p.doc.IsAssertion() {
		return
	}
	// Every version of these kinds has the fields of v1.
	kind := schema.GVK{Group: p.doc.Group(), Version: "v1", Kind: p.doc.Kind}
	v := &validation{strictReader: strictReader{pass: p}, root: p.catalog.Type(kind), said: map[string]bool{}}
	if v.substitute = v.withoutAuditExpression; isCRD(p.doc) {
		v.substitute = checkRules(p).substitute
	}
	value, _ := v.read(p.doc.Root, v.root).(map[string]any)
	value["apiVersion"], value["kind"] = kind.GroupVersion().String(), kind.Kind
	for _, err := range serverErrors(p, kind, value) {
		if v.derived(err) {
			continue
		}
		if !isCRD(p.doc) {
			v.refuse(kube.ParsePath(value, err.Field), err)
			continue
		}
		for _, path := range crdPaths(p.doc, err) {
			v.refuse(kube.ParsePath(value, path), err)
		}
	}
}

type validation struct {
	strictReader
	root *schema.Type
	// said holds the fields about which there is no more to say.
	said map[string]bool
}

// withoutAuditExpression spares the server's validation the one expression that it would compile.
func (v *validation) withoutAuditExpression(node *source.Node) (any, bool) {
	const longest = 5 * 1024
	text := strings.TrimSpace(node.Text)
	if node.Name != "valueExpression" || text == "" || len(text) > longest {
		return nil, false
	}
	v.said[node.Path()] = true
	return nil, true
}

// validations are keyed by a document without most of its expressions and descriptions, so typing in one is free.
var validations = sync.OnceValue(func() *lru.Cache[[sha256.Size]byte, field.ErrorList] {
	cache, _ := lru.New[[sha256.Size]byte, field.ErrorList](256) // fails only for a size below 1
	return cache
})

func serverErrors(p *pass, kind schema.GVK, value map[string]any) field.ErrorList {
	data, err := json.Marshal(value)
	if err != nil {
		return field.ErrorList{field.Invalid(nil, nil, err.Error())}
	}
	key := sha256.Sum256(data)
	errs, ok := validations().Get(key)
	if ok {
		return errs
	}
	object, problems := kube.Decode(value)
	for _, problem := range problems {
		errs = append(errs, &field.Error{Type: field.ErrorTypeInvalid, Field: kube.FormatPath(problem.Path), Detail: problem.Message})
	}
	if object != nil {
		errs = append(errs, kube.ValidateStructure(p.ctx, kind.GroupKind(), object)...)
	}
	// Some come in map order. Backwards, "validations" is named before its alternative.
	slices.SortStableFunc(errs, func(a, b *field.Error) int { return strings.Compare(b.Field, a.Field) })
	if p.ctx.Err() == nil {
		validations().Add(key, errs)
	}
	return errs
}

// derived reports whether an error is about a value that the server makes of another, which is wrong too.
func (v *validation) derived(err *field.Error) bool {
	wrong := func(path ...any) bool {
		return v.doc.Root.At(path...) == nil || v.said[kube.FormatPath(path)] ||
			slices.ContainsFunc(v.omitted, func(omitted []any) bool { return related(omitted, path) })
	}
	switch err.Field {
	case "spec.names.singular", "spec.names.listKind":
		return wrong("spec", "names", "kind")
	case "metadata.name":
		return isCRD(v.doc) && (wrong("spec", "names", "plural") || wrong("spec", "group"))
	}
	return err.Detail == "requires metadata.name be non-empty"
}

// refuse reports one of the server's errors, unless it follows from what is reported already.
func (v *validation) refuse(path []any, err *field.Error) {
	node := v.doc.Root.At(path...)
	if node == nil {
		node = offender(v.doc.Root.Nearest(path...), path, err)
	}
	if node != nil {
		path = node.Steps()
	}
	holder := v.doc.Root.Nearest(path...)
	if depth := len(holder.Steps()) + 1; depth < len(path) && holder.Kind == source.Mapping && !strings.Contains(err.Field, "annotations[") {
		path, err = path[:depth], field.Required(nil, "") // All that it would hold is missing too.
	}
	// The server makes several complaints about one value, and one complaint about each of two alternatives.
	topic := holder.Path()
	if node == nil && !strings.Contains(err.Detail, " or ") {
		topic = fmt.Sprint(path...)
	}
	said := v.said[topic]
	v.said[topic] = true
	if said || slices.ContainsFunc(v.omitted, func(omitted []any) bool { return related(omitted, path) }) || v.doc.Partial && !v.certain(node, err) {
		return
	}
	if node == nil {
		v.report(v.missing(holder, path, err))
	} else {
		v.report(refused(node, err))
	}
}

// related reports whether one path leads to the other.
func related(a, b []any) bool {
	shared := min(len(a), len(b))
	return slices.Equal(a[:shared], b[:shared])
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
	return err.Type == field.ErrorTypeNotSupported || err.Type == field.ErrorTypeInvalid && !isCRD(v.doc) && node.Name != "key"
}
