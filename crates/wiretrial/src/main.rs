//! The `wiretrial` command.

mod arguments;
mod command;
mod console;
mod engine;
mod exit;
mod flags;
mod interrupt;
mod progress;
mod refusals;

use std::process::ExitCode;

use wiretrial_runner::Store;

use crate::arguments::{Arguments, Command, PROJECT_DATA};
use crate::console::Console;
use crate::exit::Exit;

fn main() -> ExitCode {
    wiretrial_kernel::keep_lab_if_asked();
    wiretrial_runner::guard_script_if_asked();
    let arguments = Arguments::read();
    let json = arguments.wants_json();
    let arguments = match arguments.with_manifest(std::env::args_os().collect()) {
        Ok(arguments) => arguments,
        Err(problem) => return Console::new(json).fail(&problem.into()).into(),
    };
    let console = Console::new(arguments.wants_json());
    if let Err(problem) = arguments.check() {
        return console.fail(&problem.into()).into();
    }
    execute(&arguments, &console).into()
}

fn execute(arguments: &Arguments, console: &Console) -> Exit {
    let store = Store::new(arguments.data_dir.clone().unwrap_or_else(|| PROJECT_DATA.into()));
    let outcome = match &arguments.command {
        Command::Run(run) => run.execute(console, &store),
        Command::Serve(serve) => serve.execute(console, arguments.data_dir.as_deref()),
        Command::Exec(exec) => exec.execute(console),
        Command::Link(link) => link.execute(console),
        Command::Relay(relay) => relay.execute(console),
        Command::Send(send) => send.execute(console),
        Command::Emulate(emulate) => emulate.execute(console),
        Command::Merge(merge) => merge.execute(console, &store),
        Command::Limit(limit) => limit.execute(console, &store),
        Command::Replay(replay) => replay.execute(console, &store),
        Command::Shrink(shrink) => shrink.execute(console, &store),
        Command::Report(report) => report.execute(console, &store),
        Command::Runs(runs) => runs.execute(console, &store),
        Command::Compare(compare) => compare.execute(console, &store),
        Command::Secret(secret) => secret.execute(console),
        Command::Init(init) => init.execute(console),
        Command::Validate(validate) => validate.execute(console),
        Command::Expand(expand) => expand.execute(console),
        Command::Show(show) => show.execute(console),
        Command::Schema(schema) => schema.execute(console),
        Command::Templates(templates) => templates.execute(console),
        Command::Nodes => command::nodes::execute(console),
        Command::Profiles(profiles) => profiles.execute(console),
        Command::Capabilities(capabilities) => capabilities.execute(console),
        Command::Doctor(doctor) => doctor.execute(console),
        Command::Engine { query: None } => engine::serve(),
        Command::Engine { query: Some(query) } => query.execute(console, &store),
        Command::Version => command::reference::version(console),
        Command::Completions { shell } => command::reference::completions(*shell, console),
    };
    let exit = outcome.unwrap_or_else(|error| console.fail(&error));
    exit.max(if console.lost_output() { Exit::Machine } else { Exit::Passed })
}
