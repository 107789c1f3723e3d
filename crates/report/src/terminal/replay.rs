//! A replay's comparison on a terminal.

use wiretrial_record::{LossDifference, ReplayRecord, ReplayVerdict};

use super::screen::Screen;
use crate::content::verdict::Conclusion;
use crate::content::worst;
use crate::number::count;
use crate::{Table, Tone};

const WIDTH: usize = 80;
const WORKLOADS_SHOWN: usize = 8;
const NUMBERS_SHOWN: usize = 5;

/// How the lost packets and the provenance of a replay compare with the original's.
pub fn replay(replay: &ReplayRecord) -> String {
    let comparison = &replay.comparison;
    let mut screen = Screen::new(WIDTH);
    screen.heading("Replay", &format!("of {}", replay.original));
    screen.indented(&losses(&comparison.workloads).render(screen.width));

    let mut provenance = Table::new(["", "original", "replay"]);
    for it in &comparison.provenance {
        provenance.row([&it.path, &it.recorded, &it.other]);
    }
    let remark = if comparison.other_machine { "another machine" } else { "" };
    screen.table("Provenance", remark, &provenance);
    screen.notes("Reasons", &comparison.reasons);

    let (word, tone, detail) = match comparison.verdict {
        ReplayVerdict::Reproduced => ("REPRODUCED", Tone::Good, "the run went as it did before"),
        ReplayVerdict::Differs => ("DIFFERS", Tone::Bad, "the run did not go as it did before"),
        ReplayVerdict::NotPromised => {
            ("NOT PROMISED", Tone::Doubtful, "the runs differ, but they were not bound to agree")
        }
        ReplayVerdict::NotComparable => {
            ("NOT COMPARABLE", Tone::Doubtful, "one of the runs did not finish")
        }
    };
    let conclusion = Conclusion { word, tone, detail: detail.to_owned() };
    screen.finish(None, &format!("seed {}", replay.seed), &conclusion)
}

fn losses(workloads: &[LossDifference]) -> Table {
    let headings = ["workload", "lost before", "lost now", "only before", "only now"];
    let differing = |it: &&LossDifference| it.count_only_original.max(it.count_only_replay);
    let columns = match workloads {
        [] => 0,
        _ if workloads.iter().all(|it| differing(&it) == 0) => 3,
        _ => headings.len(),
    };
    let mut table = Table::new(&headings[..columns]).numeric([1, 2]);
    for it in worst(workloads, WORKLOADS_SHOWN, differing) {
        table.row([
            it.id.clone(),
            count(it.lost_original),
            count(it.lost_replay),
            numbers(&it.only_original, it.count_only_original),
            numbers(&it.only_replay, it.count_only_replay),
        ]);
    }
    table.out_of(workloads.len(), "workload")
}

fn numbers(first: &[u64], total: u64) -> String {
    let mut words: Vec<_> = first.iter().take(NUMBERS_SHOWN).map(|it| format!("#{it}")).collect();
    if total > words.len() as u64 {
        words.push(format!("({} in all)", count(total)));
    }
    words.join(" ")
}
