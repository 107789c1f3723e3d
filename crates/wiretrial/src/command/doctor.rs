//! `wiretrial doctor`.

use clap::Args;
use serde_json::json;
use wiretrial_kernel::doctor::{self, Check, Status};
use wiretrial_report::{Tone, printable};
use wiretrial_runner::Remote;

use crate::console::{Console, plain};
use crate::exit::Exit;
use crate::flags::given::{Given, Scope};
use crate::flags::server::ServerFlags;

#[derive(Args)]
// The variable is for `run`, and must not turn the usual check into another.
#[command(mut_arg("server", |server| server.env(None)))]
pub(crate) struct Doctor {
    /// Also measure how punctual this machine is; takes about 2 seconds
    #[arg(long)]
    timers: bool,

    #[command(flatten, next_help_heading = "Check a server, and not this machine")]
    server: ServerFlags,
}

impl Doctor {
    pub(crate) fn execute(&self, console: &Console) -> super::Outcome {
        let timers = Given::switch("--timers", self.timers, Scope::Any);
        if let Some(server) = self.server.remote(timers.into_iter())? {
            return examine(&server, console);
        }
        let checks = doctor::examine(self.timers);
        let ok = checks.iter().all(|check| check.status != Status::Fail);
        if console.caller.is_some() {
            let text = plain(&describe(&checks));
            console.emit_json(&json!({ "ok": ok, "checks": checks, "text": text }));
        } else if console.json {
            console.emit_json(&json!({ "version": 1, "ok": ok, "checks": checks }));
        } else {
            console.show(&describe(&checks));
            console.show(if ok {
                "\nThis machine can run the `kernel` backend.\n"
            } else {
                "\nThis machine cannot run the `kernel` backend. `sim` needs none of this.\n"
            });
        }
        Ok(if ok { Exit::Passed } else { Exit::Machine })
    }
}

fn examine(server: &Remote, console: &Console) -> super::Outcome {
    let (name, version) = (server.name(), server.version()?);
    if console.json {
        console.emit_json(
            &json!({ "version": 1, "ok": true, "server": name, "server_version": version }),
        );
    } else {
        console
            .show(&format!("{name} is wiretrial {}, and takes the token.\n", printable(&version)));
    }
    Ok(Exit::Passed)
}

/// Nothing is wrapped, so that a fix can be copied.
fn describe(checks: &[Check]) -> String {
    let width = checks.iter().map(|check| check.title.chars().count()).max().unwrap_or_default();
    let mut text = String::new();
    for section in checks.chunk_by(|a, b| a.section == b.section) {
        text += &format!("{}\n", section[0].section);
        for Check { status, title, detail, fix, .. } in section {
            let status = match status {
                Status::Ok => Tone::Good.paint("ok  "),
                Status::Info => Tone::Faint.paint("info"),
                Status::Warn => Tone::Doubtful.paint("warn"),
                Status::Fail => Tone::Bad.paint("fail"),
            };
            text += &format!("  {status}  {title:width$}  {}\n", printable(detail));
            if let Some(fix) = fix {
                text += &format!("        fix: {}\n", printable(fix));
            }
        }
    }
    text
}
