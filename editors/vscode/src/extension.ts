import * as vscode from "vscode";
import { State } from "vscode-languageclient/node";
import { Client } from "./client";
import { onDemand } from "./demand";
import { didAnalyze, didRunTests } from "./protocol";
import { TestExplorer } from "./testExplorer";
import { VersionItem } from "./versionItem";

interface Session {
  client: Client;
  version: VersionItem;
}

let running: Client | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  let started: Promise<Session> | undefined;
  const session = (): Promise<Session> => (started ??= start(context));
  context.subscriptions.push(
    vscode.commands.registerCommand("preadmit.restart", async (): Promise<void> => (await session()).client.launch()),
    vscode.commands.registerCommand("preadmit.selectVersion", async (): Promise<void> => (await session()).version.select()),
    vscode.commands.registerCommand("preadmit.showLog", async (): Promise<void> => {
      (await session()).client.outputChannel.show();
    }),
  );
  await onDemand(context, session);
}

async function start(context: vscode.ExtensionContext): Promise<Session> {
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
      // The server's commands exist only while it runs.
      void vscode.commands.executeCommand("setContext", "preadmit.running", newState === State.Running);
      if (newState === State.Stopped) {
        void version.update();
      }
    }),
    vscode.window.onDidChangeActiveTextEditor((): Promise<void> => version.update()),
    vscode.workspace.onDidGrantWorkspaceTrust((): Promise<void> => client.applySettings()),
    vscode.workspace.onDidChangeConfiguration(async (change): Promise<void> => {
      if (change.affectsConfiguration("preadmit") || change.affectsConfiguration("editor.inlayHints.maximumLength")) {
        await client.applySettings();
      }
    }),
  );
  await client.launch();
  return { client, version };
}

export async function deactivate(): Promise<void> {
  if (running?.isRunning()) {
    await running.stop();
  }
}
