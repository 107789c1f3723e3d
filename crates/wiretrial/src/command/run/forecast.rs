//! What a person is told of a sweep before it begins.

use wiretrial_base::Time;
use wiretrial_report::{number, printable};
use wiretrial_runner::{Forecast, Guess, Timespan};

pub(super) fn announcement(name: &str, Forecast { points, runs, time }: Forecast) -> String {
    let (points, runs) = (number::counted(points, "point"), number::counted(runs, "run"));
    let time = time.map_or("in real time".to_owned(), how_long);
    format!("{}: a sweep of {points}, {runs}, {time}\n", printable(name))
}

fn how_long(Timespan { time_ns, time_is }: Timespan) -> String {
    match time_is {
        Guess::About if time_ns < Time::from_millis(1000) => "under a second".to_owned(),
        Guess::About => format!("about {}", roughly(time_ns)),
        Guess::UpTo => format!("up to about {}", roughly(time_ns)),
        Guess::AtLeast => format!("at least {}", roughly(time_ns)),
    }
}

/// In the largest unit of which it has at least two.
fn roughly(time: Time) -> String {
    let units = [(86_400.0, "day"), (3600.0, "hour"), (60.0, "minute")];
    let seconds = time.as_secs_f64();
    let (size, unit) =
        units.into_iter().find(|it| seconds >= 2.0 * it.0).unwrap_or((1.0, "second"));
    number::counted((seconds / size).round().max(1.0) as u64, unit)
}
