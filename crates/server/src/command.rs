//! Every command, declared once. The routes, the OpenAPI document and the editor's types are made
//! from this table.

use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wiretrial_base::{did_you_mean, quoted};
use wiretrial_protocol::inspector::Stats;
use wiretrial_record::SetComparison;
use wiretrial_record::experiment::{Comparison, Frame, Summary};
use wiretrial_runner::Error;

use crate::Workbench;
use crate::desk::wire::*;
use crate::jobs::wire::*;
use crate::jobs::{self, emulators, experiments, inspect, library, relays, scenarios, single};

pub(crate) mod codes {
    wiretrial_base::codes! {
        command_args_invalid(command, reason) = "command.args_invalid",
            "the arguments of `{command}` are wrong: {reason}",
            "`/api/openapi.json` describes every command";
        command_unknown(name) = "command.unknown",
            "there is no command {name}",
            "`/api/openapi.json` describes every command";
    }
}

pub struct Command {
    pub name: &'static str,
    pub summary: &'static str,
    pub arguments: fn(&mut SchemaGenerator) -> Schema,
    pub result: fn(&mut SchemaGenerator) -> Schema,
    call: fn(&Workbench, &[u8]) -> Result<Vec<u8>, Error>,
}

/// For a command without arguments.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Nothing {}

/// A handler is a `fn(&Workbench, Arguments) -> Result<Answer, Error>`.
macro_rules! commands {
    ($($(#[doc = $doc:literal])+ $name:ident($arguments:ty) -> $result:ty = $handler:path;)+) => {
        pub const COMMANDS: &[Command] = &[$(Command {
            name: stringify!($name),
            summary: concat!($($doc),+).trim_ascii(),
            arguments: SchemaGenerator::subschema_for::<$arguments>,
            result: SchemaGenerator::subschema_for::<$result>,
            call: |bench, body| call::<$arguments, $result>(stringify!($name), $handler, bench, body),
        },)+];
    };
}

commands! {
    /// Says what this server is, and where it keeps its work.
    app_info(Nothing) -> AppInfo = Workbench::describe;

    /// Gives the working experiment, or the template `http-check` if none is stored.
    experiment_load(Nothing) -> ExperimentJson = Workbench::experiment_load;
    /// Replaces the working experiment, whatever its revision, and gives its path.
    experiment_save(DocumentArguments) -> String = Workbench::experiment_save;
    /// Reads the text of a file, and brings it up to the current version.
    experiment_parse(ParseArguments) -> ExperimentJson = Workbench::experiment_parse;
    /// Writes a copy to a new file in the data folder, and gives its path.
    experiment_export(DocumentArguments) -> String = Workbench::experiment_export;
    /// Gives the bundled templates.
    experiment_templates(Nothing) -> Vec<TemplateEntry> = Workbench::experiment_templates;
    /// Lists the experiments and scenarios of the served folder.
    folder_list(Nothing) -> FolderListing = Workbench::folder_list;
    /// Opens the working experiment or one of the served folder, with its revision.
    document_open(OpenDocument) -> OpenedDocument = Workbench::document_open;
    /// Saves an experiment, unless its file has changed since it was opened.
    document_save(SaveDocument) -> Saved = Workbench::document_save;

    /// Describes every type of node and its fields.
    experiment_catalogue(Nothing) -> Catalogue = Workbench::experiment_catalogue;
    /// Refuses an experiment that would not run, or names the other profiles that would not.
    experiment_validate(JudgeDocument) -> Vec<ProfileProblem> = Workbench::experiment_validate;
    /// Gives all the problems of an experiment, however unfinished it is.
    experiment_check(JudgeDocument) -> DocumentCheck = Workbench::experiment_check;
    /// Fills in the templates of one node, and sends nothing.
    experiment_resolve(ResolveArguments) -> ResolvedNode = Workbench::experiment_resolve;
    /// Lists what a template in one of a node's fields can use.
    experiment_suggest(SuggestArguments) -> Vec<Suggestion> = Workbench::experiment_suggest;
    /// Gives a load's rate over time.
    load_curve(CurveArguments) -> RateCurve = Workbench::load_curve;

    /// Gives the text of a scenario in the served folder, with its revision.
    scenario_open(OpenScenario) -> OpenedScenario = Workbench::scenario_open;
    /// Saves a scenario's text, unless its file has changed since it was opened.
    scenario_save(SaveScenario) -> Saved = Workbench::scenario_save;
    /// Gives the problems and the topology of a scenario's text.
    scenario_check(CheckScenario) -> ScenarioCheck = Workbench::scenario_check;

    /// Lists the kept runs of experiments, newest first.
    experiment_runs(RunsArguments) -> Vec<Summary> = Workbench::experiment_runs;
    /// Puts the loads of two kept runs side by side.
    experiment_compare(CompareArguments) -> Comparison = Workbench::experiment_compare;
    /// Gives each metric's difference between two kept sets or sweeps, as `wiretrial compare` does.
    history_compare(CompareArguments) -> SetComparison = Workbench::history_compare;
    /// Gives a page of all kept results, those of the command line and of scripts too.
    history_page(HistoryQuery) -> HistoryPage = Workbench::history_page;

    /// Says which of these secrets are set.
    secret_status(SecretNames) -> IndexMap<String, bool> = Workbench::secret_status;
    /// Names the secrets that are set.
    secret_list(Nothing) -> Vec<String> = Workbench::secret_list;
    /// Stores a secret in the owner-only file of the user who runs the server.
    secret_set(SecretValue) -> () = Workbench::secret_set;
    /// Removes a secret from that user's file.
    secret_delete(SecretName) -> () = Workbench::secret_delete;

    /// Lists the jobs that are running, oldest first.
    jobs_list(Nothing) -> Vec<Job> = jobs::list;
    /// Says how far a job has come, with its steps, for a client that has missed its events.
    job_state(StateArguments) -> JobState = jobs::state;
    /// Stops a job, and says whether it was running. It returns once the job's ports are free.
    job_stop(StopArguments) -> bool = jobs::stop;
    /// Stops every job, whoever started it.
    jobs_stop_all(Nothing) -> () = jobs::stop_all;

    /// Starts a run of an experiment. It returns once the run's ports are open.
    experiment_start(StartExperiment) -> Job = experiments::start;
    /// Performs one node of an experiment once, and waits for the outcome.
    experiment_send_node(SendNode) -> SentNode = single::send;
    /// Starts a run of a scenario in the served folder, or the set of runs that it asks for.
    scenario_start(StartScenario) -> Job = scenarios::start;

    /// Turns the capture of frames on or off.
    inspect_set_enabled(EnableCapture) -> Stats = inspect::set_enabled;
    /// Says how much has been captured.
    inspect_stats(Nothing) -> Stats = inspect::stats;
    /// Forgets every captured frame.
    inspect_clear(Nothing) -> Stats = inspect::clear;
    /// Gives the newest frames, oldest first.
    inspect_snapshot(SnapshotArguments) -> Vec<Frame> = inspect::snapshot;
    /// Gives all the bytes that were kept of one frame.
    inspect_payload(PayloadArguments) -> Payload = inspect::payload;
    /// Writes every captured frame to a new file in the data folder, and gives its path.
    inspect_export(ExportCapture) -> String = inspect::export;

    /// Reads the library of emulators.
    emulators_load(Nothing) -> LoadedLibrary = library::load;
    /// Replaces the library of emulators, and gives its path.
    emulators_save(SaveLibrary) -> String = library::save;
    /// Checks an emulator, and opens nothing.
    emulator_check(CheckEmulator) -> () = emulators::check;
    /// Serves an emulator until its job is stopped.
    emulator_start(StartEmulator) -> Job = emulators::start;
    /// Holds a running emulator down, or hands it back to its schedule.
    emulator_down(HoldEmulator) -> () = emulators::hold_down;
    /// Gives a running emulator's counts and its latest exchanges.
    emulator_exchanges(ExchangesArguments) -> EmulatorActivity = emulators::exchanges;

    /// Serves a relay until its job is stopped.
    netsim_start(StartRelay) -> Job = relays::start;
    /// Changes what a running relay does to its traffic.
    netsim_set_profile(ChangeRelay) -> () = relays::set_profile;
}

impl Workbench {
    /// Takes and gives JSON. It blocks, for as long as a wait listens.
    pub fn invoke(&self, name: &str, arguments: &[u8]) -> Result<Vec<u8>, Error> {
        let Some(command) = COMMANDS.iter().find(|command| command.name == name) else {
            let mut problem = codes::command_unknown(quoted(name));
            problem.help = did_you_mean(name, COMMANDS.iter().map(|it| it.name)).or(problem.help);
            return Err(problem.into());
        };
        let is_empty = matches!(arguments.trim_ascii(), b"" | b"null");
        (command.call)(self, if is_empty { b"{}" } else { arguments })
    }
}

fn call<Arguments: DeserializeOwned, Answer: Serialize>(
    name: &str,
    handler: fn(&Workbench, Arguments) -> Result<Answer, Error>,
    bench: &Workbench,
    body: &[u8],
) -> Result<Vec<u8>, Error> {
    let arguments =
        serde_json::from_slice(body).map_err(|error| codes::command_args_invalid(name, error))?;
    Ok(serde_json::to_vec(&handler(bench, arguments)?).expect("an answer's keys are text"))
}
