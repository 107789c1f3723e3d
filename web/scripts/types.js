// Writes the types of the API, from the OpenAPI document of the built server. An argument names
// another file to write them to.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import { compile } from "json-schema-to-typescript";

const here = (path) => resolve(import.meta.dirname, path);
const BINARY = process.env.WIRETRIAL_BINARY ?? here("../../target/debug/wiretrial");
const TOKEN = "the-token-of-the-type-generator";
const INVOKE = "/api/invoke/";

async function describedApi() {
  const folder = mkdtempSync(join(tmpdir(), "wiretrial-"));
  const flags = ["--data-dir", folder, "--listen", "127.0.0.1:0", "--token", TOKEN, "--json"];
  const server = spawn(BINARY, ["serve", ...flags], { stdio: ["ignore", "pipe", "inherit"] });
  try {
    const [line] = await once(createInterface(server.stdout), "line");
    const url = `http://${JSON.parse(line).address}/api/openapi.json`;
    const answer = await globalThis.fetch(url, { headers: { Authorization: `Bearer ${TOKEN}` } });
    return await answer.json();
  } finally {
    server.kill("SIGKILL");
    rmSync(folder, { recursive: true });
  }
}

function record(entries) {
  const required = entries.map(([name]) => name);
  return { type: "object", properties: Object.fromEntries(entries), required };
}

function commandsOf({ paths }) {
  const schemaOf = ({ content }) => content["application/json"].schema;
  const commands = Object.entries(paths).filter(([path]) => path.startsWith(INVOKE));
  return record(
    commands.map(([path, { post }]) => [
      path.slice(INVOKE.length),
      record([
        ["args", schemaOf(post.requestBody)],
        ["result", schemaOf(post.responses[200])],
      ]),
    ]),
  );
}

function eventsOf({ components }) {
  const events = components.schemas.ServerEvent.oneOf.map((it) => it.properties);
  return record(events.map(({ event, payload }) => [event.const, payload]));
}

/** A reference with a description of its own would be declared again, under a numbered name. */
function plainReferences(_, value) {
  if (typeof value?.$ref !== "string") return value;
  const { $ref, properties, required } = value;
  const reference = { $ref: $ref.replace("#/components/schemas/", "#/$defs/") };
  return properties ? { allOf: [reference, { type: "object", properties, required }] } : reference;
}

const api = await describedApi();
const $defs = { ...api.components.schemas, Commands: commandsOf(api), Events: eventsOf(api) };
const ROOTS = ["Commands", "Events", "Refusal", "RunResult"];
const roots = ROOTS.map((name) => [name, { $ref: `#/$defs/${name}` }]);
const schema = JSON.parse(JSON.stringify({ ...record(roots), $defs }, plainReferences));
const types = await compile(schema, "Api", {
  additionalProperties: false,
  bannerComment: "// Made from the server's types by `npm run types`. Do not edit.",
  style: { printWidth: 100 },
});
writeFileSync(process.argv[2] ?? here("../src/api/generated.ts"), types);
