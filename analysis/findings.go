package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/baseline"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Finding is a diagnostic in a report.
type Finding struct {
	Diagnostic
	// Fingerprint is unique in the report, and stays the same when lines move or the file is generated again.
	Fingerprint string
	// Original is the index of the finding that this one is a copy of, or its own index. Of the copies of
	// a rule in charts, releases and CRD versions, the original is the one most likely to be edited.
	Original int
	// Example is a request that shows it. It is nil unless LintOptions.Examples is set and one was found.
	Example *Example
}

// findings makes a report's list of settled diagnostics, and counts those that a baseline leaves out.
func (s *Snapshot) findings(scope *lintScope, found []Diagnostic) (findings []Finding, baselined int) {
	isRecorded := make([]bool, len(found))
	if !scope.NoBaseline {
		var used map[entryID]bool
		isRecorded, used = s.matchBaselines(found)
		found = append(found, s.baselineDiagnostics(scope, found, isRecorded, used)...)
	}
	for i, fingerprint := range s.fingerprints(found) {
		if i < len(isRecorded) && isRecorded[i] {
			baselined++
		} else {
			findings = append(findings, Finding{Diagnostic: found[i], Fingerprint: fingerprint})
		}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return byPlace(a.Diagnostic, b.Diagnostic) })
	s.linkCopies(findings)
	return findings, baselined
}

// fingerprints tells like findings apart by the values that they are in, so that a new one never takes an old one's.
func (s *Snapshot) fingerprints(found []Diagnostic) []string {
	roots, entries, alike := map[string]string{}, make([]baseline.Entry, len(found)), map[baseline.Key]int{}
	for i, d := range found {
		dir := filepath.Dir(d.Location.File.Path)
		if roots[dir] == "" {
			roots[dir] = s.repositoryOf(dir)
		}
		entries[i] = baseline.EntryOf(d, roots[dir])
		alike[entries[i].Key]++
	}
	fingerprints, seen := make([]string, len(found)), map[string]int{}
	for i, entry := range entries {
		digest := entry.Digest()
		if alike[entry.Key] > 1 {
			digest += entry.Context
		}
		seen[digest]++
		fingerprints[i] = fmt.Sprintf("%s:%d", digest, seen[digest])
	}
	return fingerprints
}

// repositoryOf is the top of a folder's git repository, else its outermost root, else the folder.
func (s *Snapshot) repositoryOf(dir string) string {
	top := dir
	isUnder(dir, func(above string) bool {
		isRepository := s.workspace.Exists(filepath.Join(above, ".git"))
		if isRepository || s.isRoot(above) {
			top = above
		}
		return isRepository
	})
	return top
}

// A copyKey is what the copies of a finding share.
type copyKey struct {
	baseline.Key
	severity       Severity
	value, message string
	// nth keeps apart the findings that mark the same text in one value.
	nth int
}

func copyKeyOf(d Diagnostic, doc *source.Document, node *source.Node) copyKey {
	key := copyKey{Key: baseline.EntryOf(d, "").Key, severity: d.Severity, value: baseline.Value(node)}
	key.Document = doc.Kind + " " + baseline.Value(doc.NameNode())
	if d.Severity != Error {
		key.File = "" // Each file with an error fails the run, and gets a line that editors and CI logs can pick up.
	}
	switch isSchemaRule := strings.Contains(key.Field, "x-kubernetes-validations."); {
	case isSchemaRule && d.Severity != Error:
		key.Document, key.Field = "", node.Name // one Go type gives its rule to many fields
		if d.Code == diag.ImmutableBypass {
			key.message = d.Message // It is the field that needs fixing, and all such rules are alike.
		}
	case node.Name == "pattern" && d.Code == diag.LoosePattern:
		key.Document, key.Field = "", node.Name // and so it does its pattern
	case !isSchemaRule && !strings.HasSuffix(strings.ToLower(node.Name), "expression"):
		key.message = d.Message
	}
	return key
}

// linkCopies sets each finding's Original.
func (s *Snapshot) linkCopies(findings []Finding) {
	type inValue struct {
		node *source.Node
		key  copyKey
	}
	copies, seen := map[copyKey][]int{}, map[inValue]int{}
	ranks := make([][]int, len(findings))
	for i, finding := range findings {
		findings[i].Original = i
		doc, node := source.Enclosing(finding.Location)
		if node == nil || diag.NeedsTests(finding.Code) || doc.NameNode() == nil {
			continue
		}
		key := copyKeyOf(finding.Diagnostic, doc, node)
		seen[inValue{node, key}]++
		key.nth = seen[inValue{node, key}]
		copies[key], ranks[i] = append(copies[key], i), s.distanceFromSource(doc, node)
	}
	joinPrefixed(copies)
	for _, indexes := range copies {
		original := slices.MinFunc(indexes, func(a, b int) int { return cmp.Or(slices.Compare(ranks[a], ranks[b]), a-b) })
		for _, i := range indexes {
			findings[i].Original = original
		}
	}
}

// joinPrefixed moves the copies in a document whose name has a prefix, as Kustomize and charts add, to those under the bare name.
func joinPrefixed(copies map[copyKey][]int) {
	for _, key := range slices.Collect(maps.Keys(copies)) {
		kind, name, _ := strings.Cut(key.Document, " ")
		for i := len(name) - 1; i > 0; i-- { // the shortest name first, which is never moved itself
			bare := key
			if bare.Document = kind + " " + name[i:]; name[i-1] == '-' && copies[bare] != nil {
				copies[bare] = append(copies[bare], copies[key]...)
				delete(copies, key)
				break
			}
		}
	}
}

// distanceFromSource ranks a copy by the signs that nobody edits it, the surest first.
func (s *Snapshot) distanceFromSource(doc *source.Document, node *source.Node) []int {
	const mostInSource = 4 // documents: a policy, and some bindings and params
	documents, isStored := len(doc.File.Documents()), true
	inChart := s.workspace.ChartsAround(doc.File.Path) != nil
	for ; node.Parent != nil; node = node.Parent {
		if node.Parent.Name == "versions" && node.Get("storage").Value() == false {
			isStored = false
		}
	}
	rank := make([]int, 4, 5)
	for i, sign := range []bool{documents > mostInSource, doc.Partial, inChart, !isStored} {
		if sign {
			rank[i] = 1
		}
	}
	return append(rank, documents)
}
