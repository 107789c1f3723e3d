//! Reads a report without holding its steps.

use std::fmt;
use std::io::BufRead;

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
    let mut record = json.deserialize_map(Report(&mut on_step))?;
    json.end()?;
    if record.elapsed_ns == Time::ZERO {
        record.elapsed_ns = Time::from_millis(record.ended_ms.saturating_sub(record.started_ms));
    }
    record.error.iter_mut().for_each(give_words);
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
        let newest = ExperimentRecord::NEWEST_VERSION;
        let version = rest.get("version").and_then(Json::as_u64);
        if let Some(version) = version.filter(|&it| it > newest.into()) {
            return Err(A::Error::custom(format!("its version {version} is newer than {newest}")));
        }
        ExperimentRecord::deserialize(Json::Object(rest)).map_err(A::Error::custom)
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
