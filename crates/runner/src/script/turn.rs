//! A script's turn: all that comes of it is masked, and its result is kept.

use std::sync::atomic::Ordering;

use wiretrial_expr::Secrets;
use wiretrial_record::tree::Node;
use wiretrial_record::{Backend, ScriptRecord};

use super::conversation::Conversation;
use super::printing::Printing;
use super::{Coverage, Script, ScriptEvent, Scripted};
use crate::record::provenance;
use crate::staging::{Staging, write_json};
use crate::store::SCRIPT_FILE;
use crate::{Error, Surroundings};

impl Script {
    /// `number` is that of a script's task. A job counts its own.
    pub(crate) fn run(
        self,
        number: u64,
        Surroundings { destination, control, secrets, .. }: Surroundings,
        coverage: &mut Coverage,
        tell: &mut dyn FnMut(ScriptEvent),
    ) -> Result<Scripted, Error> {
        let (staging, provenance) = (Staging::begin(destination)?, provenance(Backend::Host));
        let printing = Printing::new(secrets, tell);
        let mut talk = Conversation::new(self, number, control, coverage, printing);
        let mut tree = talk.hold();
        mask(&mut tree, secrets);
        let Conversation { script, mut printing, mut troubles, signal, is_stopping, .. } = talk;
        printing.end_line();
        if script.options.fails_flaky {
            tree.fail_flaky();
        }
        // Only now, or the signal that came to both of us might count here as the second.
        control.stop_flag().fetch_or(is_stopping, Ordering::Relaxed);
        let record = ScriptRecord {
            format: ScriptRecord::FORMAT.to_owned(),
            version: ScriptRecord::VERSION,
            name: script.name.clone(),
            file: script.path.display().to_string(),
            passed: tree.result.is_success(),
            interrupted: is_stopping,
            tree: Node { started_at: Some(provenance.started_at.clone()), ..tree },
            provenance,
        };
        let kept = write_json(&staging.path().join(SCRIPT_FILE), &record, false)
            .and_then(|()| staging.commit(&record.name, &record.provenance));
        let folder = kept.map_err(|error| troubles.push(error)).ok();
        let troubles =
            troubles.into_iter().map(|it| it.map(|it| secrets.mask_problem(it))).collect();
        Ok(Scripted { record, folder, troubles, signal })
    }
}

fn mask(node: &mut Node, secrets: &Secrets) {
    if secrets.is_empty() {
        return;
    }
    // It was masked as it came, but only the whole shows a secret under two encodings.
    node.output = secrets.mask(&node.output.join("\n")).lines().map(str::to_owned).collect();
    let values = node.properties.iter_mut().map(|(_, value)| value);
    values.chain(&mut node.reason).chain([&mut node.name]).for_each(|it| secrets.mask_in_place(it));
    node.diagnostics = node.diagnostics.drain(..).map(|it| secrets.mask_problem(it)).collect();
    node.attempts.iter_mut().chain(&mut node.children).for_each(|node| mask(node, secrets));
}
