// Starts VS Code (code-server, in headless Chromium) with the packaged extension, and drives it as a user does.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { chromium } from "playwright-core";

export const lens = ".codelens-decoration a";
export const line = ".editor-instance .view-line";
export const squiggle = ".editor-instance .squiggly-error";
export const problem = ".markers-panel .monaco-list-row";

/** The editor draws a blank as U+00A0, which only a pattern matches. */
export const words = (text) => new RegExp(text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replaceAll(" ", "\\s"));

const quiet = {
  "chat.disableAIFeatures": true,
  "editor.autoClosingBrackets": "never",
  "editor.autoClosingQuotes": "never",
  "editor.autoSurround": "never",
  "editor.minimap.enabled": false,
  "editor.scrollBeyondLastLine": false,
  "editor.stickyScroll.enabled": false,
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "files.autoSave": "off",
  "git.enabled": false,
  "json.schemaDownload.enable": false,
  "remote.autoForwardPorts": false,
  "security.workspace.trust.banner": "never",
  "security.workspace.trust.startupPrompt": "never",
  "telemetry.telemetryLevel": "off",
  "testing.saveBeforeTest": false,
  "update.mode": "none",
  "workbench.colorTheme": "Default Dark Modern",
  "workbench.enableExperiments": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

async function startServer(home) {
  fs.mkdirSync(path.join(home, "data/User"), { recursive: true });
  fs.writeFileSync(path.join(home, "data/User/settings.json"), JSON.stringify(quiet));
  const env = { ...process.env, EXTENSIONS_GALLERY: "{}", XDG_CONFIG_HOME: home, XDG_DATA_HOME: home };
  const flags = ["--user-data-dir", `${home}/data`, "--extensions-dir", `${home}/extensions`, "--disable-telemetry", "--disable-update-check"];
  execFileSync("code-server", [...flags, "--install-extension", process.env.VSIX], { env });

  const server = spawn("code-server", [...flags, "--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-proxy"], {
    env,
    detached: true,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const url = await new Promise((resolve, reject) => {
    let output = "";
    server.stdout.on("data", (chunk) => {
      const match = /HTTP server listening on (\S+)\s/.exec((output += chunk));
      if (match) resolve(new URL(match[1]));
    });
    server.on("exit", () => reject(new Error(`code-server stopped:\n${output}`)));
  });
  return { server, url };
}

export class Editor {
  /** Declares a test that takes the steps in order, and stops at the first that fails. */
  session(title, template, file, steps) {
    test(title, async (t) => {
      t.after(() => this.stop());
      await this.start(template, file);
      for (const [name, step] of Object.entries(steps)) {
        let passed = false;
        await t.test(name, async () => {
          await step();
          passed = true;
        });
        if (!passed) {
          await this.screenshot("failure");
          assert.fail(`stopped at: ${name}`);
        }
      }
    });
  }

  /** Opens a copy of the template folder, not yet trusted. */
  async start(template, file) {
    this.home = fs.mkdtempSync(path.join(os.tmpdir(), "preadmit-vscode-"));
    this.folder = path.join(this.home, "policies");
    fs.cpSync(template, this.folder, { recursive: true });
    const { server, url } = await startServer(this.home);
    this.server = server;
    this.browser = await chromium.launch({
      executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
      args: [
        ...["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"],
        ...["--disable-background-networking", "--disable-component-update"],
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      ],
    });
    this.page = await this.browser.newPage({ viewport: { width: 1920, height: 960 } });
    this.page.setDefaultTimeout(60_000);
    url.searchParams.set("folder", this.folder);
    url.searchParams.set("payload", JSON.stringify([["openFile", `vscode-remote://${url.host}${this.folder}/${file}`]]));
    await this.page.goto(url.href, { timeout: 180_000 });
    await this.find(".editor-instance .view-line").waitFor({ timeout: 180_000 });
  }

  async stop() {
    await this.browser?.close();
    if (this.server?.exitCode === null) {
      process.kill(-this.server.pid);
      await once(this.server, "exit");
    }
    fs.rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }

  /** The id of the extension's server process, or "" while there is none. */
  serverId() {
    return spawnSync("pgrep", ["-f", `${this.home}/extensions/.*/preadmit lsp`], { encoding: "utf8" }).stdout.trim();
  }

  async restartServer() {
    const before = this.serverId();
    assert.notEqual(before, "");
    await this.command("preadmit: Restart Server");
    for (let tries = 0; ["", before].includes(this.serverId()); tries++) {
      assert.ok(tries < 600, "no new server started");
      await setTimeout(100);
    }
  }

  /** The first visible element of a selector that holds the text. */
  find(selector, text) {
    return this.page.locator(selector).filter({ hasText: text, visible: true }).first();
  }

  see(selector, text) {
    return this.find(selector, text).waitFor();
  }

  seeNo(selector, text) {
    return this.find(selector, text).waitFor({ state: "detached" });
  }

  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** The palette closes when anything takes the focus, as an earlier step may still do, so it is opened again. */
  async pick(input, row, tries = 6) {
    const timeout = 10_000;
    try {
      await this.press("F1");
      await this.page.locator(".quick-input-box input").fill(input, { timeout });
      await this.find(".quick-input-list .monaco-list-row", row).click({ timeout });
    } catch (error) {
      if (tries === 1) throw error;
      await this.pick(input, row, tries - 1);
    }
  }

  command(name) {
    return this.pick(`>${name}`, name);
  }

  async open(file) {
    await this.pick(file, file);
    await this.see(".editor-group-container.active .tab.active", file);
  }

  goTo(line, column) {
    return this.pick(`:${line}:${column}`, new RegExp(`line ${line}`, "i"));
  }

  /** Types over the rest of a line. */
  async retype(line, column, text) {
    await this.goTo(line, column);
    await this.press("Shift+End");
    await this.page.keyboard.insertText(text);
  }

  /** Saves a picture where SCREENSHOTS names a folder. */
  async screenshot(name) {
    if (process.env.SCREENSHOTS) {
      await this.page?.screenshot({ path: path.join(process.env.SCREENSHOTS, `${name}.png`) });
    }
  }
}
