package gatekeeper

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

func check(r *policy.Review) {
	if constraint := model.BindingOf(r.Doc); constraint != nil {
		checkConstraint(r, constraint)
		return
	}
	checkEngines(r)
	template := model.PolicyOf(r.Doc)
	if template.Spec == nil {
		return
	}
	checkVersion(r)
	checkDroppedKeys(r, template.Spec, templateType().At("spec", "targets", 0, "code", 0, "source"))
	if !r.Doc.Partial {
		checkCompleteness(r, template)
		checkNativePolicy(r, template)
	}
}

// checkEngines finds CEL that Gatekeeper passes over.
func checkEngines(r *policy.Review) {
	used := model.CodeOf(r.Doc)
	for _, code := range r.Doc.Root.At("spec", "targets", 0, "code").Items() {
		engine := code.Get("engine")
		switch name, isKnown := engine.Known(); {
		case !isKnown || code == used || code.At("source", "validations") == nil:
		case name == model.CELEngine:
			r.Report(diag.New(diag.InvalidDocument, engine.Head(),
				"Gatekeeper runs only the first entry for this engine; move these rules into that one").As(diag.Warning))
		default:
			r.Report(diag.New(diag.InvalidDocument, engine.Head(), "the engine `%s` runs no CEL", name).
				Suggesting(engine, model.CELEngine, false))
		}
	}
}

func checkVersion(r *policy.Review) {
	node := r.Doc.Root.Get("apiVersion")
	written, isKnown := node.Known()
	if group, version, _ := strings.Cut(written, "/"); isKnown && !slices.Contains([]string{"v1", "v1beta1", "v1alpha1"}, version) {
		r.Report(diag.New(diag.InvalidDocument, node.Head(), "Gatekeeper does not serve `%s`", written).
			Suggesting(node, group+"/v1", false))
	}
}

// onlyNative has advice on the keys of a ValidatingAdmissionPolicy that a template cannot have.
var onlyNative = map[string]string{
	"auditAnnotations": "a template has none", "reason": "the webhook always answers Forbidden",
	"matchConstraints": "a constraint's `match` says what is matched", "paramKind": "the constraint is the param",
}

func checkDroppedKeys(r *policy.Review, node *source.Node, typ *schema.Type) {
	for _, item := range node.Items() {
		checkDroppedKeys(r, item, typ.Elem())
	}
	if typ == nil || typ.Kind != schema.Object {
		return
	}
	var free []string
	for _, known := range typ.Fields() {
		if node.Get(known.Name) == nil {
			free = append(free, known.Name)
		}
	}
	for _, field := range node.Fields() {
		if known := typ.Field(field.Name); known != nil {
			checkDroppedKeys(r, field, known.Type())
		} else if !field.Key.Templated() && !strings.HasPrefix(field.Name, "$") {
			r.Report(droppedKey(field, free))
		}
	}
}

// droppedKey is an error where a rule is lost with it.
func droppedKey(field *source.Node, free []string) diag.Diagnostic {
	d := diag.New(diag.InvalidDocument, field.Key.Location(), "Gatekeeper silently drops `%s`", field.Name)
	if meant, isCertain := diag.Nearest(field.Name, free); meant != "" && onlyNative[field.Name] == "" {
		return d.Suggesting(field.Key, meant, isCertain && meant != "matchCondition")
	}
	if advice := onlyNative[field.Name]; advice != "" {
		d.Message += ": " + advice
	}
	d.Message += "; remove it"
	return d.As(diag.Warning)
}

// checkCompleteness finds what Gatekeeper accepts, and with which a template cannot work.
func checkCompleteness(r *policy.Review, template *model.Policy) {
	for _, section := range r.Kind.Sections {
		for _, item := range policy.Descend(template.Spec, section.Path) {
			isMisspelt := slices.ContainsFunc(item.Fields(), func(f *source.Node) bool {
				return f.Name != "expression" && diag.Suggest(f.Name, []string{"expression"}) != "" && f.Name != "messageExpression"
			})
			if text := item.Get("expression"); item.Kind == source.Mapping && !isMisspelt && len(text.Items())+len(text.Fields()) == 0 &&
				strings.TrimSpace(text.Str()) == "" {
				r.Report(diag.New(diag.InvalidDocument, item.Nearest("expression").Head(),
					"this has no expression, so it fails whenever it runs; write one"))
			}
		}
	}
	if kind, isKnown := template.ParamKind(); isKnown && len(template.Bindings(r.World)) == 0 {
		r.Report(diag.New(diag.UnboundPolicy, template.ParamKindNode().Get("kind").Head(),
			"no %s constraint in the workspace is for this template, so nothing says which kinds it gets, "+
				"and only the metadata of an object is checked; add one, if only as a sample", kind.Kind))
	}
}
