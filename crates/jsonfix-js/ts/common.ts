// What both entry points export.

export type { AgentRun, Completion, Evidence, Indicators, Terms } from "./completion.js";
export type { Value } from "./decode.js";
export {
  CutError,
  GuessError,
  InputError,
  JsonFixError,
  LimitError,
  MismatchError,
  NoAnswerError,
  SchemaError,
  type Violation,
} from "./errors.js";
export type { FinishOptions, LoadsOptions, ParserOptions, RepairOptions } from "./options.js";
export type { Item, ParseEvent, Restart } from "./push.js";
export type { Certainty, Ending, Repair, Report } from "./report.js";
