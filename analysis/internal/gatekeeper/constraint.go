package gatekeeper

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	schemavalidation "k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	names "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/engine"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A refusal is one cause for which a constraint is not accepted.
type refusal struct {
	node    *source.Node
	message string
	// meant is what the node should likely be, or "".
	meant string
	// isBySchema is set for a value that the schema does not allow, and isLack where a patch may yet add what is missing.
	isBySchema, isLack bool
}

func (r refusal) fault() error {
	message := r.message
	if r.meant != "" {
		message += "; did you mean `" + r.meant + "`?"
	}
	return engine.Faultf(r.node, "Gatekeeper would refuse the constraint %q: %s", r.node.Doc.Name, message)
}

// notAmong refuses a word that is none of some choices.
func notAmong(word *source.Node, complaint string, choices []string) refusal {
	r := refusal{node: word, message: complaint, meant: diag.Suggest(word.Str(), choices)}
	if r.meant == "" && len(choices) > 0 {
		r.message += "; it can be `" + strings.Join(choices, "`, `") + "`"
	}
	return r
}

// accept gives a constraint with its defaults, or the refusals in the order in which gator meets them.
// In a cluster the defaults come before the checks, and in gator after them.
func (s *constraintSchema) accept(doc *source.Document, kind string, isGator bool) (map[string]any, []refusal) {
	value, _ := AsGator(doc.Root).(map[string]any)
	if !isGator {
		value, _ = asKubectl(doc.Root).(map[string]any)
		defaulting.PruneNonNullableNullsWithoutDefaults(value, s.structural)
		defaulting.Default(value, s.structural)
	}
	refusals := slices.Concat(refusedSelectors(doc), refusedHeader(doc, kind), s.refusedValues(doc, value), s.unknownFields(doc, value),
		refusedActions(doc.Root.Get("spec"), isGator))
	defaulting.Default(value, s.structural)
	return value, refusals
}

func refusedSelectors(doc *source.Document) (refusals []refusal) {
	match := model.BindingOf(doc).Match()
	for _, node := range []*source.Node{match.ObjectSelector(), match.NamespaceSelector()} {
		var selector metav1.LabelSelector
		if node.Templated() || kube.ViaJSON(node.Value(), &selector) != nil {
			continue // The schema refuses what has the wrong type.
		}
		for _, err := range metavalidation.ValidateLabelSelector(&selector, metavalidation.LabelSelectorValidationOptions{}, nil) {
			at := node.Nearest(fieldpath.Parse(node.Value(), err.Field)...)
			refusals = append(refusals,
				refusal{node: at, message: fmt.Sprintf("`%s` is no valid selector: %s", node.Name, err.ErrorBody())})
		}
	}
	return inOrder(refusals)
}

func refusedHeader(doc *source.Document, kind string) (refusals []refusal) {
	if complaints := names.IsDNS1123Subdomain(doc.Name); doc.Name == "" {
		refusals = append(refusals, refusal{node: doc.Root.Nearest("metadata"), message: "a constraint needs a name", isLack: true})
	} else if len(complaints) > 0 {
		refusals = append(refusals, refusal{node: doc.NameNode(), message: "the name must be lower-case letters, digits, `-` and `.`"})
	}
	if doc.Kind != kind {
		refusals = append(refusals, refusal{node: doc.Root.Nearest("kind"), message: "its template defines another kind", meant: kind})
	}
	if _, version, _ := strings.Cut(doc.APIVersion, "/"); version != "v1beta1" && version != "v1alpha1" {
		refusals = append(refusals,
			refusal{node: doc.Root.Get("apiVersion"), message: "no constraint has the version " + version, meant: doc.Group() + "/v1beta1"})
	}
	return refusals
}

func (s *constraintSchema) refusedValues(doc *source.Document, value map[string]any) (refusals []refusal) {
	for _, err := range schemavalidation.ValidateCustomResource(nil, value, s.validator) {
		r := refusal{node: doc.Root.Nearest(fieldpath.Parse(value, err.Field)...), isBySchema: true}
		_, demand, isWorded := strings.Cut(err.Detail, " in body ")
		switch {
		case err.Type == field.ErrorTypeRequired:
			r.message, r.isLack = fmt.Sprintf("the schema requires `%s`; add it", err.Field), true
		case isWorded:
			r.message = fmt.Sprintf("`%s` %s", err.Field, strings.Replace(demand, `: "`, `, and not "`, 1))
		default:
			r.message = fmt.Sprintf("`%s`: %s", err.Field, err.ErrorBody())
		}
		refusals = append(refusals, r)
	}
	return inOrder(refusals)
}

func (s *constraintSchema) unknownFields(doc *source.Document, value map[string]any) (refusals []refusal) {
	options := structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}
	for _, text := range pruning.PruneWithOptions(runtime.DeepCopyJSON(value), s.structural, true, options) {
		path := fieldpath.Parse(value, text)
		node, holder := doc.Root.Nearest(path...), path[:len(path)-1]
		known := s.fieldsAt(holder)
		r := refusal{node: cmp.Or(node.Key, node), meant: diag.Suggest(node.Name, known)}
		r.message = fmt.Sprintf("the schema has no `%s`, so kubectl and gator refuse it, and other clients lose it", text)
		switch {
		case text == "spec.parameters":
			r.message += "; give the template an `openAPIV3Schema`"
		case r.meant == "" && len(known) > 0:
			r.message += "; it has `" + strings.Join(known, "`, `") + "`"
		}
		refusals = append(refusals, r)
	}
	return inOrder(refusals)
}

var (
	actions = []string{"deny", "warn", "dryrun"}
	points  = []string{model.AtWebhook, model.AtNative, model.AtAudit, model.AtGator, "*"}
	scopes  = []string{"Cluster", "Namespaced", "*"}
)

var constraintChoices = []policy.Choice{
	{Path: "spec.enforcementAction", Values: append(slices.Clip(actions), "scoped")},
	{Path: "spec.scopedEnforcementActions.*.action", Values: actions},
	{Path: "spec.scopedEnforcementActions.*.enforcementPoints.*.name", Values: points},
	{Path: "spec.match.scope", Values: scopes},
}

// refusedActions knows that only the webhook looks at the words.
func refusedActions(spec *source.Node, isGator bool) (refusals []refusal) {
	action := spec.Get("enforcementAction")
	isScoped := action.Str() == "scoped"
	if isScoped && spec.Get("scopedEnforcementActions").IsNull() {
		return []refusal{{node: action, message: "`scoped` needs `scopedEnforcementActions`; add them", isLack: true}}
	}
	choose := func(path, noun string, choices []string) {
		for _, word := range policy.Descend(spec, path) {
			if text, isKnown := word.Known(); isKnown && !isGator && !slices.Contains(choices, text) {
				refusals = append(refusals, notAmong(word, "`"+text+"` is no "+noun, choices))
			}
		}
	}
	if choose("enforcementAction", "enforcement action", append(slices.Clip(actions), "scoped")); isScoped {
		choose("scopedEnforcementActions.*.action", "enforcement action", actions)
		choose("scopedEnforcementActions.*.enforcementPoints.*.name", "enforcement point", points)
	}
	return refusals
}

// inOrder undoes the order of a map.
func inOrder(refusals []refusal) []refusal {
	slices.SortFunc(refusals, func(a, b refusal) int {
		return cmp.Or(a.node.Span.Start-b.node.Span.Start, strings.Compare(a.message, b.message))
	})
	return refusals
}
