package query

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/cost"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/secret"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// unknownType is the name of a type of which nothing is known.
const unknownType = "dyn"

// typeName names the types of a node. A default such as `[]` or null adds nothing to a better known type.
func typeName(info *flow.Info) string {
	var names []string
	for _, typ := range info.Types {
		name := typ.String()
		isVague := strings.HasSuffix(name, unknownType+")") && slices.ContainsFunc(info.Types, func(other flow.Type) bool {
			return other.CEL.Kind() == typ.CEL.Kind() && !strings.HasSuffix(other.String(), unknownType+")")
		})
		if !isVague && (typ.CEL.Kind() != types.NullTypeKind || len(info.Types) == 1) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return unknownType
	}
	return some(names, " | ", 4)
}

func schemasOf(info *flow.Info) []*schema.Type {
	var schemas []*schema.Type
	for _, typ := range info.Types {
		if typ.Schema != nil {
			schemas = append(schemas, typ.Schema)
		}
	}
	return distinct(schemas)
}

// kindOf names the kind of object that a type is part of.
func kindOf(typ *schema.Type) string {
	for typ.Parent != nil {
		typ = typ.Parent
	}
	return typ.String()
}

// describeField gives a field's documentation, and what its schema says of its values.
func describeField(field *schema.Field) string {
	typ := field.Type()
	var facts []string
	if len(typ.Enum) > 0 && !strings.Contains(field.Doc(), "Possible enum values:") {
		values := make([]string, len(typ.Enum))
		for i, value := range typ.Enum {
			values[i] = code(asJSON(value))
		}
		facts = append(facts, "One of "+some(values, ", ", 20)+".")
	}
	if spelt := asJSON(field.Default); !slices.Contains([]string{"null", `""`, "{}", "0"}, spelt) {
		facts = append(facts, "Default: "+code(shorten(spelt, 80))+".")
	}
	if typ.Format == "quantity" {
		facts = append(facts, "A quantity: compare it through `quantity()`.")
	}
	return paragraphs(schemaProse(field.Doc(), field.Node()), strings.Join(facts, " "))
}

// schemaProse shows the description of a schema, whose node is nil if it is built in.
func schemaProse(doc string, node *source.Node) string {
	if node == nil {
		return builtinProse(doc)
	}
	return prose(doc)
}

func asJSON(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(value) != nil {
		return fmt.Sprint(value) // YAML has .nan and .inf.
	}
	return strings.TrimSpace(out.String())
}

func isDeprecated(field *schema.Field) bool {
	doc := strings.ToLower(field.Doc())
	return strings.HasPrefix(doc, "deprecated") || strings.Contains(doc, "deprecated:")
}

// describeSamples tells what the bound param objects hold at a place.
func describeSamples(samples []*source.Node) string {
	var lines []string
	for _, sample := range samples[:min(len(samples), 5)] {
		if sample.Kind != source.Scalar {
			continue
		}
		value := secret.Placeholder
		if secret.OfNode(sample) == secret.Public {
			value = shorten(asJSON(sample.Value()), 80)
		}
		lines = append(lines, code(value)+" in "+code(sample.Doc.Kind+" "+sample.Doc.Name))
	}
	return strings.Join(lines, "  \n")
}

const requestResourceDoc = "A check that is already set to the resource, namespace and name of the request."

// patchFields are the fields of a JSONPatch.
var patchFields = []struct{ name, typ, doc string }{
	{"op", "string", "What to do: `add`, `remove`, `replace`, `move`, `copy` or `test`."},
	{"path", "string", "A JSON pointer to the place to do it. Pass a key with `/` or `~` through `jsonpatch.escapeKey`."},
	{"value", unknownType, "The value for `add`, `replace` and `test`."},
	{"from", "string", "A JSON pointer to the source of `move` and `copy`."},
}

const (
	patchDoc  = "One operation of a JSON patch."
	objectDoc = "The matched object, or the part of it that the name leads to."
)

// describeVariable shows how a policy's variable is computed.
func describeVariable(variable *expression) string {
	if variable.Node.Templated() || len(variable.repaired.edits) > 0 {
		return "" // Its Text is not what the user wrote.
	}
	return codeBlock(shorten(strings.TrimSpace(variable.Text), 600))
}

// costOf finds the estimate for a site: for a marker, the highest in any field. It reports false if there is none.
func (d *draft) costOf(site *policy.Site) (highest Cost, found bool) {
	span, path := d.back(site.Node.Span), site.Node.Path()
	for _, c := range d.Costs() {
		if (c.Path == path || source.IsForeign(d.file)) && span.Contains(c.Span.Start) && c.Estimate > highest.Estimate {
			highest, found = c, true
		}
	}
	return highest, found
}

// describeCost tells what a whole expression costs, or gives "".
func (d *draft) describeCost(site *policy.Site) string {
	c, ok := d.costOf(site)
	if !ok {
		return ""
	}
	amount := cost.Format(c.Estimate)
	if c.Estimate > c.Limit && c.Limit > 0 {
		amount = cost.Excess(c.Estimate, c.Limit)
	} else if c.Limit > 0 {
		amount += " of the " + cost.Format(c.Limit) + " allowed"
	}
	method := "with the sizes of the `assume` setting where no schema gives one"
	if site.OnSchema() || site.Host.Estimate != nil {
		method = "as the API server estimates it"
	}
	return fmt.Sprintf("Cost of this %s: %s, %s.", site.Role.Name, amount, method)
}

// kindsWithout names the kinds in which an object lacks a field.
func kindsWithout(objects []*schema.Type, name string) []string {
	var kinds []string
	for _, typ := range objects {
		if typ.Kind == schema.Object && !typ.Open && typ.Field(name) == nil {
			kinds = append(kinds, kindOf(typ))
		}
	}
	return kinds
}
