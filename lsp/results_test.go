package lsp

import (
	"os"
	"slices"
	"strings"
	"testing"

	"go.lsp.dev/protocol"

	"github.com/preadmit/preadmit/internal/testenv"
)

const (
	quotaFile  = "quota.yaml"
	quotaTests = "quota.test.yaml"
)

func startWithResults(t *testing.T, params object) *editor {
	dir := testenv.Folder(t, nil)
	check(t, os.CopyFS(dir, os.DirFS("testdata/results")))
	e := connect(t, dir)
	e.initialize(params)
	e.open(quotaFile)
	e.open(quotaTests)
	e.wantLens(quotaFile, "✓ 2 passed")
	return e
}

func TestTheWeakenedRuleIsBlamed(t *testing.T) {
	t.Parallel()
	e := startWithResults(t, nil)
	for _, limit := range []string{"<= 5000", "<= 50000"} {
		e.replace(quotaFile, strings.TrimSuffix(limit, "0"), limit)
		e.save(quotaFile)
		e.wantProblems(quotaFile, "test-failed: object.spec.replicas * 3 "+limit)
	}
	e.replace(quotaFile, "    - expression: object.spec.replicas * 3 <= 50000\n", "")
	e.save(quotaFile)
	e.wantProblems(quotaFile, "test-failed: quota")
}

func TestValuesLeaveRoomForTheVerdict(t *testing.T) {
	t.Parallel()
	const containers = `([{name: "storefront", ... 5 more}, {name: "checkout", ... 5 more}])`
	for _, c := range []struct {
		limit      int
		rule, want string
	}{
		{43, "object.spec.replicas * 3 <= 500", `(171) (= 513) → false`},
		{0, "size(object.spec.template.spec.containers) <= 1", containers + ` (= 2) → false`},
		{43, "size(object.spec.template.spec.containers) <= 1", `([{name: "storefront", ... 5 …) (= 2) → false`},
		{20, "size(object.spec.template.spec.containers) <= 1", `(= 2) → false`},
		{43, "object.kind != '' && object.apiVersion != '' && object.spec.replicas < 9", `→ true ("apps/v1") → true (171) → false`},
		{20, "object.spec.template.spec.hostname == object.kind", `→ error: no such ke…`},
	} {
		e := startWithResults(t, object{"initializationOptions": object{"inlayHints": object{"maximumLength": c.limit}}})
		e.replace(quotaFile, "object.spec.replicas * 3 <= 500", c.rule)
		e.click(quotaTests, "Show values")
		params := e.doc(quotaFile)
		params["range"] = protocol.Range{Start: protocol.Position{Line: 13}, End: protocol.Position{Line: 14}}
		var hints []protocol.InlayHint
		e.call(protocol.MethodTextDocumentInlayHint, params, &hints)
		var labels []string
		for _, hint := range hints {
			labels = append(labels, string(hint.Label.(protocol.String)))
		}
		if got := strings.Join(labels, " "); got != c.want {
			t.Errorf("%s within %d has %s, want %s", c.rule, c.limit, got, c.want)
		}
		if tooltip, _ := hints[len(hints)-1].Tooltip.(protocol.String); c.limit == 20 && !strings.Contains(string(tooltip), "object.spec") {
			t.Errorf("the verdict of %s has the tooltip %q", c.rule, tooltip)
		}
	}
}

func TestAcceptingIsForTheTextAsItStands(t *testing.T) {
	t.Parallel()
	e := startWithResults(t, nil)
	e.replace(quotaFile, "<= 500", "<= 5000")
	e.save(quotaFile)
	e.wantProblems(quotaTests, "test-failed:")

	e.replace(quotaFile, "!= 'admin'", "== 'admin'")
	e.replace(quotaTests, "cases:", "# not saved\ncases:")
	e.runAction(quotaTests, "over the quota", "Expect the actual result: skip")
	e.index(quotaTests, "    expect: skip\n  - name: within")

	// The mark is still that of the last run, but there is nothing left to accept.
	var actions []protocol.CodeAction
	e.call(protocol.MethodTextDocumentCodeAction, e.at(quotaTests, "over the quota"), &actions)
	if slices.ContainsFunc(actions, func(action protocol.CodeAction) bool { return strings.HasPrefix(action.Title, "Expect") }) {
		t.Errorf("the actions are %s", rawJSON(actions))
	}
}

func TestTheCoverageLensStepsThroughTheGaps(t *testing.T) {
	t.Parallel()
	e := startWithResults(t, nil)
	e.replace(quotaFile, "<= 2", "<= 2 || has(object.spec.paused)")
	e.save(quotaFile)
	for _, want := range []string{
		"the rule on line 11 was never false (1 of 4)",
		"the rule on line 13 was never false (2 of 4)",
		"a condition on line 13 was never false (3 of 4): size(",
	} {
		e.click(quotaFile, "coverage 50%")
		e.wantMessage(protocol.MethodWindowShowMessage, want)
	}
}

func TestTheCoverageLensAlsoHasTheFigureOfItsFile(t *testing.T) {
	t.Parallel()
	e := startWithResults(t, nil)
	if titles := e.lensTitles(quotaFile); !slices.Contains(titles, "coverage 66.67%") {
		t.Errorf("the lenses are %q", titles)
	}
	e.replace(quotaFile, "---\n", "---\n"+strings.ReplaceAll(e.text("proxy.yaml"), "proxy", "other")+"---\n")
	e.save(quotaFile)
	e.wantLens(quotaFile, "coverage 66.67% (file 57.14%)")
}
