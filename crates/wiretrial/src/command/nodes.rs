//! `wiretrial nodes`.

use serde_json::json;
use wiretrial_format::experiment::{VERSION, node_catalogue, node_settings};
use wiretrial_report::{Table, Tone};

use super::Outcome;
use crate::console::Console;
use crate::exit::Exit;

pub(crate) fn execute(console: &Console) -> Outcome {
    let types = node_catalogue();
    if console.json {
        console
            .emit_json(&json!({ "version": VERSION, "nodes": types, "settings": node_settings() }));
        return Ok(Exit::Passed);
    }
    let mut table = Table::new(["group", "type", "what it does"]);
    for group in types.chunk_by(|one, other| one.group == other.group) {
        for (at, it) in group.iter().enumerate() {
            let summary = it.description.split_inclusive(". ").next().unwrap_or_default();
            let group = Tone::Faint.cell(if at == 0 { it.group } else { "" });
            table.row([group, it.type_name.into(), summary.trim_end().into()]);
        }
    }
    let hint = Tone::Faint.paint("`wiretrial nodes --json` gives each type's fields and outputs.");
    console.show(&format!("{}\n{hint}\n", table.render(console.width)));
    Ok(Exit::Passed)
}
