package admission

import (
	"cmp"
	"slices"
)

// orderErrors puts in a fixed order what the server found by walking maps, and keeps the rest of its order:
// the stages, and where a value's own errors stand among those of its fields. All owners agree up to depth.
func orderErrors(errs []schemaError, depth int) {
	for len(errs) > 0 {
		stage := errs[0].stage
		end := slices.IndexFunc(errs, func(e schemaError) bool {
			return e.stage != stage || stage != checkingMetadata && len(e.owner) <= depth
		})
		if end < 0 {
			end = len(errs)
		}
		run := errs[:end]
		errs = errs[max(end, 1):]
		if stage == checkingMetadata {
			orderEach(run, func(a, b schemaError) bool { return a.Field == b.Field }, func(same []schemaError) {
				slices.SortStableFunc(same, func(a, b schemaError) int { return compareSteps(a.BadValue, b.BadValue) })
			})
			continue
		}
		slices.SortStableFunc(run, func(a, b schemaError) int { return compareSteps(a.owner[depth], b.owner[depth]) })
		sameOwner := func(a, b schemaError) bool { return a.owner[depth] == b.owner[depth] }
		orderEach(run, sameOwner, func(same []schemaError) { orderErrors(same, depth+1) })
	}
}

// orderEach calls order on each stretch of errors that belong together.
func orderEach(errs []schemaError, together func(a, b schemaError) bool, order func([]schemaError)) {
	for start, end := 0, 1; end <= len(errs); end++ {
		if end == len(errs) || !together(errs[start], errs[end]) {
			order(errs[start:end])
			start = end
		}
	}
}

func compareSteps(a, b any) int {
	keyA, _ := a.(string)
	keyB, _ := b.(string)
	indexA, _ := a.(int)
	indexB, _ := b.(int)
	return cmp.Or(cmp.Compare(keyA, keyB), cmp.Compare(indexA, indexB))
}
