//! `wiretrial templates`.

use clap::Args;
use serde_json::{Value as Json, json};
use wiretrial_base::{Diagnostic, did_you_mean, quoted};
use wiretrial_format::experiment::{BundledTemplate, TEMPLATES};
use wiretrial_report::{Table, Tone};

use super::Outcome;
use crate::console::Console;
use crate::exit::Exit;

#[derive(Args)]
#[command(after_help = "Example:\n  wiretrial templates flaky-api > my-api.json")]
pub(crate) struct Templates {
    /// The template to print
    name: Option<String>,
}

impl Templates {
    pub(crate) fn execute(&self, console: &Console) -> Outcome {
        match &self.name {
            None => list(console),
            Some(name) if console.json => console.emit_json(&find(name)?.experiment().to_json()),
            Some(name) => console.emit(find(name)?.text),
        }
        Ok(Exit::Passed)
    }
}

fn find(name: &str) -> Result<&'static BundledTemplate, Diagnostic> {
    BundledTemplate::find(name).ok_or_else(|| {
        let hint = did_you_mean(name, TEMPLATES.iter().map(|template| template.name));
        Diagnostic::new("option.template", format!("there is no template {}", quoted(name)))
            .with_help(hint.unwrap_or("`wiretrial templates` lists them".to_owned()))
    })
}

fn list(console: &Console) {
    if console.json {
        let entry = |it: &BundledTemplate| {
            json!({
                "name": it.name,
                "description": it.description,
                "self_contained": it.is_self_contained,
            })
        };
        return console.emit_json(&TEMPLATES.iter().map(entry).collect::<Json>());
    }
    let mut table = Table::new(["template", "needs", "what it does"]);
    for it in TEMPLATES {
        table.row([
            it.name,
            if it.is_self_contained { "nothing" } else { "a peer" },
            it.description,
        ]);
    }
    let hint =
        "`wiretrial run NAME` runs one; `wiretrial templates NAME` prints it, to start from.";
    console.show(&format!("{}\n{}\n", table.render(console.width), Tone::Faint.paint(hint)));
}
