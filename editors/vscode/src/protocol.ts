// The server's custom protocol, as docs/protocol.md describes it.

import {
  type DiagnosticRelatedInformation,
  type Location,
  NotificationType,
  type Range,
  RequestType,
} from "vscode-languageclient/node";

export interface Settings {
  kubernetesVersion: string;
  testOnSave: boolean;
  allowPrograms: boolean;
  trustWorkspace: boolean;
  inlayHints: { cost: boolean; types: boolean; maximumLength: number };
}

export interface Failure {
  message: string;
  location: Location;
  related?: DiagnosticRelatedInformation[];
  expected?: string;
  actual?: string;
}

export interface Result {
  status: "pass" | "fail" | "invalid";
  milliseconds: number;
  failures?: Failure[];
}

export interface TestCase {
  name: string;
  range: Range;
  result?: Result;
}

export interface TestFile {
  uri: string;
  cases: TestCase[];
  errors?: Failure[];
}

export interface CoveredRule {
  range: Range;
  count: number;
  branches: { label: string; range: Range; count: number }[];
}

export interface Tests {
  files: TestFile[];
  coverage?: { uri: string; rules: CoveredRule[] }[];
}

export interface Selection {
  uri: string;
  cases?: string[];
}

export interface Status {
  relevant: boolean;
  kubernetesVersion: string;
  kubernetesVersions: string[];
}

export const listTests = new RequestType<{ uri?: string }, Tests, void>("preadmit/tests");
export const runTests = new RequestType<{ tests?: Selection[]; coverage?: boolean }, Tests, void>("preadmit/runTests");
export const status = new RequestType<{ uri?: string }, Status, void>("preadmit/status");
export const didRunTests = new NotificationType<Tests>("preadmit/didRunTests");
export const didAnalyze = new NotificationType<{ testsChanged: boolean }>("preadmit/didAnalyze");
