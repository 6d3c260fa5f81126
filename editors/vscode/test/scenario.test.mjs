// One session in VS Code with the packaged extension. Each step starts where the last one ended.

import { fileURLToPath } from "node:url";
import { Editor, lens, line, problem, squiggle, words } from "./editor.mjs";
import { manifestSteps } from "./manifests.mjs";

const workspace = fileURLToPath(new URL("../../../lsp/testdata/workspace", import.meta.url));
const code = new Editor();

const testRow = ".test-explorer .monaco-list-row";

const result = (name, state) => code.see(`${testRow}[aria-label*="${name}"][aria-label*="(${state})"]`);
const rule = (text) => code.retype(17, 9, text);

const steps = {
  async "a policy shows its results, coverage and cost in Restricted Mode"() {
    await code.see(".statusbar-item", "Restricted Mode");
    await code.see(lens, words("✓ 3 passed"));
    await code.see(lens, words("coverage 100%"));
    await code.see(lens, /cost/);
  },

  async "a typo in a folded block, after an emoji, is underlined exactly"() {
    await rule("object.kind == '🚀' || object.spec.replcas <= 5");
    await code.see(squiggle);
    await code.command("Problems: Focus on Problems View");
    await code.find(problem, /unknown-field/).dblclick();
    await code.see(problem, "[Ln 17, Col 44]");
    await code.see(".statusbar-item", "(7 selected)");
  },

  async "a quick fix fixes it"() {
    await code.command("Quick Fix...");
    await code.see(".action-widget .monaco-list-row.focused", "replicas");
    await code.screenshot("fix");
    await code.press("Enter");
    await code.see(line, words("object.spec.replicas <= 5"));
    await code.seeNo(squiggle);
  },

  async "completion offers the fields of a Deployment"() {
    await rule("object.spec");
    await code.page.keyboard.type(".");
    await code.see(".suggest-widget .monaco-list-row", "minReadySeconds");
    await code.screenshot("completion");
    await code.page.keyboard.type("repli");
    await code.see(".suggest-widget .monaco-list-row.focused", "replicas");
    await code.press("Enter");
    await code.page.keyboard.insertText(" <= 50");
    await code.see(line, words("object.spec.replicas <= 50"));
  },

  async "hover documents a field"() {
    await code.goTo(17, 23);
    await code.command("Show or Focus Hover");
    await code.see(".monaco-hover", "Number of desired pods");
    await code.screenshot("hover");
    await code.press("Escape");
  },

  async "saving the weakened policy turns its test red"() {
    await code.press("Control+s", "Control+Home");
    await code.see(lens, words("✗ 1 of 3 failed"));
    await code.see(problem, "test-failed");
    await code.page.click('.activitybar a[aria-label^="Testing"]');
    await code.find(testRow, "replicas.test.yaml").locator(".monaco-tl-twistie").click();
    await result("six replicas are too many", "Failed");
    await result("three replicas are fine", "Passed");
  },

  async "a case's values show beside the expressions"() {
    await code.open("replicas.test.yaml");
    await code.page.locator(lens).filter({ hasText: words("Show values") }).nth(1).click();
    await code.see(line, /replicas\W*\(6\)/);
    await code.command("View: Move Editor into Right Group");
    await code.goTo(1, 1);
    await code.see(lens, words("Hide the values"));
    await code.see(line, /replicas\W*\(6\)/);
    await code.screenshot("values");
    await code.command("View: Join All Editor Groups");
    await code.command("preadmit: Hide Case Values");
    await code.seeNo(line, /replicas\W*\(6\)/);
  },

  async "a failure opens as a diff"() {
    await code.find(testRow, "six replicas are too many").click();
    await code.see(".monaco-diff-editor .view-line", "allow");
    await code.screenshot("diff");
    await code.press("Escape");
  },

  async "a lens runs the tests on unsaved text, and they turn green"() {
    await code.open("replicas.yaml");
    await rule("object.spec.replicas <= 5");
    await code.press("Control+Home");
    await code.find(lens, words("edited since")).click();
    await code.see(lens, words("✓ 3 passed"));
    await result("six replicas are too many", "Passed");
    await code.seeNo(problem, "test-failed");
  },

  async "once the folder is trusted, the Test Explorer runs one case, and then all"() {
    await rule("object.spec.replicas <= 2");
    await code.find(testRow, "three replicas are fine").hover();
    await code.find(testRow, "three replicas are fine").locator(".codicon-testing-run-icon").click();
    await code.find(".monaco-dialog-box .monaco-button", "Trust Folder").click();
    await result("three replicas are fine", "Failed");
    await rule("object.spec.replicas <= 5");
    await code.command("Test: Run All Tests");
    await result("three replicas are fine", "Passed");
  },

  async "the coverage view shows the policy"() {
    await code.command("Test: Run All Tests with Coverage");
    await code.see(".test-coverage-list-item", /replicas\.yaml.*100/);
    await code.open("replicas.yaml");
    await code.press("Control+Home");
    await code.see(lens, /3\spassed$/);
    await code.screenshot("coverage");
  },

  async "the status bar switches the target version"() {
    await code.open("replicas.yaml");
    await rule("[1].all(i, n, object.spec.replicas <= 5)");
    await code.find(".statusbar-item", "Kubernetes 1.").click();
    await code.find(".quick-input-list .monaco-list-row", "1.30").click();
    await code.see(".statusbar-item", "Kubernetes 1.30");
    await code.command("Problems: Focus on Problems View");
    await code.see(problem, "needs-version");
  },

  async "the server restarts with the same settings and unsaved text"() {
    await code.restartServer();
    await code.retype(14, 19, "object.spec.templat.spec.containers");
    await code.see(problem, "unknown-field");
    await code.see(problem, "needs-version");
    await code.see(".statusbar-item", "Kubernetes 1.30");
  },

  ...manifestSteps(code),
};

code.session("a session in VS Code", workspace, "replicas.yaml", steps);
