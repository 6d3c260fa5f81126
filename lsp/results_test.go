package lsp

import (
	"os"
	"strings"
	"testing"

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
