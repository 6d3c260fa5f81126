// Tells when a workspace needs the server. A Go project with no markers never does.

import * as vscode from "vscode";

const marker = /\+kubebuilder:(validation:|object:root)|XValidation|\+k8s:immutable/i;

function isOurs(document: vscode.TextDocument): boolean {
  return ["yaml", "helm"].includes(document.languageId) || (document.languageId === "go" && marker.test(document.getText()));
}

/** Calls back once there is something to check, and perhaps again. */
export async function onDemand(context: vscode.ExtensionContext, demand: () => Promise<unknown>): Promise<void> {
  const { workspace } = vscode;
  const onlyPlainGo = workspace.textDocuments.some(({ languageId }) => languageId === "go") && !workspace.textDocuments.some(isOurs);
  if (!onlyPlainGo) {
    await demand();
    return;
  }
  const meet = (): void => {
    listeners.dispose();
    void demand();
  };
  const listeners = vscode.Disposable.from(
    workspace.onDidOpenTextDocument((document): void => {
      if (isOurs(document)) {
        meet();
      }
    }),
    workspace.onDidChangeTextDocument(({ document, contentChanges }): void => {
      const editedLines = contentChanges.map(({ range, text }) => text + document.lineAt(Math.min(range.start.line, document.lineCount - 1)).text);
      if (marker.test(editedLines.join("\n")) && isOurs(document)) {
        meet();
      }
    }),
  );
  context.subscriptions.push(listeners);
  if ((await workspace.findFiles("**/{.preadmit.yaml,*.test.yaml,kyverno-test.yaml}", undefined, 1)).length > 0) {
    meet();
  }
}
