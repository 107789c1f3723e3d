//! What the engine's caller may ask of a running emulator.

use clap::{Args, ValueEnum};
use serde::Deserialize;
use serde_json::{Value, json};
use wiretrial_base::{Diagnostic, Time};
use wiretrial_format::experiment::plan::{EmulatorPlan, Fault, Service};
use wiretrial_protocol::emulator::Emulator;
use wiretrial_runner::Error;

use super::log::Log;
use crate::engine::flags_of;
use crate::flags::values::quantity;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub(super) enum Request {
    Counts,
    /// Those since it last asked.
    Exchanges,
    Set {
        words: Vec<String>,
    },
    Down {
        how: Option<String>,
    },
    Up,
}

/// The flags that can be changed while it serves.
#[derive(Args)]
pub(super) struct Tuning {
    /// Add this to the delay of every answer, such as 200ms
    #[arg(long, value_name = "DURATION", value_parser = quantity::<Time>)]
    delay: Option<Time>,
}

impl Tuning {
    pub(super) fn apply(&self, emulator: &Emulator) {
        emulator.set_extra_delay(self.delay.unwrap_or_default());
    }
}

#[derive(Args)]
struct Outage {
    #[arg(long, value_name = "HOW")]
    down: How,
}

#[derive(Clone, Copy, ValueEnum)]
enum How {
    Unavailable,
    Reset,
    Timeout,
}

impl Request {
    pub(super) fn answer(
        self,
        emulator: &Emulator,
        plan: &EmulatorPlan,
        log: &Log,
    ) -> Result<Value, Error> {
        match self {
            Self::Counts => return Ok(json!(emulator.counts())),
            Self::Exchanges => return Ok(log.take()),
            Self::Set { words } => flags_of::<Tuning>(words)?.apply(emulator),
            Self::Down { how } => emulator.hold_down(Some(fault(how, &plan.service)?)),
            Self::Up => emulator.hold_down(None),
        }
        Ok(Value::Null)
    }
}

fn fault(how: Option<String>, service: &Service) -> Result<Fault, Diagnostic> {
    let Some(how) = how else { return Ok(Fault::default()) };
    if !matches!(service, Service::Http(_)) {
        let message = format!("an emulator of {} has only one way to be down", service.protocol());
        return Err(Diagnostic::new("option.unused", message).with_help("name none"));
    }
    Ok(match flags_of::<Outage>([format!("--down={how}")])?.down {
        How::Unavailable => Fault::Unavailable,
        How::Reset => Fault::Reset,
        How::Timeout => Fault::Timeout,
    })
}
