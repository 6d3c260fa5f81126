package analysis

import (
	"slices"
	"weak"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/coverage"
)

// A resultsID tells one run's results from another's, and keeps neither alive.
type resultsID struct {
	first weak.Pointer[TestResult]
	count int
}

// A coverageSum is what is kept of summing a run.
type coverageSum struct {
	of    resultsID
	paths []string
	// policies is the report on a group, if the run was last its first.
	group    []resultsID
	policies []PolicyCoverage
}

// sumCache holds the last sum for each test file. Snapshots share it.
type sumCache = cache.Cache[string, *coverageSum]

// sumOf must be given a run that has results.
func (s *Snapshot) sumOf(run *TestRun) *coverageSum {
	id := resultsID{weak.Make(&run.Results[0]), len(run.Results)}
	if sum, isKnown := s.summed.Get(run.Path); isKnown && sum.of == id {
		return sum
	}
	sum := &coverageSum{of: id}
	for _, result := range run.Results {
		sum.paths = slices.AppendSeq(sum.paths, result.result.Coverage.Paths)
	}
	sum.paths = slices.Clone(slices.Compact(slices.Sorted(slices.Values(sum.paths))))
	s.summed.Add(run.Path, sum)
	return sum
}

// sumRuns reports on each group of runs by itself, so that a new run leaves most of the sums as they were.
func (s *Snapshot) sumRuns(runs []*TestRun) (policies []PolicyCoverage) {
	runs = slices.DeleteFunc(slices.Clone(runs), func(run *TestRun) bool { return len(run.Results) == 0 })
	for _, group := range s.groupByCoveredFile(runs) {
		var ids []resultsID
		for _, run := range group {
			ids = append(ids, s.sumOf(run).of)
		}
		sum := s.sumOf(group[0])
		if !slices.Equal(sum.group, ids) {
			var hits []coverage.Hits
			for _, run := range group {
				for _, result := range run.Results {
					hits = append(hits, result.result.Coverage)
				}
			}
			sum = &coverageSum{sum.of, sum.paths, ids, coverage.Report(hits)}
			s.summed.Add(group[0].Path, sum)
		}
		policies = append(policies, sum.policies...)
	}
	slices.SortStableFunc(policies, func(a, b PolicyCoverage) int { return a.Location.Compare(b.Location) })
	return policies
}

// groupByCoveredFile puts together, in their order, the runs that have hits in one file.
func (s *Snapshot) groupByCoveredFile(runs []*TestRun) (groups [][]*TestRun) {
	// Each run leads to an earlier one of its group, and the first to itself.
	leads, firstIn := make([]int, len(runs)), map[string]int{}
	first := func(i int) int {
		for leads[i] != i {
			i = leads[i]
		}
		return i
	}
	for i, run := range runs {
		leads[i] = i
		for _, path := range s.sumOf(run).paths {
			if other, isShared := firstIn[path]; isShared {
				a, b := first(i), first(other)
				leads[max(a, b)] = min(a, b)
			} else {
				firstIn[path] = i
			}
		}
	}
	groups = make([][]*TestRun, len(runs))
	for i, run := range runs {
		groups[first(i)] = append(groups[first(i)], run)
	}
	return slices.DeleteFunc(groups, func(group []*TestRun) bool { return group == nil })
}
