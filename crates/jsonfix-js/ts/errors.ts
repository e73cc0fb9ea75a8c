// The errors. Their messages are written in Rust, in `jsonfix-bindings`.

import type { Report } from "./report.js";

/** One way in which a value breaks its schema. */
export interface Violation {
  /** A JSON Pointer to the place; empty for the whole value. */
  readonly path: string;
  readonly message: string;
}

/** The base of this package's errors. */
export class JsonFixError extends Error {
  override name = "JsonFixError";
  /** What `repair` gives for the text, if `loads` refused a value that was cut off or a guess. */
  report: Report | undefined;
  /** Where the value breaks the schema, if it does. */
  violations: readonly Violation[] = [];
}

/** The text is empty, or only prose or reasoning. */
export class NoAnswerError extends JsonFixError {
  override name = "NoAnswerError";
}

/** The text ends before the value does. */
export class CutError extends JsonFixError {
  override name = "CutError";
}

/** Another reading came close, or data was dropped. */
export class GuessError extends JsonFixError {
  override name = "GuessError";
}

/** There is a value, but it cannot be made to fit the schema. */
export class MismatchError extends JsonFixError {
  override name = "MismatchError";
}

/** The text is too long, too deep, or in too many parts. */
export class LimitError extends JsonFixError {
  override name = "LimitError";
}

/** The schema cannot be used. */
export class SchemaError extends JsonFixError {
  override name = "SchemaError";
}

/** The text is not Unicode, or an option is not valid. */
export class InputError extends JsonFixError {
  override name = "InputError";
}

const CLASSES = {
  no_answer: NoAnswerError,
  cut: CutError,
  guess: GuessError,
  mismatch: MismatchError,
  limit: LimitError,
  schema: SchemaError,
  input: InputError,
};

interface Failure {
  kind: keyof typeof CLASSES;
  message: string;
  violations: Violation[];
}

/** @internal */
export function fromFailure(failureJson: string, report?: Report): JsonFixError {
  const failure = JSON.parse(failureJson) as Failure;
  const error = new CLASSES[failure.kind](failure.message);
  error.violations = failure.violations;
  error.report = report;
  return error;
}

/** @internal Calls into WebAssembly, which throws its failures as strings of JSON. */
export function translating<T>(call: () => T): T {
  try {
    return call();
  } catch (thrown) {
    throw typeof thrown === "string" ? fromFailure(thrown) : thrown;
  }
}
