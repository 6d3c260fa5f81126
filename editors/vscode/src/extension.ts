import * as vscode from "vscode";
import { State } from "vscode-languageclient/node";
import { Client } from "./client";
import { didAnalyze, didRunTests } from "./protocol";
import { TestExplorer } from "./testExplorer";
import { VersionItem } from "./versionItem";

let running: Client | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const client = new Client(context);
  const explorer = new TestExplorer(client);
  const version = new VersionItem(client);
  running = client;

  context.subscriptions.push(
    explorer,
    version,
    client.onNotification(didRunTests, (tests): void => {
      explorer.showUnaskedRun(tests);
    }),
    client.onNotification(didAnalyze, ({ testsChanged }): void => {
      void version.update();
      if (testsChanged) {
        void explorer.discover();
      }
    }),
    client.onDidChangeState(({ newState }): void => {
      if (newState === State.Stopped) {
        void version.update();
      }
    }),
    vscode.window.onDidChangeActiveTextEditor((): Promise<void> => version.update()),
    vscode.workspace.onDidGrantWorkspaceTrust((): Promise<void> => client.applySettings()),
    vscode.workspace.onDidChangeConfiguration(async (change): Promise<void> => {
      if (change.affectsConfiguration("preadmit")) {
        await client.applySettings();
      }
    }),
    vscode.commands.registerCommand("preadmit.restart", (): Promise<void> => client.launch()),
    vscode.commands.registerCommand("preadmit.selectVersion", (): Promise<void> => version.select()),
    vscode.commands.registerCommand("preadmit.showLog", (): void => {
      client.outputChannel.show();
    }),
  );
  await client.launch();
}

export async function deactivate(): Promise<void> {
  if (running?.isRunning()) {
    await running.stop();
  }
}
