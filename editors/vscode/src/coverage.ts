// In the coverage view a rule is a statement, and each way that it or a part of it can go is a branch.

import * as vscode from "vscode";
import type { Protocol2CodeConverter } from "vscode-languageclient/node";
import type { CoveredRule } from "./protocol";

function tally(parts: { count: number }[]): vscode.TestCoverageCount {
  return new vscode.TestCoverageCount(parts.filter(({ count }) => count > 0).length, parts.length);
}

export class FileCoverage extends vscode.FileCoverage {
  readonly statements: vscode.StatementCoverage[];

  constructor(uri: vscode.Uri, rules: CoveredRule[], convert: Protocol2CodeConverter) {
    // VS Code adds up all the counts that it is given. With the goals alone, its percentage is that of the lens.
    super(uri, tally(rules.flatMap((rule) => rule.branches)));
    this.statements = rules.map(
      (rule) =>
        new vscode.StatementCoverage(
          rule.count,
          convert.asRange(rule.range),
          rule.branches.map(({ count, range, label }) => new vscode.BranchCoverage(count, convert.asRange(range), label)),
        ),
    );
  }
}

export function coverageDetails(_run: vscode.TestRun, file: vscode.FileCoverage): Promise<vscode.FileCoverageDetail[]> {
  return Promise.resolve(file instanceof FileCoverage ? file.statements : []);
}
