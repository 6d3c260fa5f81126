package check

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A strictReader holds a document against the schema of its kind. The server's decoder
// stops at the first wrong type and gives no place; this reports each mistake where
// it is, and leaves it out of the value that goes on to the server's validation.
type strictReader struct {
	*pass
	// omitted are the paths that the value lacks, though the document has or means them.
	omitted []fieldpath.Path
	adapter policy.Adapter
	// lenient is set below a CRD's items and additionalProperties, where the server does not decode strictly.
	lenient bool
}

// filledIn are what `kubectl get` shows, and the server sets for itself.
var filledIn = map[string]bool{
	"status": true, "metadata.managedFields": true, "metadata.uid": true, "metadata.resourceVersion": true,
	"metadata.creationTimestamp": true, "metadata.generation": true, "metadata.selfLink": true,
}

// read gives a node's value without what is wrong in it, or nil.
func (s *strictReader) read(node *source.Node, t *schema.Type) any {
	if node.Kind == source.Scalar && node.Templated() {
		s.omitted = append(s.omitted, node.Steps())
		return nil
	}
	if node.IsNull() {
		return nil
	}
	if strings.HasPrefix(t.Name, "JSONSchemaPropsOr") && node.Kind == source.Mapping {
		defer func(was bool) { s.lenient = was }(s.lenient)
		for s.lenient = true; t.Name != "JSONSchemaProps"; {
			t = t.Parent
		}
	}
	if want := mismatch(node, t); want != "" {
		s.wrongType(node, t, want)
		s.omitted = append(s.omitted, node.Steps())
		return nil
	}
	if t.Name == "JSONSchemaProps" {
		s.checkEnum(node)
	}
	value := s.readContent(node, t)
	if other, ok := s.adapter.Substitute(node); ok {
		return other
	}
	return value
}

func (s *strictReader) readContent(node *source.Node, t *schema.Type) any {
	switch t.Kind {
	case schema.List:
		items := make([]any, len(node.Children))
		for i, item := range node.Children {
			items[i] = s.read(item, t.Elem())
		}
		return items
	case schema.Map, schema.Object:
		fields := make(map[string]any, len(node.Children))
		for _, field := range node.Children {
			fieldType := t.Elem()
			if t.Kind == schema.Object {
				fieldType = t.Field(field.Name).Type()
			}
			switch {
			case field.Key.Templated() || s.Doc.Partial && strings.HasPrefix(field.Name, "$"): // such as $patch
			case fieldType == nil && t.Open:
			case fieldType == nil:
				s.unknownField(field, t)
			case !filledIn[fieldType.Path]:
				if value := s.read(field, fieldType); value != nil || t.Kind == schema.Map {
					fields[field.Name] = value
				}
			}
		}
		return fields
	}
	return node.Value()
}

// mismatch says what a node should be, or "" if it is that.
func mismatch(node *source.Node, t *schema.Type) string {
	var value any
	if node.Kind == source.Scalar {
		value = node.Value()
	}
	_, isString := value.(string)
	_, isBool := value.(bool)
	integer, isInt := value.(int64)
	number, isFloat := value.(float64)
	switch {
	case t.Kind == schema.List && node.Kind != source.Sequence:
		return "a list"
	case (t.Kind == schema.Object || t.Kind == schema.Map) && node.Kind != source.Mapping,
		t.Name == "JSONSchemaPropsOrArray" && node.Kind == source.Scalar:
		return "a mapping"
	case t.Name == "JSONSchemaPropsOrBool" && !isBool:
		return "a mapping or a boolean"
	case t.Kind == schema.String && !isString:
		return "a string"
	case t.Kind == schema.Bool && !isBool:
		return "a boolean"
	case t.Kind == schema.Int && !isInt && (!isFloat || number != math.Trunc(number)):
		return "an integer"
	case t.Format == "int32" && integer != int64(int32(integer)):
		return "a 32-bit integer"
	case t.Kind == schema.Double && !isInt && !isFloat:
		return "a number"
	}
	return ""
}

func (s *strictReader) wrongType(node *source.Node, t *schema.Type, want string) {
	d := diag.New(diag.InvalidDocument, node.Head(), "%s must be %s, %s", nameOf(node), want, howItReads(node))
	rewrite := func(title, text string, safe bool) {
		d = d.WithFix(diag.Fix{Title: title, Edits: node.Rewrite(text), Safe: safe})
	}
	_, numberErr := strconv.ParseInt(node.Text, 10, 32)
	switch {
	case node.Kind != source.Scalar || node.Style == source.Literal || node.Style == source.Folded:
	case t.Kind == schema.String:
		d = needsToBeString(node)
	case t.Kind == schema.Bool && (node.Text == "true" || node.Text == "false"), t.Kind == schema.Int && numberErr == nil:
		rewrite("Remove the quotes", node.Text, true)
	case t.Kind == schema.List && t.Elem().Kind == schema.String:
		rewrite("Make it a list", "["+node.Location().Text()+"]", !strings.ContainsAny(node.Text, ", "))
	}
	s.report(d)
}

// checkEnum reports a choice such as `off` that is meant as a string. The server accepts the CRD, and then refuses that string.
func (s *strictReader) checkEnum(node *source.Node) {
	if node.Get("type").Str() != "string" {
		return
	}
	for _, choice := range node.Get("enum").Items() {
		if _, isString := choice.Value().(string); !isString && choice.Kind == source.Scalar && !choice.IsNull() {
			s.report(needsToBeString(choice).As(diag.Warning))
		}
	}
}

func needsToBeString(node *source.Node) diag.Diagnostic {
	return diag.New(diag.InvalidDocument, node.Head(), "%s must be a string, %s; put it in quotes", nameOf(node), howItReads(node)).
		WithFix(diag.Fix{Title: "Quote the value", Edits: node.Rewrite(source.Quote(node.Location().Text())), Safe: true})
}

// nameOf names a field, or an item by its list.
func nameOf(node *source.Node) string {
	if node.Key == nil && node.Parent != nil {
		return "an item of " + nameOf(node.Parent)
	}
	return "`" + node.Name + "`"
}

func howItReads(node *source.Node) string {
	switch value := node.Value().(type) {
	case []any:
		return "not a list"
	case map[string]any:
		return "not a mapping"
	case string:
		return "not a string"
	case bool:
		return "but YAML reads `" + node.Text + "` as the boolean " + strconv.FormatBool(value)
	}
	return "but YAML reads `" + node.Text + "` as a number"
}

func (s *strictReader) unknownField(field *source.Node, t *schema.Type) {
	var free, holders []string
	for _, f := range t.Fields() {
		if field.Parent.Get(f.Name) == nil && !filledIn[f.Type().Path] {
			free = append(free, f.Name)
			if f.Type().Kind == schema.Object && f.Type().Field(field.Name) != nil {
				holders = append(holders, f.Name)
			}
		}
	}
	owner := "this " + s.Doc.Kind
	if field.Parent.Parent != nil {
		owner = nameOf(field.Parent)
	}
	if t.Name == "JSONSchemaProps" {
		owner = "a schema"
	}
	d := diag.New(diag.InvalidDocument, field.Key.Location(), "%s has no field `%s`", owner, field.Name)
	if s.lenient || s.isGenerated && t.Name == "JSONSchemaProps" {
		d.Message, d.Severity = d.Message+", and here the server silently drops it", diag.Warning
	}
	home := misplaced(field, t)
	isForeign := func(inner *source.Node) bool { return !slices.Contains(free, inner.Name) }
	switch best, certain := diag.Nearest(field.Name, free); {
	case t.Name == "JSONSchemaProps" && best == "" && isExtension(field.Name) && d.Severity != diag.Warning:
		d.Message, d.Severity = d.Message+"; `kubectl apply` refuses it, unless the tool that it is for takes it out first", diag.Warning
	case len(field.Fields()) > 0 && !slices.ContainsFunc(field.Fields(), isForeign) && best == "":
		d.Message += "; take it away, and keep what is inside it"
	case home != nil:
		d.Message += "; it belongs " + home.where
		s.omitted = append(s.omitted, home.path)
	case best != "":
		d.Message += diag.DidYouMean(field.Name, free)
		d = d.WithFix(diag.Fix{Title: "Change to " + best, Edits: field.Key.SetText(best), Safe: certain})
		s.omitted = append(s.omitted, append(field.Parent.Steps(), best))
	case len(holders) == 1:
		d.Message += "; it belongs inside `" + holders[0] + "`, which is missing here"
	case len(t.Fields()) <= 8 && len(free) > 0:
		d.Message += "; it can have " + listing(free, "and")
	}
	s.report(d)
}

// isExtension reports whether a key is another tool's addition to OpenAPI, and no attempt at one of Kubernetes' own.
func isExtension(key string) bool {
	return strings.HasPrefix(key, "x-") && !strings.HasPrefix(key, "x-k") && !strings.Contains(key, "valid")
}

// BelongsAt says where a field of an object of some type belongs if it is indented one level off, or gives "".
func BelongsAt(field *source.Node, t *schema.Type) string {
	if home := misplaced(field, t); home != nil {
		return home.where
	}
	return ""
}

type home struct {
	where string
	path  []any
}

// misplaced finds where a field belongs if it is indented one level too little or too much.
func misplaced(field *source.Node, t *schema.Type) *home {
	if field.Index > 0 {
		before := field.Parent.Children[field.Index-1]
		inner, path := t.Field(before.Name).Type(), before.Steps()
		if inner != nil && inner.Kind == schema.List && len(before.Items()) > 0 {
			inner, path = inner.Elem(), append(path, len(before.Items())-1)
		}
		if inner.Field(field.Name) != nil && field.Doc.Root.At(path...).Get(field.Name) == nil {
			return &home{"inside `" + before.Name + "`", append(path, field.Name)}
		}
	}
	outer, node := t.Parent, field.Parent
	if outer != nil && outer.Kind == schema.List {
		outer, node = outer.Parent, node.Parent
	}
	if outer.Field(field.Name) != nil && node.Key != nil && node.Parent.Get(field.Name) == nil {
		return &home{"beside `" + node.Name + "`", append(node.Parent.Steps(), field.Name)}
	}
	return nil
}
