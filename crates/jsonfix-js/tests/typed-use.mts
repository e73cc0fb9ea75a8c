// What a user's type checker should infer. tsc checks this file; nothing runs it.

import { type Certainty, loads, PushParser, repair, status } from "jsonfix";
import * as withSchema from "jsonfix/schema";

export const certainty: Certainty = repair("", { stopped: true }).certainty;
export const start: number | undefined = status("").evidence?.start;
export const paths: string[] = new PushParser().push("").flatMap((event) => (event.type === "item" ? event.path : []));
export const guests: number = withSchema.loads<{ guests: number }>("", new withSchema.Schema({})).guests;

// @ts-expect-error A schema needs the other entry point.
loads("", { type: "object" });
