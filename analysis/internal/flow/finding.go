package flow

import (
	"cmp"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A Problem is a way in which an expression breaks.
type Problem int

// The problems, with the fields of Finding that each uses beside Node.
const (
	UnknownField  Problem = iota // Name is not one of Choices, the fields of Got[0]
	NoFields                     // Node selects Name from Got[0], which is no object or map
	NoOverload                   // Node is a call, an operator or an index that does not take Got
	NeverEqual                   // Node compares Got[0] with Got[1]
	NotBool                      // Node is a condition of type Got[0]
	NotIterable                  // Node is the range of a loop, of type Got[0]
	WrongDefault                 // Node, of type Got[1], is the default for an optional Got[0]
	WrongValue                   // Node, of type Got[0], is written to Path, of type Got[1]
	WrongTypeName                // Node is a Struct that must be called Name
	NotInEnum                    // Node is Name, which is written to Path and is not one of its Choices
	NoListKey                    // Node is an item of the list at Path that lacks the key Name
	Atomic                       // Node sets Path, of the atomic type Got[0]
	CopiesAtomic                 // Node is taken from the object, and may hold the atomic Path

	Absent        // Node reads Path, which may not exist
	Null          // Node reads from Path, a variable or a field, which may be null
	EmptyOptional // Node takes the value of an optional that may have none
	NotInParam    // Node reads Name at Path, which Sample does not have; it has Choices

	PatchMalformed // the path does not start with a slash
	PatchOperation // Name is not one of Choices, the operations of a JSON patch
	PatchUnknown   // the step Name is not in Got[0], at Path, which has Choices
	PatchUnescaped // the key Name of the map at Path has a slash; Name is empty for a computed key
	PatchAbsent    // Path, which the operation Name needs, may not exist
	PatchReplaces  // an add at Path replaces a list or a map that may exist
	PatchDropped   // Path, which the operation needs, was added empty by an earlier mutation and so is gone
	PatchAppends   // an add puts an item in the list at Path, which may have items
)

// A Finding is one problem at one node.
type Finding struct {
	Problem Problem
	Node    *policy.Node
	// Certain is set if the node is wrong for every kind that reaches it, and whatever the request.
	Certain bool
	// Excuse says why it does no harm, if it does none. RefusedBy is then a rule that refuses such a request anyway.
	Excuse    Excuse
	RefusedBy *Expression
	// Subjects are those for which it breaks; there are none for a CRD's rule.
	Subjects []*policy.Subject
	// Operations are those on which it breaks for the first subject.
	Operations []string
	// Example describes a request for the first subject on which it breaks, unless it is Certain.
	Example []Fact
	// Absence is what the host says of a place that is Absent.
	Absence policy.Absence

	Path    string // of a place, from its variable: "object.spec.containers[].name"
	Name    string
	Choices []string
	Got     []Type
	Sample  *source.Node
}

// A cause is what goes wrong at a node. It becomes a Finding if some request can meet it.
type cause struct {
	nodeRef
	problem Problem
	term    *term
	name    string
	got     []Type
	choices []string
}

// A failure is a cause with the condition under which it decides the result of the node being walked.
type failure struct {
	*cause
	when cond
	// Once when is undecided, bound is still a condition that it implies, and lostIn is the expression that took too much.
	bound  cond
	lostIn *Expression
}

// reachability says whether a request can get to a node. Only the most reachable visits to a node describe it.
type reachability uint8

const (
	unvisited     reachability = iota
	unreachable                // no request gets there
	unmatchedKind              // a kind gets there that the expression names and the policy does not match
	reachable
)

// A checkKey names a type check: of a node's own operands, or of the node as an operand of its parent.
type checkKey struct {
	nodeRef
	asOperand bool
}

// A typeCheck is the outcome of one test of types. cause is nil if it passed.
type typeCheck struct {
	checkKey
	reachability reachability
	cause        *cause
}

// A checkSummary is how one type check came out over all visits, by their reachability.
type checkSummary struct {
	passed [reachable + 1]bool
	failed [reachable + 1]*Finding
}

type findingKey struct {
	nodeRef
	problem Problem
}

// passResults gathers the results of all the walks of one pass.
type passResults struct {
	summaries map[checkKey]*checkSummary
	possible  map[findingKey]*Finding
	// incomplete has the nodes whose failure is undecided, each with the expression whose budget did not do.
	incomplete map[nodeRef]*Expression
}

func newPassResults(expressions []*Expression) *passResults {
	for _, e := range expressions {
		e.infos, e.varying, e.Reads, e.refusesBy = map[*policy.Node]*Info{}, map[*policy.Node]bool{}, nil, nil
	}
	return &passResults{summaries: map[checkKey]*checkSummary{}, possible: map[findingKey]*Finding{}, incomplete: map[nodeRef]*Expression{}}
}

func (c *cause) finding() *Finding {
	finding := &Finding{Problem: c.problem, Node: c.node, Name: c.name, Got: c.got, Choices: c.choices}
	if c.term != nil {
		finding.Path, finding.Sample = c.term.path, c.term.lacking
	}
	return finding
}

// include notes that a finding is about one more subject, whose type may have other fields to suggest.
func (c *Finding) include(subject *policy.Subject, cause *cause) {
	if subject != nil && !slices.Contains(c.Subjects, subject) {
		c.Subjects = append(c.Subjects, subject)
	}
	if cause.problem == UnknownField && cause.name == c.Name {
		c.Choices = appendNew(c.Choices, fieldNames(cause.got[0].Schema)...)
	}
}

func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// record adds a type check to its summary.
func (r *passResults) record(t typeCheck, subject *policy.Subject) {
	v := r.summaries[t.checkKey]
	if v == nil {
		v = &checkSummary{}
		r.summaries[t.checkKey] = v
	}
	if t.cause == nil {
		v.passed[t.reachability] = true
		return
	}
	if v.failed[t.reachability] == nil {
		v.failed[t.reachability] = t.cause.finding()
		v.failed[t.reachability].Certain = true
	}
	v.failed[t.reachability].include(subject, t.cause)
}

// typeError gives the finding for a node that failed every test that counts, or nil.
func (u *unit) typeError(key checkKey, v *checkSummary) *Finding {
	for reachability := reachable; reachability > unreachable; reachability-- {
		if v.passed[reachability] {
			return nil
		}
		// A variable is computed only when it is read, which may be only for a kind that is not matched.
		if v.failed[reachability] != nil && (!key.expr.Is(policy.Variable) || !v.passed[unmatchedKind]) {
			return v.failed[reachability]
		}
	}
	// Code that nothing reaches may be meant for a kind that is not known, so only a near miss counts there.
	if f := v.failed[unreachable]; f != nil && !v.passed[unreachable] &&
		f.Problem == UnknownField && diag.Suggest(f.Name, f.Choices) != "" {
		return f
	}
	return nil
}

// markTypeErrors reports whether the pass found a new type error.
func (u *unit) markTypeErrors() bool {
	before := len(u.hasTypeError)
	for key, v := range u.summaries {
		if f := u.typeError(key, v); f != nil {
			u.hasTypeError[key.nodeRef], u.typeErrors[key] = true, f
		} else if !key.asOperand { // A wrong operand is unknown in the next pass, and then passes its check.
			delete(u.typeErrors, key)
		}
	}
	return len(u.hasTypeError) > before
}

func (u *unit) publish() {
	add := func(at nodeRef, f *Finding) {
		refused := slices.ContainsFunc(at.expr.Issues, func(issue policy.Issue) bool {
			return issue.Stage == policy.Checking && issue.Since == 0 && (issue.Node == at.node || issue.Node.Target == at.node)
		})
		if !refused {
			at.expr.Findings = append(at.expr.Findings, f)
		}
	}
	for check, f := range u.typeErrors {
		add(check.nodeRef, f)
	}
	for key, f := range u.possible {
		if !u.hasTypeError[key.nodeRef] && !u.followsFromTypo(key.expr, f) {
			add(key.nodeRef, f)
		}
		delete(u.incomplete, key.nodeRef)
	}
	for at, e := range u.incomplete {
		node := at.node
		if at.expr != e {
			node = e.Root // It fails in a variable that this reads.
		}
		if !u.hasTypeError[at] && (e.Incomplete == nil || inTextOrder(node, e.Incomplete) < 0) {
			e.Incomplete = node
		}
	}
	for _, e := range u.expressions {
		sortFindings(e.Findings)
	}
}

func sortFindings(findings []*Finding) {
	slices.SortFunc(findings, func(a, b *Finding) int { return cmp.Or(inTextOrder(a.Node, b.Node), int(a.Problem-b.Problem)) })
}

func inTextOrder(a, b *policy.Node) int {
	return cmp.Or(a.NameSpan.Start-b.NameSpan.Start, a.Span.End-b.Span.End, b.Span.Start-a.Span.Start, int(a.Kind-b.Kind))
}

// report records a failure that decides the result of a whole expression on some request.
// Where it does harm to some subjects, the finding is about those alone.
func (w *walker) report(failed failure, harm harm) {
	switch {
	case failed.when == never || w.reachability != reachable:
		return
	case failed.when == undecided:
		w.incomplete[failed.nodeRef] = failed.lostIn
		return
	case harm.excuse == NoExcuse && harm.when != undecided:
		failed.when = harm.when
	}
	key := findingKey{failed.nodeRef, failed.problem}
	f := w.possible[key]
	if f == nil || f.Excuse != NoExcuse && harm.excuse == NoExcuse {
		f = failed.finding()
		f.Example, f.Excuse, f.RefusedBy = w.example(failed.when), harm.excuse, harm.refusedBy
		f.Absence = w.absenceOf(failed)
		w.possible[key] = f
	} else if f.Excuse == NoExcuse && harm.excuse != NoExcuse {
		return
	}
	f.include(w.subject, failed.cause)
	if len(f.Subjects) == 1 {
		for _, operation := range w.fixed["request.operation"] {
			if name, _ := operation.text(); w.Overlap(failed.when, operation.when) {
				f.Operations = appendNew(f.Operations, name)
			}
		}
	}
}
