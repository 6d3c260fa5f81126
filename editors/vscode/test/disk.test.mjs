// A session in a stranger's repository, whose files move, break, and point outside it. Each step starts where the last one ended.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { Editor, lens, problem, words } from "./editor.mjs";

const testdata = fileURLToPath(new URL("../../../lsp/testdata", import.meta.url));
const code = new Editor();

const testRow = ".test-explorer .monaco-list-row";
const badge = '.activitybar .badge[aria-label^="Testing"] .badge-content';
const toast = ".notification-list-item-message";

const at = (name) => path.join(code.folder, name);
const git = (...args) => execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], { cwd: code.folder });

function rewrite(name, old, text) {
  fs.writeFileSync(at(name), fs.readFileSync(at(name), "utf8").replace(old, text));
}

/** Waits for a message, and fails if the editor has any other. */
async function onlyMessage(text) {
  await code.see(toast, text);
  await code.command("Notifications: Show Notifications");
  await code.see(`.notifications-center ${toast}`, text);
  const all = await code.page.locator(`.notifications-center ${toast}`).allTextContents();
  assert.equal(all.length, 1, all.join("\n"));
  await code.command("Notifications: Clear All Notifications");
}

code.session("a session in a stranger's repository", path.join(testdata, "workspace"), "web.yaml", {
  async "an open fixture that git removes is gone, until it is restored"() {
    rewrite("replicas.test.yaml", "cases:", "policies: [replicas.yaml]\ncases:");
    fs.cpSync(path.join(testdata, "manifests/studio.yaml"), at("studio.yaml"));
    git("init", "--quiet");
    git("add", ".");
    git("commit", "--no-gpg-sign", "-m", "test");
    await code.open("replicas.test.yaml");
    await code.open("replicas.yaml");
    await code.see(lens, words("✓ 3 passed"));
    await code.command("Problems: Focus on Problems View");
    git("rm", "web.yaml");
    await code.see(lens, words("✗ 3 of 3 failed"));
    await code.see(problem, "web.yaml is not found");
  },

  async "it is gone for a restarted server too"() {
    await code.restartServer();
    await code.see(problem, "web.yaml is not found");
    git("stash");
    await code.see(lens, words("✓ 3 passed"));
    await code.seeNo(problem, "web.yaml is not found");
  },

  async "a moved test is listed once, and a removed one takes its failure off the badge"() {
    await code.page.click('.activitybar a[aria-label^="Testing"]');
    rewrite("web.yaml", "replicas: 3", "replicas: 9");
    await code.see(badge, "1");
    git("mv", "replicas.test.yaml", "moved.test.yaml");
    await code.see(`${testRow}[aria-label*="moved.test.yaml"][aria-label*="(Failed)"]`);
    await code.seeNo(testRow, "replicas.test.yaml");
    await code.see(badge, "1");
    git("rm", "--force", "moved.test.yaml");
    await code.seeNo(testRow, "moved.test.yaml");
    await code.seeNo(badge, "1");
    await code.seeNo(problem, "test-failed");
    git("reset", "--hard");
    await code.see(lens, words("✓ 3 passed"));
  },

  async "a stray brace in a test shows in its policy's lens, which leads to it"() {
    await code.command("Notifications: Clear All Notifications");
    rewrite("replicas.test.yaml", /$/, "}\n");
    await code.find(lens, words("✗ a test file cannot run")).click();
    await code.see(".editor-group-container.active .tab.active", "replicas.test.yaml");
    await onlyMessage(/^preadmit: a test file cannot run: replicas.test.yaml:\d+: /);
    git("reset", "--hard");
    await code.see(`${testRow}[aria-label*="replicas.test.yaml"][aria-label*="(Passed)"]`);
  },

  async "a command that fails says so once, in plain words"() {
    await code.command("File: New Untitled Text File");
    await code.command("Change Language Mode");
    await code.page.keyboard.type("yaml");
    await code.find(".quick-input-list .monaco-list-row", "YAML").click();
    await code.page.keyboard.insertText(
      "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: a}, " +
        "spec: {matchConstraints: {}, validations: [{expression: 'true'}]}}",
    );
    await code.find(lens, words("Write a first test")).click();
    await onlyMessage(/^preadmit: save the policy first, so that the test can name its file$/);
    await code.command("View: Revert and Close Editor");
  },

  async "what lies outside is not read in Restricted Mode, whatever the folder's settings say"() {
    fs.cpSync(path.join(testdata, "manifests/kiln-crd.yaml"), at("../outside/kiln-crd.yaml"));
    fs.mkdirSync(at(".vscode"));
    fs.writeFileSync(at(".vscode/settings.json"), '{"preadmit.trustWorkspace": true, "preadmit.kubernetesVersion": "1.33"}');
    fs.writeFileSync(at(".preadmit.yaml"), "schemas: [../outside]\n");
    fs.symlinkSync("../outside/kiln-crd.yaml", at("linked.yaml"));
    await code.see(".statusbar-item", "Kubernetes 1.33");
    await code.open("studio.yaml");
    await code.see(problem, "`../outside` is outside the workspace");
    await code.see(problem, "a link leads from here");
    assert.equal(await code.find(lens, /admitted/).count(), 0);
    await code.screenshot("restricted");
  },

  async "once the folder is trusted, it is"() {
    await code.command("Workspaces: Manage Workspace Trust");
    await code.find(".workspace-trust-editor .monaco-button", /^Trust/).click();
    await code.seeNo(problem, "outside the workspace");
    await code.press("Escape");
    await code.open("studio.yaml");
    await code.see(lens, words("✓ admitted by its CRD"));
  },

  async "a server that cannot start is reported once"() {
    fs.writeFileSync(at(".vscode/settings.json"), JSON.stringify({ "preadmit.serverPath": at("missing") }));
    await onlyMessage(/^preadmit: the server .* did not start/);
  },
});
