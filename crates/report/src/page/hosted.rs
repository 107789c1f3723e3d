//! The time axis, and the experiments and emulators of a scenario's run.

use wiretrial_record::experiment::NodeRun;
use wiretrial_record::{HostedExperiment, RunRecord, Underlay};

use super::experiment::LANES;
use super::{Block, Page, ROWS, load};
use crate::content::underlay::{self, at_work};
use crate::content::{experiment as content, relay};
use crate::plot::Waterfall;

/// The most experiments that get a section.
const EXPERIMENTS: usize = 8;

impl Page {
    pub(super) fn experiments(&mut self, run: &RunRecord) {
        for hosted in content::hosted(run, EXPERIMENTS) {
            self.experiment(run, hosted);
        }
        if run.experiments.len() > EXPERIMENTS {
            self.section(
                "Experiments",
                [Block::table(content::verdicts(run, ROWS), "experiments")],
            );
        }
        let emulators = content::emulators(&content::all_emulators(run), ROWS);
        self.section("Emulators", [Block::table(emulators, "emulators")]);
    }

    fn experiment(&mut self, run: &RunRecord, hosted: &HostedExperiment) {
        let HostedExperiment { id, record, .. } = hosted;
        let (timeline, underlay) = (hosted.timeline(), Underlay::of_hosted(run, hosted));
        let nodes = at_work(&timeline.nodes(record), record.elapsed_ns);
        let (word, detail) = content::verdict(record);
        let about = format!("{} on {} {}: {detail}", record.experiment, hosted.node, word.text);
        let blocks = match &underlay {
            Some(underlay) => time_axis(&nodes, underlay),
            None => vec![Block::table(underlay::steps(&nodes, None, ROWS), "steps")],
        };
        self.section(id, [Block::remark(&about)].into_iter().chain(blocks));
        for (node, measured) in record.loads() {
            self.section(&format!("Load {id}.{node}"), load::blocks(measured));
        }
        let relays = relay::relays(&record.impairments, ROWS);
        self.section(&format!("Relays of {id}"), [Block::table(relays, "relays")]);
    }
}

/// The picture, and the same in tables. `nodes` are those [`at_work`].
pub(super) fn time_axis(nodes: &[NodeRun], underlay: &Underlay) -> Vec<Block> {
    let end = underlay.span.end - underlay.span.start;
    vec![
        Block::Waterfall(Waterfall::new(&content::notable(nodes, LANES), end, Some(underlay))),
        Block::table(underlay::steps(nodes, Some(underlay), ROWS), "steps"),
        Block::table(underlay::frames(underlay, nodes, ROWS), "lost frames"),
        Block::notes(underlay::omissions(underlay)),
    ]
}
