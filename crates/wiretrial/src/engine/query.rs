//! What the library must know and no command prints: `engine scenario` and `engine describe`.

use std::path::PathBuf;

use clap::Subcommand;
use serde_json::{Value, json};
use wiretrial_base::Seed;
use wiretrial_format::Scenario;
use wiretrial_record::experiment::Timeline;
use wiretrial_record::tree::Node;
use wiretrial_report::terminal::{self, Context};
use wiretrial_runner::{Error, Record, Store, Stored};

use crate::command::Outcome;
use crate::console::{Console, command_line, plain};
use crate::exit::Exit;
use crate::flags::loading::Loading;

#[derive(Subcommand)]
pub(crate) enum Query {
    /// Load a scenario, and give its facts and its canonical form
    Scenario {
        file: PathBuf,
        #[command(flatten)]
        loading: Loading,
        #[arg(long)]
        seed: Option<u64>,
    },
    /// Give a kept result's text for a terminal, that of its verdict, and its JUnit properties
    Describe {
        result: PathBuf,
        /// The command that made it, without the seed
        #[arg(long)]
        repeat: Option<String>,
    },
}

impl Query {
    pub(crate) fn execute(&self, console: &Console, store: &Store) -> Outcome {
        let answer = match self {
            Self::Scenario { file, loading, seed } => {
                let scenario = loading.load(file, console)?;
                facts(&seed.map(|seed| scenario.with_seed(Seed(seed))).unwrap_or(scenario))
            }
            Self::Describe { result, repeat } => {
                describe(&store.find(result)?, repeat.clone(), console.width)?
            }
        };
        console.emit_json(&answer);
        Ok(Exit::Passed)
    }
}

fn facts(scenario: &Scenario) -> Value {
    let plan = scenario.plan();
    json!({
        "type": "scenario",
        "name": plan.name,
        "seed": plan.seed,
        "hash": plan.hash,
        "params": plan.params,
        "features": plan.features,
        "repetitions": plan.expect.repetitions,
        "canonical": scenario.canonical_json(),
    })
}

fn describe(stored: &Stored, repeat: Option<String>, width: usize) -> Result<Value, Error> {
    let path = match stored {
        Stored::Folder(kept) => kept.folder.display().to_string(),
        Stored::Report(report) => report.path.display().to_string(),
        Stored::Script(_, folder) | Stored::Limit(_, folder) | Stored::Shrink(_, folder) => {
            folder.display().to_string()
        }
    };
    let replay = command_line(&["replay", &path]);
    let context = &Context { variant: None, width, folder: Some(path), repeat, replay };
    let (text, verdict, tree) = match stored {
        Stored::Folder(kept) => match &kept.record {
            Record::Run(run) => {
                (terminal::run(run, context), terminal::run_verdict(run, context), (&**run).into())
            }
            Record::Sweep(sweep) => {
                let verdict = terminal::sweep_verdict(sweep, context);
                (terminal::sweep(sweep, context), verdict, (&**sweep).into())
            }
            Record::Set(set) => {
                (terminal::set(set, context), terminal::set_verdict(set, context), (&**set).into())
            }
        },
        Stored::Limit(limit, _) => {
            let text = terminal::limit(limit, context);
            (text.clone(), text, (&**limit).into())
        }
        Stored::Shrink(record, _) => {
            (terminal::shrink(record, context), record.cause.clone(), (&**record).into())
        }
        Stored::Script(record, _) => {
            let text = terminal::tree(std::slice::from_ref(&record.tree));
            (text, terminal::failures(&record.tree), record.tree.clone())
        }
        Stored::Report(report) => {
            let mut timeline = Timeline::default();
            let record = report.read(|step| timeline.push(&step))?;
            let text = terminal::experiment(&record, &timeline, context);
            (text.clone(), text, Node::of_experiment(&record, &timeline))
        }
    };
    Ok(json!({
        "type": "description",
        "text": plain(&text),
        "verdict": plain(&verdict),
        "properties": tree.properties,
    }))
}
