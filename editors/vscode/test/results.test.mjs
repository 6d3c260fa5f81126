// What VS Code shows of the results of tests. Each step starts where the last one ended.

import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { Editor, lens, line, problem, words } from "./editor.mjs";

const workspace = fileURLToPath(new URL("../../../lsp/testdata/results", import.meta.url));
const code = new Editor();

const toast = ".notification-list-item-message";
const failure = (row, text) => code.see(problem, new RegExp(`the case "over the quota".*\\[Ln ${row},.*${words(text).source}`));

const steps = {
  async "the coverage lens goes from gap to gap, in words that fit a toast"() {
    for (const gap of ["line 11 was never false (1 of 2)", "line 13 was never false (2 of 2)"]) {
      await code.find(lens, words("coverage 66.67%")).click();
      await code.see(toast, gap);
      assert.ok(await code.find(toast, gap).evaluate((text) => text.scrollWidth <= text.clientWidth), "the toast is cut off");
    }
    await code.see(".statusbar-item", "Ln 13,");
    await code.screenshot("gap");
  },

  async "a line of long values keeps its verdict, and a product shows what was compared"() {
    await code.open("quota.test.yaml");
    await code.find(lens, words("Show values")).click();
    await code.see(line, /containers.*storefront.*\(=\s2\).*<=\s2\W*→\strue/);
    await code.see(line, /\(171\).*\(=\s513\).*→\sfalse/);
    await code.screenshot("long-values");
    await code.find(lens, words("Hide the values")).click();
  },

  async "the label of a wrong object names the first difference"() {
    await code.open("proxy.test.yaml");
    await code.command("Test: Run All Tests with Coverage");
    await code.find(".monaco-dialog-box .monaco-button", "Trust Folder").click();
    await code.see(".test-error-content-widget", 'spec.containers[1]: expected nothing, got {"image":"envoy:1","name":"proxy"}');
    await code.screenshot("label");
  },

  async "the coverage view has the percentage of the lens"() {
    await code.page.click('.activitybar a[aria-label^="Testing"]');
    await code.see(".test-coverage-list-item", /quota\.yaml.*66\.67%/);
  },

  async "the actual result is accepted after an unsaved edit, with no defaults and no stray comment"() {
    await code.retype(3, 7, " # not saved");
    await code.goTo(4, 12);
    await code.command("Quick Fix...");
    await code.see(".action-widget .monaco-list-row.focused", "Expect the actual result");
    await code.press("Enter");
    await code.see(line, words('- {name: proxy, image: "envoy:1"}'));
    await code.see(line, words("- name: app # as it was sent"));
    await code.seeNo(line, /older\spolicy|imagePullPolicy/);
    await code.press("Control+s");
    await code.see(lens, words("✓ 1 passed"));
    await code.screenshot("accepted");
  },

  async "the weakened rule is blamed, through several saves, and none once it is deleted"() {
    await code.open("quota.yaml");
    await code.retype(14, 19, "object.spec.replicas * 3 <= 5000");
    await code.press("Control+s");
    await code.command("Problems: Focus on Problems View");
    await failure(14, "(171) * 3 (= 513) <= 5000 is true");
    await code.screenshot("blame");
    await code.goTo(14, 1);
    await code.command("Copy Line Down");
    await code.retype(14, 19, "object.spec.replicas > 0");
    await code.retype(15, 19, "object.spec.replicas * 3 < 600");
    await code.press("Control+s");
    await failure(15, "< 600 is true");
    await code.press("Control+Shift+k", "Control+s");
    await failure(4, "is gone");
  },
};

code.session("the results of tests in VS Code", workspace, "quota.yaml", steps);
