// The Test Explorer: a test file is an item, and its cases are the children.

import * as vscode from "vscode";
import type { Location } from "vscode-languageclient/node";
import type { Client } from "./client";
import { coverageDetails, FileCoverage } from "./coverage";
import { inWords } from "./failures";
import { type Failure, listTests, runTests, type Selection, type TestFile, type Tests } from "./protocol";
import { testMessages } from "./testMessages";

function items(collection: vscode.TestItemCollection): vscode.TestItem[] {
  return Array.from(collection, ([, item]) => item);
}

/** A file's item has its URI as its id; a case's has its name. */
function selection(item: vscode.TestItem): Selection {
  return item.parent ? { uri: item.parent.id, cases: [item.id] } : { uri: item.id };
}

function hasFailed({ errors, cases }: TestFile): boolean {
  return errors !== undefined || cases.some(({ result }) => result !== undefined && result.status !== "pass");
}

function explained({ message, related = [] }: Failure): string {
  return [message, ...related.map((link) => `${place(link.location)}: ${link.message}`)].join("\n");
}

/** A run's output is a terminal, on which the user's text must not act. */
function printable(text: string): string {
  return text.replace(/(?!\n)\p{Cc}/gu, " ").replaceAll("\n", "\r\n  ") + "\r\n";
}

function place({ uri, range }: Location): string {
  return `${vscode.workspace.asRelativePath(vscode.Uri.parse(uri))}:${String(range.start.line + 1)}`;
}

export class TestExplorer implements vscode.Disposable {
  private readonly controller = vscode.tests.createTestController("preadmit", "preadmit");
  private readonly runProfile: vscode.TestRunProfile;
  /** The latest result of each case, by the URI of its file. */
  private readonly results = new Map<string, TestFile>();

  constructor(private readonly client: Client) {
    const { Coverage, Run } = vscode.TestRunProfileKind;
    const run = this.run.bind(this);
    this.controller.refreshHandler = this.discover.bind(this);
    this.runProfile = this.controller.createRunProfile("Run", Run, run, true);
    this.controller.createRunProfile("Coverage", Coverage, run, true).loadDetailedCoverage = coverageDetails;
  }

  dispose(): void {
    this.controller.dispose();
  }

  async discover(): Promise<void> {
    const { files } = await this.client.sendRequest(listTests, {});
    const listed = new Set(files.map(({ uri }) => uri));
    this.controller.invalidateTestResults(items(this.controller.items).filter(({ id }) => !listed.has(id)));
    this.controller.items.replace(files.map((file) => this.fileItem(file)));

    const gone = Array.from(this.results.values()).filter(({ uri }) => !listed.has(uri));
    for (const { uri } of gone) {
      this.results.delete(uri);
    }
    // The badge counts the failures of the last run, and only a newer run takes them away.
    if (gone.some(hasFailed)) {
      this.showUnaskedRun({ files: files.map((file) => this.withLatestResults(file)) });
    }
  }

  /** Fills in what the cases that did not run this time gave before. */
  private withLatestResults(file: TestFile): TestFile {
    const earlier = new Map(this.results.get(file.uri)?.cases.map(({ name, result }) => [name, result]));
    return { ...file, cases: file.cases.map((testCase) => ({ ...testCase, result: testCase.result ?? earlier.get(testCase.name) })) };
  }

  /** Shows a run that a save or a lens started, without taking the focus. */
  showUnaskedRun(tests: Tests): void {
    const files = tests.files.map((file) => this.fileItem(file));
    const run = this.controller.createTestRun(
      new vscode.TestRunRequest(files, undefined, this.runProfile, false, true),
      undefined,
      false,
    );
    this.report(run, tests);
    run.end();
  }

  private async run(request: vscode.TestRunRequest, token: vscode.CancellationToken): Promise<void> {
    const run = this.controller.createTestRun(request);
    const chosen = this.chosen(request);
    try {
      for (const item of chosen.flatMap((item) => (item.children.size > 0 ? items(item.children) : [item]))) {
        run.started(item);
      }
      const coverage = request.profile?.kind === vscode.TestRunProfileKind.Coverage;
      this.report(run, await this.client.sendRequest(runTests, { tests: chosen.map(selection), coverage }, token));
    } catch (error) {
      if (!token.isCancellationRequested) {
        for (const item of chosen) {
          run.errored(item, new vscode.TestMessage(inWords(error)));
        }
      }
    } finally {
      run.end();
    }
  }

  /** The items to run: whole files where possible, since only those replace a file's coverage. */
  private chosen(request: vscode.TestRunRequest): vscode.TestItem[] {
    const excluded = new Set(request.exclude);
    return (request.include ?? items(this.controller.items))
      .filter((item) => !excluded.has(item))
      .flatMap((item) => {
        const kept = items(item.children).filter((child) => !excluded.has(child));
        return kept.length === item.children.size ? [item] : kept;
      });
  }

  /** Brings a file's item up to date. Items are reused so that they keep their results. */
  private fileItem(file: TestFile): vscode.TestItem {
    const uri = vscode.Uri.parse(file.uri);
    const item =
      this.controller.items.get(file.uri) ??
      this.controller.createTestItem(file.uri, vscode.workspace.asRelativePath(uri), uri);
    // A repeated name is reported in the file; the tree can hold it only once.
    const cases = new Map(file.cases.map((testCase) => [testCase.name, testCase]));
    item.children.replace(
      Array.from(cases.values(), ({ name, range }) => {
        const child = item.children.get(name) ?? this.controller.createTestItem(name, name, uri);
        child.range = this.client.protocol2CodeConverter.asRange(range);
        return child;
      }),
    );
    this.controller.items.add(item);
    return item;
  }

  private report(run: vscode.TestRun, tests: Tests): void {
    for (const file of tests.files) {
      const item = this.fileItem(file);
      this.results.set(file.uri, this.withLatestResults(file));
      if (file.errors) {
        run.errored(item, this.messages(file.errors));
      }
      for (const { name, result } of file.cases) {
        const child = item.children.get(name);
        if (!child || !result) {
          continue;
        }
        // A diff hides all but its message's first line, so the explanation is here too.
        const lines = [`${result.status}: ${name}`, ...(result.failures ?? []).map(explained)];
        run.appendOutput(printable(lines.join("\n")), undefined, child);
        if (result.status === "pass") {
          run.passed(child, result.milliseconds);
        } else {
          run[result.status === "fail" ? "failed" : "errored"](child, this.messages(result.failures), result.milliseconds);
        }
      }
    }
    for (const { uri, rules } of tests.coverage ?? []) {
      run.addCoverage(new FileCoverage(vscode.Uri.parse(uri), rules, this.client.protocol2CodeConverter));
    }
  }

  private messages(failures: Failure[] = []): vscode.TestMessage[] {
    return failures.flatMap((failure) => {
      const location = this.client.protocol2CodeConverter.asLocation(failure.location);
      return testMessages(failure, explained(failure)).map((message) => Object.assign(message, { location }));
    });
  }
}
