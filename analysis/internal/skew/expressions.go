package skew

import (
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/mutation"
	"k8s.io/apiserver/pkg/cel/mutation/dynamic"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/interpret"
	"github.com/preadmit/preadmit/analysis/internal/release"
)

// rerun evaluates the expressions of one visit, or a CRD's rules, again on the older side of each difference.
func (f *finder) rerun(evaluations []admission.Evaluation) {
	for _, d := range f.targets.Differing(interpret.Differences) {
		if !f.mayMatter(d, evaluations) {
			continue
		}
		linked, older := spending{}, spending{}
		for _, e := range evaluations {
			cost := e.Cost
			if e.Input != nil && interpret.Concerns(e.Expression, d) {
				var value ref.Val
				if value, cost = interpret.RunAs(f.ctx, e.Compiled, release.Behavior(0).Flipped(d), e.Input); f.differs(e, value) {
					f.noteExpression(d, e)
				}
			}
			wasOver, wasOverBefore := linked.isOver(e), older.isOver(e)
			linked[budgetOf(e)] += e.Cost
			older[budgetOf(e)] += cost
			if !wasOver && !wasOverBefore && linked.isOver(e) != older.isOver(e) {
				f.noteExpression(d, e)
			}
		}
	}
}

// mayMatter spares the runs that cannot end otherwise.
func (f *finder) mayMatter(d release.Difference, evaluations []admission.Evaluation) bool {
	switch d {
	case release.PodGeneration:
		return f.trace.Target.Group == "" && f.trace.Target.Resource == "pods"
	case release.LibraryCost: // It only ever adds to a cost.
		var total uint64
		for _, e := range evaluations {
			total += e.Cost
		}
		return total > celconfig.PerCallLimit
	}
	return true
}

// differs reports whether an older run ends otherwise. The words of a failure do not count.
func (f *finder) differs(e admission.Evaluation, older ref.Val) bool {
	failed := e.Value == nil || types.IsError(e.Value)
	if failed || types.IsError(older) {
		return failed != types.IsError(older)
	} else if e.Value.Equal(older) == types.True {
		return false
	}
	// Some values, such as an authorizer's decision, do not even equal their like.
	again, _ := interpret.RunAs(f.ctx, e.Compiled, 0, e.Input)
	return e.Value.Equal(again) == types.True
}

// spending has the cost so far, by the limit of the budget that pays for it.
type spending map[uint64]uint64

func (s spending) isOver(e admission.Evaluation) bool { return s[budgetOf(e)] > budgetOf(e) }

func budgetOf(e admission.Evaluation) uint64 {
	if e.Role.Budget != nil {
		return e.Role.Budget.Limit
	}
	return celconfig.RuntimeCELCostBudget
}

// patches finds a JSON patch whose value has an initializer inside a list or a map.
func (f *finder) patches(evaluations []admission.Evaluation) {
	for _, e := range evaluations {
		if e.IsMutation() && slices.ContainsFunc(itemsOf(e.Value), func(item ref.Val) bool {
			patch, ok := item.(*mutation.JSONPatchVal)
			return ok && slices.ContainsFunc(itemsOf(patch.Val), holdsInitializer)
		}) {
			f.noteExpression(release.PatchOfInitializers, e)
		}
	}
}

func holdsInitializer(value ref.Val) bool {
	_, isInitializer := value.(*dynamic.ObjectVal)
	return isInitializer || slices.ContainsFunc(itemsOf(value), holdsInitializer)
}

// itemsOf lists the items of a list, or the values of a map.
func itemsOf(value ref.Val) (items []ref.Val) {
	switch value := value.(type) {
	case traits.Lister:
		for each := value.Iterator(); each.HasNext() == types.True; {
			items = append(items, each.Next())
		}
	case traits.Mapper:
		for each := value.Iterator(); each.HasNext() == types.True; {
			items = append(items, value.Get(each.Next()))
		}
	}
	return items
}
