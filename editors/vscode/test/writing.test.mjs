// Writing a policy from nothing, and renaming its variables. Each step starts where the last one ended.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { Editor, lens, line, problem, squiggle, words } from "./editor.mjs";

const code = new Editor();
const suggestion = ".suggest-widget .monaco-list-row";
const saved = (file) => fs.readFileSync(path.join(code.folder, file), "utf8");

async function accept(typed, label) {
  await code.page.keyboard.type(typed);
  await code.see(`${suggestion}.focused`, label);
  await code.press("Tab");
}

code.session("a session of writing", new URL("../../../lsp/testdata/writing", import.meta.url), "new.yaml", {
  async "the policy snippet has no finding as it stands"() {
    await code.pick(">Snippets: Insert Snippet", "Insert Snippet");
    await code.page.locator(".quick-input-box input").fill("ValidatingAdmissionPolicy");
    await code.find(".quick-input-list .monaco-list-row", "A ValidatingAdmissionPolicy and its binding").click();
    await code.press("Escape");
    await code.see(lens, words("Write a first test"));
    // A mistake that comes and goes shows that the diagnostics are current.
    await code.goTo(15, 1);
    await code.press("End", "+");
    await code.see(squiggle);
    await code.press("Backspace");
    await code.seeNo('.editor-instance [class*="squiggly-"]');
  },

  async "a policy's own keys and values are completed"() {
    await code.goTo(16, 1);
    await code.press("End", "Enter");
    await accept("rea", "reason");
    await accept("Forb", "Forbidden");
    await code.see(line, words("reason: Forbidden"));
  },

  async "a rename reaches the policy that shares its variables through an alias"() {
    await code.open("aliased.yaml");
    await code.goTo(11, 46);
    await code.press("F2");
    await code.page.locator(".rename-box input").fill("replicas");
    await code.press("Enter");
    await code.see(line, words("variables.replicas <= 9"));
    await code.press("Control+s");
    await code.seeNo(".tab.dirty", "aliased.yaml");
    assert.doesNotMatch(saved("aliased.yaml"), /count/);
  },

  async "a typo hides no warning in the rest of its expression"() {
    await code.goTo(11, 34);
    await code.page.keyboard.insertText("object.spec.replcas > 0 && size(object.spec.template.spec.volumes) > 0 && ");
    await code.command("Problems: Focus on Problems View");
    await code.see(problem, /replcas.*unknown-field/);
    await code.see(problem, /volumes.*unguarded-field/);
  },

  async "a rename is refused where an action writes a use"() {
    await code.open("built.yaml");
    await code.goTo(7, 24);
    await code.press("F2");
    await code.see(".monaco-editor-overlaymessage", /line 9 may use .?count.?, inside a template's action/);
  },
});
