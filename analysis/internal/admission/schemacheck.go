package admission

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	schemacel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A schemaVerdict is what a CRD made of the object.
type schemaVerdict struct {
	crd          *entry // nil if none was asked
	findings     []finding
	evaluations  []Evaluation // only when tracing
	forgiven     []Cause      // likewise
	skippedRules bool
}

func (x *exchange) checkSchema(ctx context.Context, e *endpoint, object, old runtime.Object) error {
	x.schema.crd = x.cluster.definitions[e.definition.kind]
	earlier := len(x.warnings)
	var errs field.ErrorList
	if old == nil {
		errs = rest.ValidateCreate(ctx, object, e.strategy().(rest.RESTCreateStrategy))
	} else {
		errs = rest.ValidateUpdate(ctx, object, old, e.strategy())
	}
	slices.Sort(x.warnings[earlier:]) // of ratcheted rules, which come in the order of a map
	if len(errs) == 0 && x.purpose != tracing {
		return nil
	}

	version := e.definition.versions[e.kind.Version]
	root := schemaPlace{version.structural, x.schema.crd.Origin.At("spec", "versions", version.index, "schema", "openAPIV3Schema")}
	value, ofMetadata := object.(*unstructured.Unstructured).Object, metadataErrors(e, object, old)
	runs := sync.OnceValue(func() []Evaluation { return x.runRules(ctx, root, object, old) })
	// Where the text fits several rules, they are run again to see which is broken.
	blamed := map[int]bool{}
	choose := func(candidates []candidate) candidate {
		for i := 0; len(candidates) > 1 && i < len(runs()); i++ {
			run := runs()[i]
			at := slices.IndexFunc(candidates, func(s candidate) bool { return s.node == run.Node && slices.Equal(s.owner, run.Path) })
			if at >= 0 && run.Broken() && !blamed[i] {
				blamed[i] = true
				return candidates[at]
			}
		}
		return candidates[0]
	}
	placed := make([]schemaError, len(errs))
	for i, err := range errs {
		placed[i] = schemaError{Error: err, stage: checkingMetadata, node: x.schema.crd.Origin.Nearest("metadata", "name"), failed: true}
		if !slices.ContainsFunc(ofMetadata,
			func(other *field.Error) bool { return other.Field == err.Field && other.Detail == err.Detail }) {
			placed[i] = root.place(err, value, choose)
		}
	}
	if x.purpose == tracing && !slices.ContainsFunc(placed, schemaError.blocksRules) {
		x.schema.evaluations = runs()
	}
	if len(errs) == 0 {
		if old != nil && e.subresource == "" {
			x.schema.forgiven = x.ratcheted(ctx, e, root, object)
		}
		return nil
	}
	orderErrors(placed, 0)
	for i, err := range placed {
		errs[i] = err.Error
		if err.stage != checkingRules {
			x.invalid = append(x.invalid, err.Error)
		}
		if err.blocksRules() {
			x.schema.skippedRules = true
		} else {
			cause := Cause{By{Policy: x.schema.crd.name}, err.node, err.Error.Error(), err.Field}
			x.schema.findings = append(x.schema.findings, finding{Cause: cause, failed: err.failed, refuses: true})
		}
	}
	if x.request.PastSchema {
		return nil
	}
	return apierrors.NewInvalid(e.kind.GroupKind(), metadataOf(object).GetName(), errs)
}

// ratcheted lists the constraints for which the object of an accepted update would be refused if it were new.
func (x *exchange) ratcheted(ctx context.Context, e *endpoint, root schemaPlace, object runtime.Object) []Cause {
	var causes []Cause
	for _, err := range e.strategy().(rest.RESTCreateStrategy).Validate(ctx, object) {
		placed := root.place(err, object.(*unstructured.Unstructured).Object, func(all []candidate) candidate { return all[0] })
		if placed.stage != checkingRules && !strings.HasPrefix(err.Field, "metadata.") {
			causes = append(causes, Cause{By{Policy: x.schema.crd.name}, placed.node, err.Error(), err.Field})
		}
	}
	slices.SortFunc(causes, func(a, b Cause) int { return strings.Compare(a.Message, b.Message) })
	return causes
}

// metadataErrors are those that any kind would get, whatever its schema.
func metadataErrors(e *endpoint, object, old runtime.Object) field.ErrorList {
	path := field.NewPath("metadata")
	errs := apivalidation.ValidateObjectMetaAccessor(metadataOf(object), e.namespaced, apivalidation.NameIsDNSSubdomain, path)
	if old != nil {
		errs = append(errs, apivalidation.ValidateObjectMetaAccessorUpdate(metadataOf(object), metadataOf(old), path)...)
	}
	return errs
}

// The server checks a custom resource in stages.
const (
	checkingMetadata = iota
	checkingSchema
	checkingLists
	checkingRules
)

// A schemaError is one of the server's errors, traced back to its source. The server gives only text.
type schemaError struct {
	*field.Error
	stage  int
	owner  []any // the path of the value whose schema raised it
	node   *source.Node
	failed bool // anything but a false rule or a broken constraint
}

func (e schemaError) blocksRules() bool {
	return strings.HasPrefix(e.Detail, "some validation rules were not checked")
}

// A schemaPlace is one node of a schema, as the server has it and as it is written.
type schemaPlace struct {
	schema *structuralschema.Structural
	node   *source.Node
}

// child has no schema where the parent's says nothing of the step.
func (p schemaPlace) child(step any) schemaPlace {
	key, isKey := step.(string)
	if property, ok := p.schema.Properties[key]; ok && isKey {
		return schemaPlace{&property, p.node.At("properties", key)}
	}
	if !isKey {
		return schemaPlace{p.schema.Items, p.node.Get("items")}
	}
	if p.schema.AdditionalProperties != nil {
		return schemaPlace{p.schema.AdditionalProperties.Structural, p.node.Get("additionalProperties")}
	}
	return schemaPlace{}
}

// A candidate is a rule that may have raised an error, and the path of its self.
type candidate struct {
	node  *source.Node
	owner []any
}

func (p schemaPlace) place(err *field.Error, value map[string]any, choose func([]candidate) candidate) schemaError {
	path := fieldpath.Parse(value, err.Field)
	places := []schemaPlace{p}
	for _, step := range path {
		if p = p.child(step); p.schema == nil {
			break
		}
		places = append(places, p)
	}
	placed := schemaError{Error: err, stage: checkingRules, failed: isRuleFailure(err)}
	if placed.blocksRules() {
		return placed
	}
	var candidates []candidate
	for depth, owner := range slices.Backward(places) {
		for i, rule := range owner.schema.XValidations {
			if (hasRuleText(rule, err) || mayHaveComputedText(rule, err)) &&
				(owner.reportsAt(rule, path[depth:]) || placed.failed && depth == len(path)) {
				candidates = append(candidates, candidate{owner.node.At("x-kubernetes-validations", i, "rule"), path[:depth]})
			}
		}
	}
	if len(candidates) > 0 {
		chosen := choose(candidates)
		placed.node, placed.owner = chosen.node, chosen.owner
		return placed
	}
	placed.stage, placed.owner, placed.node = checkingSchema, path, places[len(places)-1].constraint(err)
	switch {
	case placed.failed:
		placed.stage = checkingRules
	case err.Type == field.ErrorTypeDuplicate:
		placed.stage = checkingLists
		placed.node = places[max(0, min(len(places), len(path))-1)].node.Nearest("x-kubernetes-list-type")
	case err.Type == field.ErrorTypeRequired && len(path) > 0:
		placed.owner = path[:len(path)-1]
		placed.node = places[min(len(places), len(path))-1].node.Nearest("required")
	}
	return placed
}

// constraint finds the keyword that an error of OpenAPI validation is about, by the words that it has for each.
func (p schemaPlace) constraint(err *field.Error) *source.Node {
	for _, hint := range [][2]string{
		{"supported values", "enum"}, {"should match", "pattern"}, {"greater than", "minimum"}, {"less than", "maximum"},
		{"multiple of", "multipleOf"}, {"chars long", "minLength"}, {"Too long", "maxLength"},
		{"at least", "minItems"}, {"at least", "minProperties"}, {"Too many", "maxItems"}, {"Too many", "maxProperties"},
		{"must be of type " + p.node.Get("format").Str() + ":", "format"}, {"must be of type", "type"},
	} {
		if node := p.node.Get(hint[1]); node != nil && strings.Contains(err.ErrorBody(), hint[0]) {
			return node
		}
	}
	return p.node
}

func (p schemaPlace) reportsAt(rule apiextensionsv1.ValidationRule, below []any) bool {
	if rule.FieldPath == "" {
		return len(below) == 0
	}
	path, _, err := schemacel.ValidFieldPath(rule.FieldPath, p.schema)
	if err != nil {
		return false
	}
	// Keys may hold dots, so the two are compared without any punctuation.
	bare := strings.NewReplacer(".", "", "[", "", "]", "")
	return bare.Replace(path.String()) == bare.Replace(fieldpath.Path(below).AsServer())
}

func hasRuleText(rule apiextensionsv1.ValidationRule, err *field.Error) bool {
	if err.Type == field.ErrorTypeDuplicate {
		return rule.Reason != nil && *rule.Reason == apiextensionsv1.FieldValueDuplicate // which drops the message
	}
	text := strings.TrimSpace(cmp.Or(rule.Message, rule.Rule))
	return err.Detail == text || strings.HasSuffix(err.Detail, " rule: "+text)
}

func mayHaveComputedText(rule apiextensionsv1.ValidationRule, err *field.Error) bool {
	possible := []field.ErrorType{field.ErrorTypeInvalid, field.ErrorTypeForbidden, field.ErrorTypeRequired}
	return rule.MessageExpression != "" && slices.Contains(possible, err.Type) &&
		err.Detail != "" && !strings.Contains(err.Detail, " in body ")
}

func isRuleFailure(err *field.Error) bool {
	return err.Type == field.ErrorTypeInternal || slices.ContainsFunc([]string{
		" evaluating rule: ", "call arguments did not match a supported operator",
		"no further validation rules will be run", "rule compile",
	}, func(words string) bool { return strings.Contains(err.Detail, words) })
}
