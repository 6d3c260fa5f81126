package flow

import (
	"slices"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/bdd"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

var patchOperations = []string{"add", "remove", "replace", "move", "copy", "test"}

const maxPieces = 64

// piecesOf follows how a string is put together, so that a patch's path can be read although parts are computed.
func piecesOf(function string, args []variant, result variant) []piece {
	switch {
	case function == operators.Add && len(args[0].pieces)+len(args[1].pieces) < maxPieces:
		return slices.Concat(args[0].asPieces(), args[1].asPieces())
	case function == "string" && result.constant == nil:
		return args[0].asPieces()
	case function == "jsonpatch.escapeKey" && result.constant == nil && args[0].term != nil:
		return []piece{{term: args[0].term, escaped: true}}
	case function == "format" && len(args) == 2 && len(args[0].pieces) == 1 && args[0].constant != nil && args[1].contents != nil:
		return formatted(args[0].pieces[0], args[1].contents.members)
	}
	return nil
}

// formatted puts operands in the place of each %s and %d. It gives nil for any other pattern.
func formatted(pattern piece, operands []member) []piece {
	texts := strings.Split(strings.ReplaceAll(pattern.text, "%d", "%s"), "%s")
	if len(texts) != len(operands)+1 || strings.Count(pattern.text, "%") != len(operands) {
		return nil
	}
	pieces := []piece{{text: texts[0], at: pattern.at}}
	for i, operand := range operands {
		if len(operand.value) != 1 || operand.value[0].unknown || len(pieces) > maxPieces {
			return nil
		}
		given := operand.value[0]
		if index, ok := given.constant.(types.Int); ok {
			given.constant = types.String(strconv.Itoa(int(index)))
		}
		pieces = append(append(pieces, given.asPieces()...), piece{text: texts[i+1], at: pattern.at})
	}
	return pieces
}

func (v variant) asPieces() []piece {
	if v.pieces != nil {
		return v.pieces
	}
	text, _ := v.text()
	return []piece{{text: text, term: v.term}}
}

// A segment is one step of a JSON pointer: known text, one term, or a mixture.
type segment struct {
	piece
	mixed bool
}

// segmentsOf splits a path at its slashes. The first segment is what comes before the first slash.
func segmentsOf(pieces []piece) []segment {
	segments := []segment{{}}
	for _, p := range pieces {
		for i, text := range strings.Split(p.text, "/") {
			if i > 0 {
				segments = append(segments, segment{})
			}
			switch last := &segments[len(segments)-1]; {
			case text == "" && p.term == nil:
			case last.text == "" && last.term == nil:
				last.piece = piece{text, p.term, p.escaped, p.at}
			default:
				last.text += text
				last.mixed = last.mixed || last.term != nil || p.term != nil
			}
		}
	}
	return segments
}

// A patchOperation is one JSONPatch, with one variant of each field.
type patchOperation struct {
	name string
	when cond
	at   nodeRef // its path or its from
}

// applyPatches follows the operations of a JSON patch in order.
func (w *walker) applyPatches(list variant) {
	if list.contents == nil {
		return
	}
	proceeds := list.when
	for _, m := range list.contents.members {
		for _, patch := range w.under(w.and(proceeds, m.when), m.value) {
			if patch.contents != nil {
				proceeds = w.andNot(proceeds, w.applyPatch(patch))
			}
		}
	}
}

// applyPatch gives the condition under which the operation is a test that fails, which ends the patch harmlessly.
func (w *walker) applyPatch(patch variant) (stops cond) {
	fields := map[string]member{}
	for _, m := range patch.contents.members {
		name, _ := m.key.text()
		fields[name] = m
	}
	valueOf := func(name string) nodeRef { return nodeRef{fields[name].at.expr, fields[name].at.node.Args[0]} }
	for _, op := range w.under(patch.when, fields["op"].value) {
		name, known := op.text()
		if known && !slices.Contains(patchOperations, name) {
			w.mayFail(op.when, cause{nodeRef: valueOf("op"), problem: PatchOperation, name: name, choices: patchOperations})
			continue
		}
		for _, from := range w.under(op.when, fields["from"].value) {
			w.follow(patchOperation{name, from.when, valueOf("from")}, from, name == "move")
		}
		for _, path := range w.under(op.when, fields["path"].value) {
			operation := patchOperation{name, path.when, valueOf("path")}
			place := w.follow(operation, path, name == "remove")
			if place == nil {
				continue
			}
			given := w.under(path.when, fields["value"].value)
			if name == "test" || name == "remove" {
				w.settle(place, path.when)
			}
			switch name {
			case "remove":
				w.noteChange(place)
			case "test":
				wantsAbsent := len(given) == 0 || given[0].isNull()
				stops = w.or(stops, w.and(path.when, w.IfElse(w.isSet(place), bdd.Of(wantsAbsent), bdd.Of(!wantsAbsent))))
			case "add", "replace":
				w.checkExisting(operation, place, given)
				for _, v := range given {
					w.write(v, valueOf("value"), destination{place: place})
				}
			case "move", "copy":
				w.written[place] = w.or(w.written[place], path.when)
			}
		}
	}
	return stops
}

// isSet holds when a place exists at this point of the mutations, given that its parent does.
func (w *walker) isSet(t *term) cond { return w.or(w.known(t), w.written[t]) }

// checkExisting finds what an operation does to a list or map that has items: it adds one more, or an add throws them away.
func (w *walker) checkExisting(op patchOperation, place *term, given value) {
	report := func(when cond, problem Problem, of *term) {
		when = w.and(when, w.and(w.exists(of), w.hasItems(of)))
		for t := of; t != nil; t = t.parent {
			when = w.andNot(when, w.settled[t])
		}
		w.mayFail(when, cause{nodeRef: op.at, problem: problem, term: of, got: []Type{{Schema: of.schema}}})
	}
	if _, isItem := place.step.(int); isItem && op.name == "add" && place.parent.field != nil {
		report(op.when, PatchAppends, place.parent)
	}
	if place.field == nil {
		return
	}
	keeps := func(v variant) bool {
		return v.term == place || v.contents != nil && slices.Contains(v.contents.sources, place)
	}
	kept := slices.ContainsFunc(given, keeps)
	for _, v := range given {
		isList := v.CEL.Kind() == types.ListKind && place.schema.Kind == schema.List
		// That no item of a list has some map is a guard that the walk cannot follow.
		isLiteralMap := place.schema.Kind == schema.Map && v.contents != nil &&
			v.contents.literal != nil && !strings.Contains(place.path, "[]")
		isNew := func(m member) bool { return m.at.node != nil }
		switch {
		case isList && keeps(v) && v.contents != nil && slices.ContainsFunc(v.contents.members, isNew):
			report(v.when, PatchAppends, place)
		case !kept && op.name == "add" && (isList || isLiteralMap):
			report(v.when, PatchReplaces, place)
		}
	}
	if !kept {
		w.settle(place, op.when)
	}
}

// settle notes that what the object had in a place, or in the list that it is an item of, is no longer at issue.
func (w *walker) settle(place *term, when cond) {
	if _, isItem := place.step.(int); isItem {
		place = place.parent
	}
	w.settled[place] = w.or(w.settled[place], when)
}

// follow finds the place that a JSON pointer names. It gives nil if there is none or no telling.
func (w *walker) follow(op patchOperation, path variant, mustExist bool) *term {
	segments := segmentsOf(path.asPieces())
	if first := segments[0]; path.unknown || first.term != nil || first.mixed {
		return nil
	} else if first.text != "" {
		w.mayFail(op.when, cause{nodeRef: op.at, problem: PatchMalformed})
		return nil
	}
	segments = segments[1:]
	var places []*term
	t, guardable := w.object, len(segments)
	for i := range segments {
		if t.schema == nil || t.schema.Kind == schema.Any {
			t = nil
			break
		}
		next, traced := w.stepInto(op, t, segments[i:])
		if next == nil {
			return nil
		}
		if !traced {
			guardable = min(guardable, i)
		}
		t, places = next, append(places, next)
	}
	when := op.when
	for i, place := range places[:min(guardable, len(places))] {
		if i < len(segments)-1 || mustExist {
			if _, isItem := place.step.(int); !isItem {
				absent := cause{nodeRef: op.at, problem: PatchAbsent, term: place, name: op.name}
				if w.Overlap(when, w.dropped[place]) {
					absent.problem = PatchDropped
				}
				w.mayFail(w.andNot(when, w.isSet(place)), absent)
			}
			when = w.and(when, w.isSet(place))
		}
	}
	if guardable < len(segments) && op.name == "add" && t != nil && t.field != nil {
		return nil // Whether a guard is about the same item cannot be told.
	}
	return t
}

// stepInto takes the first of the remaining steps of a pointer. traced is false if the step is computed in a way
// that cannot be related to the guards.
func (w *walker) stepInto(op patchOperation, t *term, rest []segment) (next *term, traced bool) {
	s, typ := rest[0], t.schema
	complain := func(problem Problem, name string) {
		at := op.at
		if s.at.node != nil {
			at = s.at
		}
		w.mayFail(op.when, cause{
			nodeRef: at, problem: problem, term: t, name: name, choices: fieldNames(typ), got: []Type{{CEL: celType(typ, 0), Schema: typ}},
		})
	}
	if typ.Kind == schema.Map && typ.Elem().Elem() == nil && typ.Elem().Kind != schema.Object && typ.Elem().Kind != schema.Any {
		if key := slashedKey(rest); key != "" || s.term != nil && !s.escaped && isLabelKey(s.term) {
			complain(PatchUnescaped, key)
			return nil, false
		}
	}
	if s.mixed || s.term != nil {
		if typ.Kind != schema.List && typ.Kind != schema.Map {
			return nil, false
		}
		if s.mixed {
			return w.child(t, w.newTerm(t.group), nil), false
		}
		traced = t.children[s.term] != nil || typ.Kind == schema.Map
		return w.child(t, s.term, nil), traced
	}
	name := fieldpath.Unescape(s.text)
	index, err := strconv.Atoi(name)
	switch {
	case typ.Kind == schema.Map:
		return w.child(t, name, nil), true
	case typ.Kind == schema.Object && (typ.Field(name) != nil || typ.Open):
		return w.child(t, name, typ.Field(name)), true
	case typ.Kind == schema.List && err == nil:
		return w.child(t, index, nil), true
	case typ.Kind == schema.List && name == "-" && len(rest) == 1 && op.name != "remove" && op.name != "replace":
		return w.child(t, -1, nil), true
	}
	complain(PatchUnknown, name)
	return nil, false
}

// slashedKey joins the steps that follow a map of scalars, which can only be one key. It is empty if there is one step.
func slashedKey(rest []segment) string {
	if len(rest) < 2 {
		return ""
	}
	var parts []string
	for _, s := range rest {
		parts = append(parts, s.text)
	}
	return strings.Join(parts, "/")
}

// isLabelKey reports whether a term is a key of some object's labels or annotations, which often has a slash.
func isLabelKey(t *term) bool {
	return t.item != nil && (strings.HasSuffix(t.item.of.path, ".labels") || strings.HasSuffix(t.item.of.path, ".annotations"))
}
