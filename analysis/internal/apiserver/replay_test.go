//go:build programs

package apiserver

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/plugins"
	"github.com/preadmit/preadmit/internal/testenv"
)

func assets(t *testing.T) string {
	t.Helper()
	dir := os.Getenv("KUBEBUILDER_ASSETS")
	testenv.Program(t, filepath.Join(dir, "kube-apiserver"))
	return dir
}

const cluster = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: p}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]},
  validations: [{expression: "object.metadata.name != 'bad'", message: a bad name}]}}`

func newCase(t *testing.T, object string) Case {
	t.Helper()
	c := Case{Request: admission.Request{Object: parse(object)}}
	var err error
	if c.Cluster, err = admission.NewCluster([]admission.Object{{Value: parse(cluster), UnderTest: true}}, ""); err != nil {
		t.Fatal(err)
	}
	if c.Result, err = c.Cluster.Admit(t.Context(), c.Request); err != nil {
		t.Fatal(err)
	}
	return c
}

func TestDifferencesAndUnsentCasesWithPrograms(t *testing.T) {
	const good, bad = "{apiVersion: v1, kind: ConfigMap, metadata: {name: good}}",
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: bad}}"
	table := []struct {
		object          string
		spoil           func(*admission.Result) // makes the evaluator's answer wrong
		differs, unsent string
	}{
		{object: good},
		{object: good}, // the first is taken back
		{object: bad},
		{object: bad, spoil: func(r *admission.Result) { r.Allowed = true }, differs: "a bad name"},
		{
			object: good, spoil: func(r *admission.Result) { r.Object["immutable"] = true },
			differs: "immutable: preadmit has true, the server nothing",
		},
		{object: "{apiVersion: apps/v1, kind: Deployment, metadata: {name: partial}}", unsent: "spec.selector: Required value"},
		{object: "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}", unsent: "does not serve Widget"},
	}
	var cases []Case
	for _, row := range table {
		c := newCase(t, row.object)
		if row.spoil != nil {
			row.spoil(c.Result)
		}
		cases = append(cases, c)
	}
	report, err := Replay(t.Context(), assets(t), cases, func() {})
	if err != nil {
		t.Fatal(err)
	}
	matches := func(got, want string) bool { return (got == "") == (want == "") && strings.Contains(got, want) }
	for i, verdict := range report.Verdicts {
		if !matches(strings.Join(verdict.Differences, "\n"), table[i].differs) || !matches(verdict.Unsent, table[i].unsent) {
			t.Errorf("case %d: got %+v", i, verdict)
		}
	}
}

func TestAServerThatDiesCostsOneCaseWithPrograms(t *testing.T) {
	server, err := start(t.Context(), assets(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.stop(); err != nil {
			t.Error(err)
		}
	})
	verdicts, scenarios := make([]Verdict, 3), make([]*scenario, 3)
	for i := range scenarios {
		c := newCase(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: bad}}")
		if scenarios[i], err = newScenario(t.Context(), c, &verdicts[i]); err != nil {
			t.Fatal(err)
		}
	}
	done := 0
	if err := newReplayer(server).runBatch(t.Context(), scenarios, func() {
		if done++; done == 1 {
			server.apiProcess.kill()
		}
	}); err != nil {
		t.Fatal(err)
	}
	for i, verdict := range verdicts {
		died := strings.Contains(strings.Join(verdict.Differences, ""), "the server died on this case")
		if died != (i == 1) || verdict.Unsent != "" || !died && verdict.Differences != nil {
			t.Errorf("case %d: got %+v", i, verdict)
		}
	}
}

func TestThePluginsAreTheServersDefaultsWithPrograms(t *testing.T) {
	help, err := exec.Command(filepath.Join(assets(t), "kube-apiserver"), "--help").Output()
	if err != nil {
		t.Fatal(err)
	}
	_, list, _ := strings.Cut(strings.Join(strings.Fields(string(help)), " "), "default enabled ones (")
	list, _, _ = strings.Cut(list, ")")
	want := slices.DeleteFunc(strings.Split(list, ", "), func(name string) bool {
		return strings.HasSuffix(name, "AdmissionPolicy") || strings.HasSuffix(name, "AdmissionWebhook")
	})
	if got := plugins.Names(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestInterruptLeavesNothingWithPrograms(t *testing.T) {
	dir, temporary := assets(t), t.TempDir()
	t.Setenv("TMPDIR", temporary)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	c := newCase(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: good}}")
	if _, err := Replay(ctx, dir, []Case{c, c}, interrupt); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if left, err := os.ReadDir(temporary); err != nil || len(left) > 0 {
		t.Errorf("left %v, %v", left, err)
	}
}

func TestStopClosesThePortsWithPrograms(t *testing.T) {
	server, err := start(t.Context(), assets(t))
	if err != nil {
		t.Fatal(err)
	}
	if err := server.stop(); err != nil {
		t.Fatal(err)
	}
	for _, url := range []string{server.api.url, server.etcd.url, server.authorizer.url} {
		_, address, _ := strings.Cut(url, "://")
		if connection, err := net.Dial("tcp", address); err == nil {
			t.Errorf("%s still listens (closing: %v)", url, connection.Close())
		}
	}
}
