//! The report of a set of runs.

use wiretrial_record::SetRecord;

use super::{Block, Page, REPLAY, ROWS, ROWS_UNFOLDED, charts, looks};
use crate::content::verdict::{self, Conclusion};
use crate::content::{checks, lab, set};
use crate::number::{count, counted, percent};

/// The most workloads whose metrics are headlines.
const HEADLINED: usize = 6;

impl Page {
    pub(crate) fn of_set(set: &SetRecord) -> Self {
        let subtitle = format!("{}, seed {}", set::extent(set), set.seed.value);
        let mut page = Self::new(&set.scenario.name, subtitle, Conclusion::of_set(set));
        page.warn_if_invalid(&set.lab);
        let judged = verdict::if_valid(&set.expect, &set.lab);
        page.judgement(judged, &verdict::set_problems(set, REPLAY), &set.notes);
        if let (Some(stopping), Some(verdict)) = (&set.stopping, judged) {
            page.section("Closing in", looks::blocks(set, stopping, &verdict.checks));
        }

        let limit = set::parts_shown(set, HEADLINED);
        let headlines = set::headlines(set, limit);
        let choice = (set.workloads.len() > limit).then(|| {
            let all = counted(set.workloads.len() as u64, set::part_name(set));
            Block::remark(&format!("The {limit} worst of {all}."))
        });
        let all = set::metrics(set, set.metrics.iter().take(ROWS));
        let blocks = [
            Block::Table(set::metrics(set, headlines.iter().copied()), None),
            Block::Charts(charts::runs(set, &headlines)),
            Block::folded(all.out_of(set.metrics.len(), "metric"), "all metrics"),
        ];
        page.section("Metrics", choice.into_iter().chain(blocks));

        let rule = Block::remark(&format!("Medians: {}.", set::CUT_SHORT_RULE));
        page.section("Times", [rule, Block::table(set::cut_short(set, ROWS), "times")]);
        let why = Block::remark("Some runs lack these, so they have no interval.");
        page.section(
            "Partial metrics",
            [why, Block::table(set::partial(set.partial.iter(), ROWS), "metrics")],
        );

        let replay = format!(
            "`{REPLAY} --run N` repeats any one run, and `wiretrial report <result folder>/<folder> --out run.html` shows one that kept a folder."
        );
        let failing = set::failing_count(set).map(|count| Block::remark(&format!("{count}:")));
        let blocks = [
            Block::Table(set::failing_runs(set, ROWS_UNFOLDED), None),
            Block::remark(if set.is_of_experiment() { set::SEED_HINT } else { &replay }),
            Block::folded(set::runs(set, ROWS), "runs"),
        ];
        if lab::fault(&set.lab).is_none() {
            page.section("Seeds", failing.into_iter().chain(blocks));
        }

        let statistic = checks::statistic_name(set.confidence.statistic);
        let facts = [
            ("seed", verdict::seed(&set.seed)),
            ("repetitions", count(set.repetitions)),
            ("intervals", format!("{}, of the {statistic}", percent(set.confidence.level))),
        ];
        let kind = if set.is_of_experiment() { "experiment" } else { "scenario" };
        page.facts(&facts, &set.lab, (kind, &set.scenario), &set.provenance);
        page
    }
}
