// Whether a worker says that it is done.

import type { Value } from "./decode.js";

/** Indicators for each status. */
export interface Terms {
  done?: readonly string[];
  failed?: readonly string[];
  incomplete?: readonly string[];
}

/** Indicators of your own, which outrank the built-in ones. Case does not matter. */
export interface Indicators {
  /** Keys under which a status stands. */
  keys?: readonly string[];
  /** The values of such keys. */
  values?: Terms;
  /** Words and phrases in plain text. */
  words?: Terms;
  /** Leave out the built-in keys, values and words. */
  replace?: boolean;
}

/** The words that show a status, which are `text.slice(start, end)` of the input. */
export interface Evidence {
  readonly text: string;
  readonly start: number;
  readonly end: number;
}

/** One run of a coding agent, as its JSON output tells it. */
export interface AgentRun {
  readonly agent: string;
  readonly message: string;
  readonly isEnded: boolean;
  readonly fault: string | null;
  /** In dollars. */
  readonly cost: number | null;
}

/** What a worker claims, and how that is known. */
export interface Completion {
  readonly status: "done" | "failed" | "incomplete" | "unknown";
  readonly method: "strict_json" | "repaired_json" | "key_value" | "plain_text" | "none";
  readonly basis: "stated" | "inferred";
  readonly evidence: Evidence | null;
  /** The JSON, or the keys and values, that the text holds. */
  readonly fields: Value;
  /** Why another try is of no use, if the text says so. */
  readonly obstacle: "impossible" | "usage_limit" | null;
  readonly run: AgentRun | null;
}

type Serialized = Omit<Completion, "obstacle" | "run"> & {
  obstacle?: Completion["obstacle"];
  run?: Omit<AgentRun, "isEnded"> & { is_ended: boolean };
};

/** @internal From the report as Rust writes it. */
export function toCompletion(report: unknown): Completion {
  const { obstacle = null, run, ...found } = report as Serialized;
  if (!run) return { ...found, obstacle, run: null };
  const { is_ended: isEnded, ...rest } = run;
  return { ...found, obstacle, run: { ...rest, isEnded } };
}
