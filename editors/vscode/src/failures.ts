// How a failure is put to the user.

import * as vscode from "vscode";

/** The server's own sentence, without the error's class or code. */
export function inWords(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function showFailure(error: unknown): void {
  if (!(error instanceof vscode.CancellationError)) {
    void vscode.window.showErrorMessage(`preadmit: ${inWords(error)}`);
  }
}
