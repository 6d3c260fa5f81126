package flow

// walkTogether walks conditions that nothing follows, once for each of their subjects.
func (u *unit) walkTogether() {
	for _, subject := range u.subjects {
		w := u.newWalker(subject, reachable)
		w.declareSubject()
		w.walkConditions(u.expressions, always)
	}
}

// walkConditions joins match conditions as by &&: one that is false excuses another's failure. They count when selected holds.
// It tells when what follows them is evaluated, and when that counts.
func (w *walker) walkConditions(conditions []*Expression, selected cond) (reach, matched cond) {
	reach, counts := always, selected
	var failures []failure
	for _, e := range conditions {
		result := w.run(e, reach)
		yes, no := w.outcomes(result.value)
		reach, counts = w.andNot(reach, w.andNot(no, yes)), w.andNot(counts, no)
		selected = w.and(selected, w.andNot(yes, no))
		failures = append(failures, result.failures...)
	}
	w.reportAll(failures, counts, refusalSet{})
	return reach, selected
}
