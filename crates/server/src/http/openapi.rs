//! The OpenAPI document, made from the types that cross the wire.

use schemars::generate::SchemaSettings;
use serde_json::{Value as Json, json};

use super::answer::{JSON, QUIET, REAL_STATUS, Refusal};
use super::routes::Health;
use super::run::JSON_LINES;
use crate::{COMMANDS, Event, RunRequest, RunResult};

const SCHEMAS: &str = "/components/schemas";

pub fn openapi() -> Json {
    let settings = SchemaSettings::draft2020_12().with(|it| it.definitions_path = SCHEMAS.into());
    // A key with a default may be left out of what is read, but is there in what is written. No
    // type that differs so goes both ways.
    let mut read = settings.clone().for_deserialize().into_generator();
    let mut written = settings.for_serialize().into_generator();

    let mut run = posted("run", "Runs an experiment.", json!(read.subschema_for::<RunRequest>()));
    run["responses"]["200"] = answer(
        "The result; or, if that type is accepted, a line for each of `started`, `step`, \
         `heartbeat` and `ended`, which is the result.",
        json!({ JSON: { "schema": written.subschema_for::<RunResult>() }, JSON_LINES: {} }),
    );
    let mut health = operation("health", "Says that the server is up.");
    health["security"] = json!([]);
    health["responses"]["200"] = json_answer("It is.", json!(written.subschema_for::<Health>()));
    let mut events = operation("events", "A WebSocket of all that happens from now on.");
    events["parameters"] = json!([{
        "name": "batched", "in": "query", "schema": { "type": "boolean" },
        "description": "Makes each message an array of the events of one moment.",
    }]);
    events["responses"]["101"] =
        json_answer("Each message is one of these.", json!(written.subschema_for::<Event>()));
    let mut files = operation("files", "Downloads a report, an export or a capture.");
    files["parameters"] = text_parameter("path", "query");
    files["responses"]["200"] = answer("The file.", json!({ "application/octet-stream": {} }));
    let mut report = operation("report", "Shows a kept result, by its name in the history.");
    report["parameters"] = text_parameter("id", "path");
    report["responses"]["200"] = answer("Its report.", json!({ "text/html": {} }));
    let mut comparison = operation("comparison", "Shows two kept sets or sweeps, compared.");
    comparison["parameters"] = ["a", "b"].map(|id| text_parameter(id, "path")[0].take()).into();
    comparison["responses"]["200"] = answer("The report.", json!({ "text/html": {} }));
    let mut itself = operation("openapi", "Describes the API.");
    itself["responses"]["200"] = json_answer("This document.", json!({ "type": "object" }));

    let mut paths = json!({
        "/api/run": { "post": run },
        "/api/health": { "get": health },
        "/api/events": { "get": events },
        "/api/files": { "get": files },
        "/api/reports/{id}": { "get": report },
        "/api/comparisons/{a}/{b}": { "get": comparison },
        "/api/openapi.json": { "get": itself },
    });
    for command in COMMANDS {
        let mut post = posted(command.name, command.summary, (command.arguments)(&mut read).into());
        post["responses"]["200"] =
            json_answer("The result.", (command.result)(&mut written).into());
        post["responses"]["200"]["headers"] =
            json!({ REAL_STATUS: { "$ref": "#/components/headers/RealStatus" } });
        paths[format!("/api/invoke/{}", command.name)] = json!({ "post": post });
    }
    let refusal = json_answer("Nothing was done.", json!(written.subschema_for::<Refusal>()));
    let mut schemas = written.take_definitions(true);
    for (name, schema) in read.take_definitions(true) {
        let twin = schemas.insert(name.clone(), schema.clone());
        debug_assert!(twin.is_none_or(|twin| twin == schema), "two schemas are called {name}");
    }
    schemas.sort_keys();
    json!({
        "openapi": "3.1.0",
        "info": { "title": "wiretrial", "version": env!("CARGO_PKG_VERSION") },
        "security": [{ "token": [] }],
        "paths": paths,
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
            // The request's header is no declared parameter: a client that is generated from this
            // would take the refusal for a result.
            "headers": { "RealStatus": {
                "schema": { "type": "integer", "const": 422 },
                "description": format!(
                    "A request with the header `{QUIET}` gets a 200 in place of a 422, since browsers \
                     log those. This marks such an answer, whose body is a `Refusal`."
                ),
            } },
            "responses": { "Refusal": refusal },
            "schemas": schemas,
        },
    })
}

fn operation(id: &str, summary: &str) -> Json {
    let refusal = json!({ "$ref": "#/components/responses/Refusal" });
    json!({ "operationId": id, "summary": summary, "responses": { "4XX": refusal } })
}

fn posted(id: &str, summary: &str, schema: Json) -> Json {
    let mut operation = operation(id, summary);
    operation["requestBody"] =
        json!({ "required": true, "content": { JSON: { "schema": schema } } });
    operation
}

fn text_parameter(name: &str, place: &str) -> Json {
    json!([{ "name": name, "in": place, "required": true, "schema": { "type": "string" } }])
}

fn answer(description: &str, content: Json) -> Json {
    json!({ "description": description, "content": content })
}

fn json_answer(description: &str, schema: Json) -> Json {
    answer(description, json!({ JSON: { "schema": schema } }))
}
