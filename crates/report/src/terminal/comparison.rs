//! Two runs' loads on a terminal.

use wiretrial_record::experiment::{Compared, Comparison};

use super::screen::Screen;
use crate::content::{experiment, load};
use crate::number::counted;
use crate::{Table, Tone};

pub fn comparison(Comparison { a, b, steps }: &Comparison, width: usize) -> String {
    let mut screen = Screen::new(width);
    let mut runs = Table::new([""; 5]);
    for (side, run) in [("A", a), ("B", b)] {
        let choices = experiment::choices(run.seed, run.profile.as_deref());
        runs.row([side, &run.name, &run.experiment, run.outcome.name(), &choices]);
    }
    screen.heading("Runs", "");
    // A wrapped name could not be copied.
    screen.indented(&runs.render(usize::MAX));
    for step in steps {
        let remark = match step.missing_in {
            Some(Compared::A) => "only in B",
            Some(Compared::B) => "only in A",
            None => "",
        };
        screen.table(&format!("Load {}", step.node), remark, &load::changes(step));
        for (side, thresholds) in [("A", &step.thresholds_a), ("B", &step.thresholds_b)] {
            let broken = thresholds.iter().filter(|it| !it.held);
            let broken = Vec::from_iter(broken.map(|it| it.bound()));
            if !broken.is_empty() {
                screen.sentence(
                    "",
                    &format!("{side} did not hold {}", broken.join(", ")),
                    Tone::Bad,
                );
            }
        }
    }
    let changes = || steps.iter().flat_map(|step| &step.metrics);
    let worse = counted(changes().filter(|it| it.worse).count() as u64, "figure");
    let better = changes().filter(|it| it.better).count();
    let lacking = match changes().filter(|it| it.change.is_none()).count() {
        0 => String::new(),
        lacking => format!(", {lacking} without data in one run"),
    };
    screen.heading(&format!("B has {worse} worse, {better} better{lacking}"), "counted from 5%");
    screen.into_text()
}
