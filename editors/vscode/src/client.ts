// Finds the server, and keeps it told of the settings.

import * as vscode from "vscode";
import {
  type ClientCapabilities,
  DidChangeConfigurationNotification,
  type Executable,
  type FeatureState,
  LanguageClient,
} from "vscode-languageclient/node";
import type { Settings } from "./protocol";

function settings(): Settings {
  const section = vscode.workspace.getConfiguration("preadmit");
  return {
    kubernetesVersion: section.get("kubernetesVersion", ""),
    testOnSave: section.get("testOnSave", true),
    // Even the user's own "yes" was not meant for a stranger's charts.
    allowPrograms: vscode.workspace.isTrusted && section.get("allowPrograms", false),
    trustWorkspace: vscode.workspace.isTrusted,
    inlayHints: { cost: section.get("inlayHints.cost", true), types: section.get("inlayHints.types", true) },
  };
}

export class Client extends LanguageClient {
  private readonly executable: Executable;
  private readonly bundled: string;

  constructor(context: vscode.ExtensionContext) {
    const executable = { command: "", args: ["lsp"] };
    super("preadmit", "preadmit", executable, {
      documentSelector: [
        ...["yaml", "helm", "json"].flatMap((language) => [
          { scheme: "file", language },
          { scheme: "untitled", language },
        ]),
        { scheme: "file", language: "go" },
      ],
      initializationOptions: settings,
      middleware: {
        // The plain settings know nothing of trust, and a folder can write any key into them.
        workspace: { configuration: ({ items }) => items.map(settings) },
        // VS Code shows one provider's tokens, and in Go those are gopls's. A grammar colours the markers.
        provideDocumentSemanticTokens: (document, token, next) => (document.languageId === "go" ? null : next(document, token)),
      },
    });
    this.executable = executable;
    this.bundled = context.asAbsolutePath(process.platform === "win32" ? "dist/preadmit.exe" : "dist/preadmit");
    this.registerFeature({
      fillClientCapabilities(capabilities: ClientCapabilities): void {
        capabilities.experimental = { preadmit: { notifications: true } };
      },
      getState: (): FeatureState => ({ kind: "static" }),
      initialize: (): void => undefined,
      clear: (): void => undefined,
    });
  }

  /** Starts the program that the settings name, in place of any that is running. */
  async launch(): Promise<void> {
    if (this.isRunning()) {
      await this.stop();
    }
    this.executable.command = this.wantedProgram();
    // The library has shown the cause by now, and a mended setting launches again.
    await this.start().catch((): void => undefined);
  }

  async applySettings(): Promise<void> {
    if (this.executable.command !== this.wantedProgram()) {
      await this.launch();
    } else if (this.isRunning()) {
      await this.sendNotification(DidChangeConfigurationNotification.type, { settings: { preadmit: settings() } });
    }
  }

  private wantedProgram(): string {
    return vscode.workspace.getConfiguration("preadmit").get<string>("serverPath", "").trim() || this.bundled;
  }
}
