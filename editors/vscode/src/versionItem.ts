// The status bar item that shows and switches the target Kubernetes version.

import * as vscode from "vscode";
import type { Client } from "./client";
import { status, type Status } from "./protocol";

export class VersionItem implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("preadmit.version", vscode.StatusBarAlignment.Right, 100);

  constructor(private readonly client: Client) {
    this.item.name = "preadmit: Kubernetes version";
    this.item.command = "preadmit.selectVersion";
  }

  dispose(): void {
    this.item.dispose();
  }

  /** Shows the item beside a policy, CRD or test, and hides it elsewhere. */
  async update(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const current = await this.status();
    if (editor !== vscode.window.activeTextEditor) {
      return;
    }
    if (!current?.relevant) {
      this.item.hide();
      return;
    }
    this.item.text = `$(shield) Kubernetes ${current.kubernetesVersion}`;
    this.item.tooltip = `preadmit checks that Kubernetes ${current.kubernetesVersion} accepts this file. Click to switch.`;
    this.item.show();
  }

  async select(): Promise<void> {
    const current = await this.status();
    if (!current) {
      void vscode.window.showErrorMessage("The preadmit server is not running.");
      return;
    }
    const choices = current.kubernetesVersions.map((version) => ({
      label: version,
      description: version === current.kubernetesVersion ? "current" : undefined,
      version,
    }));
    const choice = await vscode.window.showQuickPick(
      [{ label: "Default", description: "from .preadmit.yaml, or the newest", version: undefined }, ...choices.reverse()],
      { placeHolder: "The Kubernetes version to check for in this editor. CI reads .preadmit.yaml." },
    );
    if (choice) {
      const { Global, Workspace } = vscode.ConfigurationTarget;
      await vscode.workspace
        .getConfiguration("preadmit")
        .update("kubernetesVersion", choice.version, vscode.workspace.workspaceFolders ? Workspace : Global);
    }
  }

  private async status(): Promise<Status | undefined> {
    const uri = vscode.window.activeTextEditor?.document.uri;
    return this.client.isRunning()
      ? this.client.sendRequest(status, { uri: uri?.scheme === "file" ? uri.toString() : undefined })
      : undefined;
  }
}
