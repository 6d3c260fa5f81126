package lsp

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.lsp.dev/protocol"
)

func (e *editor) link(name, target string) {
	check(e.t, os.MkdirAll(filepath.Dir(e.path(name)), 0o755))
	if err := os.Symlink(e.path(target), e.path(name)); err != nil {
		e.t.Skipf("no symbolic links here: %v", err)
	}
}

func (e *editor) wantDiagnostic(name, text string) {
	e.t.Helper()
	e.wantText(text, func() []string { return []string{string(rawJSON(e.diagnostics(name)))} })
}

func TestASchemaFromOutsideNeedsTrust(t *testing.T) {
	t.Parallel()
	for name, road := range map[string]struct{ settings, text, link, target string }{
		"schemas":                {settings: ".preadmit.yaml", text: "schemas: [../outside]"},
		"schemas through a link": {settings: ".preadmit.yaml", text: "schemas: [crds]", link: "crds", target: "../outside"},
		"settings above":         {settings: "../.preadmit.yaml", text: "schemas: [outside]"},
		"a linked file":          {link: "crd.yaml", target: "../outside/crd.yaml"},
		"a linked folder":        {link: "crds", target: "../outside"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := connect(t, workspace(t))
			e.write("../outside/crd.yaml", widgetCRD)
			e.write("widgets.yaml", widgetPolicy)
			reportedIn := road.link
			if road.link != "" {
				e.link(road.link, road.target)
			}
			if road.settings != "" {
				e.write(road.settings, road.text)
				reportedIn = road.settings
			}
			e.initialize(nil)
			e.open("widgets.yaml")
			for range 2 {
				e.wantDiagnostic(reportedIn, "trustWorkspace")
				e.wantDiagnostic("widgets.yaml", "no-schema")
				if symbols := e.result(protocol.MethodWorkspaceSymbol, object{"query": ""}); strings.Contains(symbols, "crd.yaml") {
					t.Errorf("the CRD shows in %s", symbols)
				}
				e.configure(object{"trustWorkspace": true})
				e.wantProblems("widgets.yaml", "unknown-field: weight")
				e.wantProblems(reportedIn)
				e.configure(object{"trustWorkspace": false})
			}
		})
	}
}

func TestWhatALinkLeadsToIsNotShownWithoutTrust(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		".preadmit.yaml":          "classified: true\n",
		".preadmit-baseline.yaml": "classified: true\n",
		"policy.yaml":             strings.Replace(widgetPolicy, "object.weight", "classified", 1),
		"other.test.yaml":         "apiVersion: preadmit/v1\nkind: AdmissionTest\nclassified: true\n",
		"api/types.go":            "package v1\n\n// +kubebuilder:validation:XValidation:classified=\"true\"\ntype A struct{}\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := connect(t, workspace(t))
			e.write("../outside/file", text)
			e.link(name, "../outside/file")
			e.initialize(nil)
			e.wantDiagnostic(name, "trustWorkspace")
			if shown := string(rawJSON(e.diagnostics(name))) + e.result(methodRunTests, nil); strings.Contains(shown, "classified") {
				t.Errorf("it shows in %s", shown)
			}
			e.configure(object{"trustWorkspace": true})
			e.wantDiagnostic(name, "classified")
		})
	}
}

func TestAClusterFromOutsideNeedsTrust(t *testing.T) {
	t.Parallel()
	e := connect(t, workspace(t))
	e.write("../outside/policy.yaml", strings.Replace(e.text(policyFile), "<= 5", "<= 2", 1))
	e.write(".preadmit.yaml", "manifests: [{paths: [web.yaml], cluster: [../outside]}]\n")
	e.initialize(nil)
	e.wantProblems(".preadmit.yaml", "not-checked: ../outside")
	if got := strings.Join(e.lensTitles(fixtureFile), " "); strings.Contains(got, "refused") {
		t.Errorf("the lens is %q", got)
	}
	e.configure(object{"trustWorkspace": true})
	e.wantProblems(".preadmit.yaml")
	e.wantDiagnostic(fixtureFile, "manifest-refused")
}

func TestAFixtureFromOutsideNeedsTrust(t *testing.T) {
	t.Parallel()
	e := connect(t, workspace(t))
	e.write("../outside/web.yaml", e.text(fixtureFile))
	e.write(".preadmit.yaml", "schemas: [../outside]\n")
	e.write(testsFile, strings.ReplaceAll(e.text(testsFile), fixtureFile, "../outside/web.yaml"))
	e.initialize(nil)
	e.wantLens(policyFile, "✗ 3 of 3 failed")
	e.wantDiagnostic(testsFile, "trustWorkspace")
	e.configure(object{"trustWorkspace": true})
	e.wantLens(policyFile, "✓ 3 passed")
}

func TestAFoldersOwnSettingsCannotTrustIt(t *testing.T) {
	t.Parallel()
	s := newServer("test")
	e := connectToServer(t, s)
	e.answer(protocol.MethodWorkspaceConfiguration, []object{{"kubernetesVersion": "1.31", "trustWorkspace": true}})
	e.initialize(object{
		"capabilities": object{"workspace": object{"configuration": true}}, "initializationOptions": object{"trustWorkspace": false},
	})
	e.wantText("1.31", func() []string { return []string{s.current().settings.KubernetesVersion} })
	if s.current().settings.TrustWorkspace {
		t.Error("the answer undid the refusal")
	}
}
