// Finds the server, and keeps it told of the settings.

import * as vscode from "vscode";
import {
  type ClientCapabilities,
  DidChangeConfigurationNotification,
  DidSaveTextDocumentNotification,
  type Executable,
  type FeatureState,
  LanguageClient,
  RevealOutputChannelOn,
} from "vscode-languageclient/node";
import { showFailure } from "./failures";
import type { Settings } from "./protocol";

function settings(): Settings {
  const section = vscode.workspace.getConfiguration("preadmit");
  return {
    kubernetesVersion: section.get("kubernetesVersion", ""),
    testOnSave: section.get("testOnSave", true),
    // Even the user's own "yes" was not meant for a stranger's charts.
    allowPrograms: vscode.workspace.isTrusted && section.get("allowPrograms", false),
    trustWorkspace: vscode.workspace.isTrusted,
    inlayHints: {
      cost: section.get("inlayHints.cost", true),
      types: section.get("inlayHints.types", true),
      maximumLength: vscode.workspace.getConfiguration("editor", { languageId: "yaml" }).get("inlayHints.maximumLength", 43),
    },
  };
}

export class Client extends LanguageClient {
  private readonly executable: Executable;
  private readonly bundled: string;
  private isLaunching = false;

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
      // The library's own notifications quote the protocol. A request that fails goes to the log.
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      middleware: {
        executeCommand: async (command, args, next): Promise<unknown> => {
          try {
            return (await next(command, args)) as unknown;
          } catch (error) {
            showFailure(error);
            return undefined;
          }
        },
        didOpen: async (document, next): Promise<void> => {
          await next(document);
          await this.tellIfRemoved(document);
        },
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
    this.isLaunching = true;
    try {
      await this.start();
    } catch (error) {
      this.error("Starting the server failed.", error, false);
      showFailure(`the server \`${this.executable.command}\` did not start: check \`preadmit.serverPath\`, or run "preadmit: Show Log"`);
    } finally {
      this.isLaunching = false;
    }
  }

  /** A launch that fails is shown once, and not at each of the library's steps. */
  override error(message: string, data?: unknown, showNotification?: boolean | "force"): void {
    super.error(message, data, this.isLaunching ? false : showNotification);
  }

  async applySettings(): Promise<void> {
    if (this.executable.command !== this.wantedProgram()) {
      await this.launch();
    } else if (this.isRunning()) {
      await this.sendNotification(DidChangeConfigurationNotification.type, { settings: { preadmit: settings() } });
    }
  }

  /** To a server that starts later, the tab of a removed file would look like a new file that is yet to be saved. */
  private async tellIfRemoved(document: vscode.TextDocument): Promise<void> {
    const isThere = (): Thenable<boolean> => vscode.workspace.fs.stat(document.uri).then(Boolean, (): boolean => false);
    if (!document.isUntitled && !(await isThere()) && !document.isDirty && this.isRunning()) {
      await this.sendNotification(DidSaveTextDocumentNotification.type, this.code2ProtocolConverter.asSaveTextDocumentParams(document));
    }
  }

  private wantedProgram(): string {
    return vscode.workspace.getConfiguration("preadmit").get<string>("serverPath", "").trim() || this.bundled;
  }
}
