package kyverno

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

func check(r *policy.Review) {
	spec := r.Doc.Root.Get("spec")
	checkVersion(r)
	if specOf(r.Doc.Root) == nil && spec != nil {
		r.Report(diag.New(diag.NotChecked, spec.At("evaluation", "mode").Head(),
			"the expressions of this policy are not checked: only the modes Kubernetes and JSON are known").As(diag.Info))
	}
	checkOperations(r)
	for _, reference := range model.PolicyRefsOf(r.Doc) {
		checkReference(r, reference)
	}
	checkControllers(r)
	checkRewriting(r)
	for _, e := range r.Expressions {
		if len(e.Issues) == 0 {
			checkNullTests(r, e)
			checkForbiddenNames(r, e)
			checkLookups(r, e)
			checkDockerHub(r, e)
		}
	}
}

var versions = []string{"v1", "v1beta1", "v1alpha1"}

func checkVersion(r *policy.Review) {
	node := r.Doc.Root.Get("apiVersion")
	written, isKnown := node.Known()
	if _, version, _ := strings.Cut(written, "/"); isKnown && !slices.Contains(versions, version) {
		right := kinds.KyvernoGroup + "/" + versions[0]
		r.Report(diag.New(diag.InvalidDocument, node.Head(), "Kyverno does not serve `%s`; use `%s`", written, right).
			WithFix(diag.Fix{Title: "Change to " + right, Edits: node.SetText(right)}))
	}
}

// checkOperations finds a rule that Kyverno accepts, and that no request can match. A deleting policy picks stored objects.
func checkOperations(r *policy.Review) {
	spec := r.Doc.Root.Get("spec")
	if r.Doc.Partial || r.Doc.GroupKind().Clusterwide() == kinds.KyvernoDeleting || modeOf(spec) != kubernetesMode ||
		spec.At("evaluation", "admission", "enabled").Value() == false {
		return
	}
	for _, rule := range policy.Descend(spec, "matchConstraints.resourceRules.*") {
		if rule.Kind == source.Mapping && len(rule.Get("operations").Items()) == 0 {
			d := diag.New(diag.InvalidDocument, rule.Head(), "this rule has no `operations`, so it matches no request; add them")
			edits := rule.SetField("operations", []any{"CREATE", "UPDATE"})
			r.Report(d.As(diag.Warning).WithFix(diag.Fix{Title: "Match CREATE and UPDATE", Edits: edits}))
		}
	}
}

// checkReference reports an exception's policy only if the workspace has one of a like name, or of another kind:
// exceptions are often kept far from their policies.
func checkReference(r *policy.Review, reference model.PolicyRef) {
	kindNode, nameNode := reference.Get("kind"), reference.Get("name")
	kind, hasKind := kindNode.Known()
	name, hasName := nameNode.Known()
	if !hasKind || !hasName || reference.Policy(r.World) != nil {
		return
	}
	var kindNames, names []string
	for _, other := range kinds.KyvernoPolicies {
		if kindNames = append(kindNames, other.Kind); r.World.Named(other, name) != nil {
			r.Report(diag.New(diag.UnknownPolicy, kindNode.Head(), "`%s` is %s, so this exception does not apply to it",
				name, diag.Indefinite(other.Kind)).Suggesting(kindNode, other.Kind, false))
			return
		}
	}
	if !slices.Contains(kindNames, kind) {
		d := diag.New(diag.UnknownPolicy, kindNode.Head(),
			"this exception cannot apply to `%s`, which is none of Kyverno's CEL policies", kind)
		r.Report(d.Suggesting(kindNode, diag.Suggest(kind, kindNames), false))
		return
	}
	for _, near := range r.World.Near(r.Doc, reference.PolicyKind()) {
		names = append(names, near.Name)
	}
	if meant := diag.NearMiss(name, names); meant != "" {
		r.Report(diag.New(diag.UnknownPolicy, nameNode.Head(), "no %s in the workspace is named `%s`, so this exception does nothing",
			kind, name).Suggesting(nameNode, meant, false))
	}
}

// absentOn has the operation that lacks each object.
var absentOn = map[string]string{object.Name: "DELETE", oldObject.Name: "CREATE"}

// checkNullTests finds `oldObject == null`, which tells a CREATE from an UPDATE only in the API server's own policies.
func checkNullTests(r *policy.Review, e policy.Expression) {
	for n := range e.Root.All() {
		if n.Name != operators.Equals && n.Name != operators.NotEquals || modeOf(e.Owner) != kubernetesMode {
			continue
		}
		tested, other := n.Args[0], n.Args[1]
		if tested.Value == types.NullValue {
			tested, other = other, tested
		}
		operation := absentOn[tested.Name]
		if other.Value != types.NullValue || operation == "" || !tested.IsRoot(tested.Name) || !e.Declares(request.Name) {
			continue
		}
		isEquals, sign := n.Name == operators.Equals, e.Text[n.NameSpan.Start:n.NameSpan.End]
		test := "request.operation " + sign + " '" + operation + "'"
		d := diag.New(diag.ConstantCondition, e.Location(n.Span),
			"Kyverno makes an absent `%s` an empty map, so this is always %t; write `%s`", tested.Name, !isEquals, test)
		if !mayMatch(e.Owner, operation) {
			d = d.As(diag.Hint) // The object is never absent, so the answer is right.
		}
		r.Report(d.WithFix(diag.Fix{Title: "Change to `" + test + "`",
			Edits: e.Node.ReplaceAll([]source.Edit{{Span: n.Span, Text: test}})}))
	}
}

func mayMatch(spec *source.Node, operation string) bool {
	operations := policy.Descend(spec, "matchConstraints.resourceRules.*.operations.*")
	return len(operations) == 0 ||
		slices.ContainsFunc(operations, func(n *source.Node) bool { return n.Text == operation || n.Text == "*" })
}

// checkDockerHub finds a comparison of registry() with the name that it never gives.
func checkDockerHub(r *policy.Review, e policy.Expression) {
	const written, given = "docker.io", "index.docker.io"
	for n := range e.Root.All() {
		if n.Name != operators.Equals && n.Name != operators.NotEquals {
			continue
		}
		for i, operand := range n.Args {
			text, _ := operand.StringValue()
			if other := n.Args[1-i]; text == written && other.Kind == policy.Call && other.Name == "registry" {
				d := diag.New(diag.ConstantCondition, e.Location(operand.Span),
					"`registry()` gives `%s` for every image of Docker Hub, so this is always %t; compare with that",
					given, n.Name != operators.Equals)
				r.Report(d.WithFix(diag.Fix{Title: "Change to " + given, Edits: requote(e, operand, given)}))
			}
		}
	}
}

// requote puts another text in the place of a string literal, in the quotes that it has.
func requote(e policy.Expression, literal *policy.Node, text string) []source.Edit {
	quote := e.Text[literal.Span.End-1 : literal.Span.End]
	return e.Node.Replace(literal.Span.Start, literal.Span.End, quote+text+quote)
}

// checkForbiddenNames finds what compiles, and what Kyverno still refuses in some policies.
func checkForbiddenNames(r *policy.Review, e policy.Expression) {
	if n := e.Root.Mention(httpClient.Name); n != nil && r.Doc.GroupKind().IsNamespaced() {
		r.Report(diag.New(diag.InvalidDocument, e.Location(n.Span),
			"Kyverno refuses `http` in a namespaced policy, unless it runs with --allowHTTPInNamespacedPolicies; use %s",
			diag.Indefinite(r.Doc.GroupKind().Clusterwide().Kind)).As(diag.Warning))
	}
	isHandedOver := e.Is(policy.MatchCondition) && isOn(e.Owner, "autogen", "mutatingAdmissionPolicy")
	if n := e.Root.Mention(ownVariables.Name); n != nil && isHandedOver && e.Node.Parent.Parent.Name == "matchConditions" {
		r.Report(diag.New(diag.InvalidDocument, e.Location(n.Span),
			"Kyverno refuses `variables` in a match condition while `autogen.mutatingAdmissionPolicy` is on; inline the variable"))
	}
}
