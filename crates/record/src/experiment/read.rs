//! Reads a report without holding its steps.

use std::fmt;
use std::io::BufRead;

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value as Json};
use wiretrial_base::{Diagnostic, Time};

use super::{ExperimentRecord, StepEvent};

/// Hands each step to `on_step` as it is read, and returns the rest.
///
/// Of what another tool's report lacks, times and the words of errors are made from what it has.
pub fn read_report(
    reader: impl BufRead,
    mut on_step: impl FnMut(StepEvent),
) -> serde_json::Result<ExperimentRecord> {
    let mut json = serde_json::Deserializer::from_reader(reader);
    let mut loads = IndexMap::new();
    let mut record = json.deserialize_map(Report(&mut |step| {
        loads.extend(step.load.iter().map(|load| (step.node_id.to_string(), (**load).clone())));
        on_step(step);
    }))?;
    json.end()?;
    if record.nodes.is_empty() {
        record.loads_of_steps = loads;
    }
    if record.elapsed_ns == Time::ZERO {
        record.elapsed_ns = Time::from_millis(record.ended_ms.saturating_sub(record.started_ms));
    }
    record.error.iter_mut().for_each(give_words);
    record.impairments.iter_mut().flat_map(|relay| &mut relay.error).for_each(give_words);
    Ok(record)
}

fn give_words(error: &mut Diagnostic) {
    if error.message.is_empty() {
        let params = error.params.iter().map(|(name, value)| format!(", {name} = {value}"));
        error.message = error.code.clone() + &params.collect::<String>();
    }
}

struct Report<'a>(&'a mut dyn FnMut(StepEvent));

impl<'de> Visitor<'de> for Report<'_> {
    type Value = ExperimentRecord;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the report of an experiment")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let mut rest = Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            if key == "steps" {
                // The steps of a later version may have any shape.
                check_version(&rest)?;
                let started_ms = rest.get("started_ms").and_then(Json::as_u64);
                entries.next_value_seed(Steps { on_step: self.0, started_ms })?;
            } else {
                rest.insert(key, entries.next_value()?);
            }
        }
        // With every key optional, any object would pass for a report.
        if !rest.get("experiment").is_some_and(Json::is_string) {
            return Err(A::Error::missing_field("experiment"));
        }
        check_version(&rest)?;
        ExperimentRecord::deserialize(Json::Object(rest)).map_err(A::Error::custom)
    }
}

fn check_version<E: Error>(keys: &Map<String, Json>) -> Result<(), E> {
    let newest = ExperimentRecord::NEWEST_VERSION;
    match keys.get("version").and_then(Json::as_u64) {
        Some(version) if version > newest.into() => Err(E::custom(format!(
            "it is of version {version}, and this wiretrial reads up to version {newest}"
        ))),
        _ => Ok(()),
    }
}

struct Steps<'a> {
    on_step: &'a mut dyn FnMut(StepEvent),
    /// Until it is known, the first step's time stands in for it.
    started_ms: Option<u64>,
}

impl<'de> DeserializeSeed<'de> for Steps<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Steps<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of step events")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut steps: A) -> Result<(), A::Error> {
        while let Some(mut step) = steps.next_element::<StepEvent>()? {
            let started_ms = *self.started_ms.get_or_insert(step.ts);
            if step.at_ns == Time::ZERO {
                step.at_ns = Time::from_millis(step.ts.saturating_sub(started_ms));
            }
            step.error.as_deref_mut().into_iter().for_each(give_words);
            (self.on_step)(step);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::{RunOutcome, StepState, message};
    use super::*;

    fn read(report: &Json) -> serde_json::Result<(ExperimentRecord, Vec<StepEvent>)> {
        let mut steps = Vec::new();
        Ok((read_report(report.to_string().as_bytes(), |step| steps.push(step))?, steps))
    }

    #[test]
    fn an_event_is_stored_in_the_shape_of_the_format_and_read_back() {
        let (at, said) = (Time::from_millis(250), message::extracted("room", "B2"));
        let event = StepEvent {
            vars: json!({ "room": "B2" }).as_object().cloned(),
            ..StepEvent::new(4, 1_800_000_000_250, at, "grab".into(), StepState::Passed, said)
        };
        let stored = json!({
            "job_id": 4, "ts": 1_800_000_000_250_u64, "at_ns": 250_000_000, "node_id": "grab",
            "state": "passed", "detail": "room = B2", "message_key": "exp.step.extracted",
            "message_params": { "name": "room", "value": "B2" }, "vars": { "room": "B2" },
        });
        assert_eq!(json!(event).to_string(), stored.to_string());
        assert_eq!(read(&json!({ "experiment": "x", "steps": [stored] })).unwrap().1, [event]);

        let bare = json!(StepEvent::default());
        assert_eq!([bare.get("message_key"), bare.get("message_params")], [Some(&Json::Null); 2]);
    }

    #[test]
    fn another_tools_report_gets_times_and_words() {
        let error = json!({ "code": "loop.limit", "params": { "max": "5" }, "node": "poll" });
        let (record, steps) = read(&json!({
            "version": 6, "experiment": "x", "started_ms": 1000, "ended_ms": 1900, "novel": [1],
            "steps": [{ "ts": 1250, "state": "failed", "omitted": 9, "error": error, "load": {} }],
            "error": error,
        }))
        .unwrap();
        assert_eq!((record.outcome, record.elapsed_ns.as_millis()), (RunOutcome::Failed, 900));
        assert_eq!(record.error.unwrap().message, "loop.limit, max = 5");
        assert_eq!((steps[0].at_ns.as_millis(), steps[0].omitted), (250, Some(9)));
        assert_eq!(steps[0].words().collect::<String>(), "loop.limit, max = 5");
    }

    #[test]
    fn what_is_no_report_or_a_newer_one_is_refused() {
        for (text, cause) in [
            (json!({ "version": 9, "name": "a document" }), "missing field `experiment`"),
            (json!({ "version": 7, "experiment": "x" }), "reads up to version 6"),
            (json!({ "version": 7, "steps": {} }), "is of version 7"),
            (json!([]), "expected the report of an experiment"),
        ] {
            let error = read(&text).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
