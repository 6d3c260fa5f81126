// What the editor shows of a failure. VS Code labels the line with the first message's first line, or with the two sides of its diff.

import * as vscode from "vscode";
import type { Failure } from "./protocol";

/** VS Code cuts a longer side of a diff out of all recognition. */
const longestSide = 30;
const longestItem = 100;

function fitsLabel(side: string): boolean {
  return side !== "" && side.length <= longestSide && !side.includes("\n");
}

/** A first line that ends in a colon only announces a list, so the label goes on to the first item. */
function label(message: string): string {
  const [heading = "", item, ...others] = message.split("\n");
  if (!heading.endsWith(":") || item === undefined) {
    return heading;
  }
  const characters = Array.from(item.trim());
  const text = `${heading} ${characters.slice(0, longestItem).join("")}${characters.length > longestItem ? "…" : ""}`;
  return others.length > 0 ? `${text} (and more)` : text;
}

/** Messages are plain strings, never Markdown, since they quote the user's files. */
export function testMessages({ message, expected, actual }: Failure, explanation: string): vscode.TestMessage[] {
  const heading = label(message);
  const plain = new vscode.TestMessage(explanation.startsWith(heading) ? explanation : `${heading}\n\n${explanation}`);
  if (expected === undefined && actual === undefined) {
    return [plain];
  }
  const [want, got] = [expected ?? "", actual ?? ""];
  return fitsLabel(want) && fitsLabel(got)
    ? [vscode.TestMessage.diff(explanation, want, got)]
    : [plain, vscode.TestMessage.diff("expected and actual, side by side", want, got)];
}
