import js from "@eslint/js";
import typescript from "typescript-eslint";

const globals = { console: "readonly", process: "readonly", TextEncoder: "readonly", URL: "readonly" };

export default [
  { ignores: ["dist", "wasm", "browser/dist", "browser/wasm/*-glue.js"] },
  js.configs.recommended,
  ...typescript.configs.strict.map((config) => ({ ...config, files: ["**/*.ts", "**/*.mts"] })),
  { languageOptions: { globals } },
];
