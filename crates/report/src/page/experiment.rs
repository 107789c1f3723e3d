//! The report of one run of an experiment.

use wiretrial_record::Underlay;
use wiretrial_record::experiment::{ExperimentRecord, NodeRun, Timeline};

use super::{Block, Page, ROWS, hosted, load};
use crate::content::experiment as content;
use crate::content::relay;
use crate::content::underlay::at_work;
use crate::content::verdict::Conclusion;
use crate::number::{count, counted, time};
use crate::plot::Waterfall;
use crate::problem::Problem;
use crate::{Table, Tone, command_line};

/// The most nodes in the waterfall.
pub(super) const LANES: usize = 100;
/// The events are what a reader came for, so they are folded later than other tables.
const EVENTS_UNFOLDED: usize = 80;

impl Page {
    pub(crate) fn of_experiment(record: &ExperimentRecord, timeline: &Timeline) -> Self {
        let choices = content::choices(record.seed, record.profile.as_deref());
        let link =
            record.link.as_ref().map(|it| format!(" behind a link on {}", it.backend.name()));
        let (length, link) = (time(record.elapsed_ns), link.unwrap_or_default());
        let subtitle = format!("One run of {length}{link}, {choices}");
        let mut page = Self::new(&record.experiment, subtitle, Conclusion::of_experiment(record));
        let nodes = timeline.nodes(record);

        let later = nodes.iter().filter_map(|node| node.error);
        let later = later.filter(|&error| Some(error) != record.error.as_ref()).map(Problem::from);
        let problems: Vec<_> =
            content::problem(record, repeat(record)).into_iter().chain(later).collect();
        page.judgement(None, &problems, &[]);
        let underlay = Underlay::of_experiment(record);
        if let Some(underlay) = &underlay {
            let steps = at_work(&nodes, record.elapsed_ns);
            page.section("Time axis", hosted::time_axis(&steps, underlay));
        }
        for (node, measured) in record.loads() {
            page.section(&format!("Load {node}"), load::blocks(measured));
        }
        let relays = relay::relays(&record.impairments, ROWS);
        let phases = relay::phases(record.impairments.iter(), ROWS);
        page.section("Relays", [Block::table(relays, "relays"), Block::table(phases, "phases")]);
        if underlay.is_none() {
            page.section("Timeline", waterfall(record, timeline, &nodes));
        }
        page.section("Events", events(timeline));
        let rule = Block::remark(content::TIMEOUT_RULE);
        page.section(
            "Latency",
            [rule, Block::table(content::latencies(record, ROWS), "latencies")],
        );
        page.section("Nodes", [Block::table(content::nodes(&nodes, ROWS), "nodes")]);
        let emulators = content::emulators(&record.emulators, ROWS);
        page.section("Emulators", [Block::table(emulators, "emulators")]);
        page.section("Parameters", [Block::table(content::params(record), "parameters")]);
        page.section("Facts", [Block::Table(facts(record), None)]);
        page
    }
}

fn waterfall(record: &ExperimentRecord, timeline: &Timeline, nodes: &[NodeRun]) -> Vec<Block> {
    let mut reached: Vec<_> = nodes.iter().filter(|node| node.lane.is_some()).copied().collect();
    reached.sort_by_key(|node| timeline.lanes.get_index_of(node.id));
    let choice = (reached.len() > LANES).then(|| {
        let all = counted(reached.len() as u64, "node");
        Block::remark(&format!("Of {all}, the {LANES} that ended worst or took longest."))
    });
    let end = timeline.log.entries().map(|(_, entry)| entry.at).fold(record.elapsed_ns, Ord::max);
    let chart = Waterfall::new(&content::notable(&reached, LANES), end, None);
    choice.into_iter().chain((!reached.is_empty()).then_some(Block::Waterfall(chart))).collect()
}

fn events(timeline: &Timeline) -> Vec<Block> {
    let (total, shown) = (timeline.log.total, timeline.log.entries().count());
    let choice = (total > shown as u64).then(|| {
        let (shown, total) = (count(shown as u64), count(total));
        Block::remark(&format!("{shown} of {total}: the first, the last, and failures between."))
    });
    let summary = (shown > EVENTS_UNFOLDED).then(|| format!("Show events ({})", count(shown as _)));
    choice.into_iter().chain([Block::Table(content::events(&timeline.log), summary)]).collect()
}

fn repeat(record: &ExperimentRecord) -> String {
    let mut words = vec!["run".to_owned(), record.file.as_deref().unwrap_or("FILE").to_owned()];
    words.extend(record.profile.iter().flat_map(|name| ["--profile".to_owned(), name.clone()]));
    for (name, value) in &record.overrides {
        words.extend(["-p".to_owned(), format!("{name}={value}")]);
    }
    words.extend(["--seed".to_owned(), record.seed.to_string()]);
    if let Some(link) = &record.link {
        words.extend(link.flags.iter().cloned());
        words.extend(["--backend", link.backend.name()].map(str::to_owned));
    }
    command_line(&words)
}

fn facts(record: &ExperimentRecord) -> Table {
    let facts = [
        ("file", record.file.clone()),
        ("profile", record.profile.clone()),
        ("link", record.link.as_ref().map(|link| link.flags.join(" "))),
        ("seed", Some(record.seed.to_string())),
        ("started", record.started_at()),
        ("took", Some(time(record.elapsed_ns))),
    ];
    let mut table = Table::new([""; 2]);
    for (name, value) in facts {
        value.into_iter().for_each(|value| table.row([Tone::Faint.cell(name), value.into()]));
    }
    table
}
