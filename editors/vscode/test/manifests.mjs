// The steps about an ordinary manifest. scenario.test.mjs runs them, with its editor.

import fs from "node:fs";
import path from "node:path";
import { lens, problem, words } from "./editor.mjs";

export const manifestSteps = (code) => ({
  async "a custom resource's lens gives its verdict"() {
    fs.cpSync(new URL("../../../lsp/testdata/manifests", import.meta.url), code.folder, { recursive: true });
    await code.open("studio.yaml");
    await code.see(lens, words("✓ admitted by its CRD"));
    await code.retype(6, 9, "99");
    await code.see(lens, words("✗ refused: spec.cone: Invalid value: 99: too hot"));
  },

  async "once the settings name it, the field is marked"() {
    fs.writeFileSync(path.join(code.folder, ".preadmit.yaml"), "manifests: [{paths: [studio.yaml]}]\n");
    await code.command("Problems: Focus on Problems View");
    await code.see(problem, /manifest-refused.*\[Ln 6, Col 9\]/);
    await code.screenshot("manifest");
  },

  async "the lens leads to the rule"() {
    await code.find(lens, words("✗ refused")).click();
    await code.see(".editor-group-container.active .tab.active", "kiln-crd.yaml");
  },
});
