// A session in a Go project. Each step starts where the last one ended.

import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Editor, lens, line, problem, squiggle, words } from "./editor.mjs";

const operator = new URL("../../../lsp/testdata/operator", import.meta.url);
const test = "api/v1/glaze_types.test.yaml";
const code = new Editor();

/** Types over the marker's rule. */
const rule = (text) => code.retype(14, 77, `${text}"`);
const colour = (text) => code.find(`${line} span span`, text).evaluate((span) => span.className);

// A test file would be reason enough to start the server, so it comes later.
const template = fs.mkdtempSync(path.join(os.tmpdir(), "preadmit-operator-"));
fs.cpSync(operator, template, { recursive: true, filter: (file) => !file.endsWith(test) });
process.on("exit", () => fs.rmSync(template, { recursive: true }));

code.session("a session in a Go project", template, "main.go", {
  async "a Go file with no marker starts no server"() {
    await code.command("Developer: Show Running Extensions");
    await code.see(".runtime-extensions-editor .extension", "preadmit");
    assert.equal(code.serverId(), "");
  },

  async "a file with markers does, and its rules have colours"() {
    await code.open("glaze_types.go");
    await code.see(lens, words("Write a first test"));
    assert.notEqual(await colour(/^self$/), await colour(/XValidation/));
  },

  async "a typo in a marker is underlined exactly, and a quick fix fixes it"() {
    await rule("self.caots <= 3");
    await code.see(squiggle);
    await code.command("Problems: Focus on Problems View");
    await code.find(problem, /unknown-field/).dblclick();
    await code.see(problem, "[Ln 14, Col 82]");
    await code.see(".statusbar-item", "(5 selected)");
    await code.command("Quick Fix...");
    await code.see(".action-widget .monaco-list-row.focused", "coats");
    await code.press("Enter");
    await code.seeNo(squiggle);
  },

  async "completion opens by itself inside the comment"() {
    await rule("");
    await code.press("ArrowLeft");
    await code.page.keyboard.type("sel");
    await code.see(".suggest-widget .monaco-list-row.focused", "self");
    await code.page.keyboard.type("f.");
    await code.see(".suggest-widget .monaco-list-row", "colours");
    await code.screenshot("marker");
    await code.press("Escape");
    await code.page.keyboard.insertText("coats <= 3");
  },

  async "hover documents a field, and its definition is the Go field"() {
    await code.goTo(14, 83);
    await code.command("Show or Focus Hover");
    await code.see(".monaco-hover", "How often the pot is dipped");
    await code.press("Escape");
    await code.goTo(14, 83);
    await code.command("Go to Definition");
    await code.see(".statusbar-item", "Ln 17,");
  },

  async "saving a weakened marker turns the CRD's test red"() {
    fs.cpSync(new URL(`${operator}/${test}`), path.join(code.folder, test));
    await code.see(lens, words("✓ 2 passed"));
    await rule("self.coats <= 30");
    await code.press("Control+s");
    await code.see(lens, words("✗ 1 of 2 failed"));
    await code.see(problem, "stale-crd");
  },
});
