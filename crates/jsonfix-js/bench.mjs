// Times jsonfix beside jsonrepair: `cargo xtask packages npm --bench FILE…`.

import { existsSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";

import { PushParser, repair, status } from "jsonfix";
import { loads, Schema } from "jsonfix/schema";
import { jsonrepair } from "jsonrepair";

const ROUNDS = 9;
/** Long enough for the clock, and short enough that most rounds are not disturbed. */
const ROUND_MICROSECONDS = 50_000;
const READERS = { jsonfix: (text) => repair(text).text, jsonrepair };

function attempt(read, text) {
  try {
    return read(text);
  } catch {
    return undefined;
  }
}

/** CPU time for one pass. A text that is refused counts like any other. */
function microsecondsFor(read, texts, passes) {
  const started = process.cpuUsage();
  for (let pass = 0; pass < passes; pass++) {
    for (const text of texts) attempt(read, text);
  }
  const { user, system } = process.cpuUsage(started);
  return (user + system) / passes;
}

/** Each reader's best round, for one text. The readers take turns, so that load falls on both alike. */
function bestMicroseconds(texts, readers) {
  const best = readers.map((read) => microsecondsFor(read, texts, 1) || ROUND_MICROSECONDS / 100);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [at, read] of readers.entries()) {
      const time = microsecondsFor(read, texts, Math.ceil(ROUND_MICROSECONDS / best[at]));
      best[at] = round === 0 ? time : Math.min(best[at], time);
    }
  }
  return best.map((time) => time / texts.length);
}

function isRight(read, { input, expect }) {
  return isDeepStrictEqual(attempt((text) => JSON.parse(read(text)), input), expect);
}

function readCases(path) {
  const text = readFileSync(path, "utf8");
  if (path.endsWith(".jsonl")) return text.trim().split("\n").map((line) => JSON.parse(line));
  const wanted = path.replace(/(\.txt)?$/, ".want.json");
  return [existsSync(wanted) ? { input: text, expect: JSON.parse(readFileSync(wanted, "utf8")) } : { input: text }];
}

function printTables(paths) {
  const files = paths.map((path) => [basename(path), readCases(path)]);
  console.log("| Input | jsonfix, µs | jsonrepair, µs | Times as fast | Texts that jsonrepair refuses |");
  console.log("|---|---|---|---|---|");
  for (const [name, cases] of files) {
    const texts = cases.map(({ input }) => input);
    const [ours, theirs] = bestMicroseconds(texts, Object.values(READERS));
    const refused = texts.filter((text) => attempt(jsonrepair, text) === undefined).length;
    console.log(`| ${name} | ${[ours, theirs, theirs / ours].map((it) => it.toFixed(1)).join(" | ")} | ${refused} |`);
  }
  console.log("\n| Input | Labelled texts | jsonfix, right | jsonrepair, right |");
  console.log("|---|---|---|---|");
  for (const [name, cases] of files) {
    const labelled = cases.filter((it) => "expect" in it && !("schema" in it));
    const counts = Object.values(READERS).map((read) => labelled.filter((it) => isRight(read, it)).length);
    if (labelled.length > 0) console.log(`| ${name} | ${labelled.length} | ${counts.join(" | ")} |`);
  }
}

function push(text) {
  const parser = new PushParser();
  for (let at = 0; at < text.length; at += 16) parser.push(text.slice(at, at + 16));
  return parser.finish();
}

/** One row of `cargo xtask bench all`, on the files that it has put in this folder. */
function timeJob(name, onlyOnce) {
  const [text, twin, schema] = ["input", "twin", "schema.json"].map((file) => readFileSync(file, "utf8"));
  const compiled = new Schema(JSON.parse(schema));
  const job = { repair: READERS.jsonfix, schema: (text) => loads(text, compiled), push, status }[name];
  job(text);
  if (onlyOnce) return;
  const [label, baseline] = name === "repair" ? ["jsonrepair", jsonrepair] : ["JSON.parse", () => JSON.parse(twin)];
  const times = bestMicroseconds([text], [job, baseline]);
  console.log(JSON.stringify([...times.map((time) => time / 1e6), label]));
}

const words = process.argv.slice(2);
if (words[0] === "--job") timeJob(words[1], words.includes("--once"));
else printTables(words);
