//! The commands that print what wiretrial knows: `schema`, `profiles`, `capabilities`,
//! `version` and `completions`.

use clap::{Args, CommandFactory, ValueEnum};
use serde_json::json;
use wiretrial_base::{Diagnostic, did_you_mean, quoted};
use wiretrial_format::{Feature, PROFILE_LIBRARY, experiment, features, json_schema, profiles};
use wiretrial_record::Backend;
use wiretrial_report::{Table, Tone};
use wiretrial_runner::runs_feature;

use super::Outcome;
use crate::arguments::Arguments;
use crate::console::Console;
use crate::exit::Exit;

#[derive(Args)]
pub(crate) struct Schema {
    /// The kind of file, or `api`
    #[arg(value_name = "KIND", default_value = "scenario")]
    of: Document,
}

#[derive(Clone, Copy, ValueEnum)]
enum Document {
    Scenario,
    Experiment,
    Api,
}

#[derive(Args)]
pub(crate) struct Profiles {
    /// The profile whose values to print
    id: Option<String>,
}

#[derive(Args)]
pub(crate) struct Capabilities {}

pub(super) fn schema_text() -> String {
    format!("{:#}\n", json_schema())
}

impl Schema {
    pub(crate) fn execute(&self, console: &Console) -> Outcome {
        let schema = match self.of {
            Document::Scenario => json_schema(),
            Document::Experiment => experiment::json_schema(),
            Document::Api => wiretrial_server::openapi(),
        };
        if console.json {
            console.emit_json(&schema);
        } else {
            console.emit(&format!("{schema:#}\n"));
        }
        Ok(Exit::Passed)
    }
}

pub(crate) fn version(console: &Console) -> Outcome {
    if console.json {
        console.emit_json(&json!({ "version": env!("CARGO_PKG_VERSION") }));
    } else {
        console.emit(&Arguments::command().render_version());
    }
    Ok(Exit::Passed)
}

pub(crate) fn completions(shell: clap_complete::Shell, console: &Console) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "wiretrial", &mut script);
    console.emit(&String::from_utf8_lossy(&script));
    Ok(Exit::Passed)
}

impl Profiles {
    pub(crate) fn execute(&self, console: &Console) -> Outcome {
        let Some(id) = &self.id else { return self.list(console) };
        let Some(profile) = profiles().iter().find(|profile| profile.id == id) else {
            let hint = did_you_mean(id, profiles().iter().map(|profile| profile.id));
            let problem =
                Diagnostic::new("profile.unknown", format!("there is no profile {}", quoted(id)));
            return Err(problem
                .with_help(hint.unwrap_or("`wiretrial profiles` lists them".to_owned()))
                .into());
        };
        if console.json {
            console.emit_json(profile);
        } else {
            console.emit(&format!(
                "# {id}: {}\n# {}\n{}",
                profile.description,
                profile.source,
                profile.to_yaml()
            ));
        }
        Ok(Exit::Passed)
    }

    fn list(&self, console: &Console) -> Outcome {
        if console.json {
            console.emit_json(&json!({ "library": PROFILE_LIBRARY, "profiles": profiles() }));
            return Ok(Exit::Passed);
        }
        let mut table = Table::new(["profile", "what it stands for"]);
        profiles().iter().for_each(|profile| table.row([profile.id, profile.description]));
        let hint = Tone::Faint
            .paint("`wiretrial profiles ID` prints a profile's values and where they come from.");
        console.show(&format!("{}\n{hint}\n", table.render(console.width)));
        Ok(Exit::Passed)
    }
}

impl Capabilities {
    pub(crate) fn execute(&self, console: &Console) -> Outcome {
        let support = |id| {
            let on = |backend| {
                if runs_feature(backend, id) {
                    (Tone::Good, "exact")
                } else {
                    (Tone::Bad, "refused")
                }
            };
            [Backend::Sim, Backend::Kernel].map(on)
        };
        if console.json {
            let features = features().iter().map(|Feature { id, description }| {
                let [sim, kernel] = support(id).map(|(_, word)| word);
                json!({ "id": id, "description": description, "sim": sim, "kernel": kernel })
            });
            console.emit_json(&json!({ "features": features.collect::<Vec<_>>() }));
            return Ok(Exit::Passed);
        }
        let mut table = Table::new(["feature", "sim", "kernel", ""]);
        for Feature { id, description } in features() {
            let [sim, kernel] = support(id).map(|(tone, word)| tone.cell(word));
            table.row([id.into(), sim, kernel, description.into()]);
        }
        console.show(&table.render(console.width));
        Ok(Exit::Passed)
    }
}
