//! Link traces: rows of rate, delay and loss, or Mahimahi's delivery opportunities.

use std::iter;

use wiretrial_base::{BitRate, Diagnostic, Time, quoted};
use wiretrial_network::{Opportunities, TraceRow};

use super::sheet::{CellFault, Row, for_each_row};
use super::{damaged, leb128};
use crate::files::File;

pub(super) const MOST_ROWS: usize = 2_000_000;
const MILLISECOND: Time = Time::from_millis(1);

/// At least one row, with times that strictly rise and stay below `period`.
#[derive(Debug, PartialEq, Eq)]
pub struct LinkRows {
    pub rows: Vec<TraceRow>,
    pub period: Time,
}

fn too_long(message: &str) -> Diagnostic {
    Diagnostic::new("data.too-long", format!("{message} more than 2,000,000 rows"))
}

fn check_room(rows: usize) -> Result<(), CellFault> {
    if rows == MOST_ROWS { Err((0, too_long("the trace has"))) } else { Ok(()) }
}

/// Without a `period`, the last row lasts as long as the one before it.
pub fn read_link_csv(file: &File, period: Option<Time>) -> Result<LinkRows, Vec<Diagnostic>> {
    let mut header = None;
    let mut rows = Vec::<TraceRow>::new();
    for_each_row(file, |row| {
        let Some(columns) = &header else {
            header = Some(Columns::read(row)?);
            return Ok(());
        };
        check_room(rows.len())?;
        rows.push(columns.row(row, rows.last())?);
        Ok(())
    })?;
    let period = settle_period(&rows, period).map_err(|problem| vec![problem])?;
    Ok(LinkRows { rows, period })
}

struct Columns {
    time: usize,
    rate: Option<usize>,
    delay: Option<usize>,
    loss: Option<usize>,
    width: usize,
}

impl Columns {
    fn read(header: &Row) -> Result<Self, CellFault> {
        let columns = header.columns(["time", "rate", "delay", "loss"])?;
        match (columns, columns.iter().flatten().count()) {
            ([Some(time), rate, delay, loss], width @ 2..) => {
                Ok(Self { time, rate, delay, loss, width })
            }
            _ => {
                let message = "the header needs `time` and at least one of `rate`, `delay`, `loss`";
                Err((0, Diagnostic::new("data.header", message)))
            }
        }
    }

    fn row(&self, row: &Row, previous: Option<&TraceRow>) -> Result<TraceRow, CellFault> {
        row.expect_width(self.width)?;
        let at = row.quantity(self.time)?;
        if let Some(previous) = previous.filter(|previous| at <= previous.at) {
            let message = format!("the time {at} is not after the {} before it", previous.at);
            let problem = Diagnostic::new("data.order", message).with_help("times must rise");
            return Err((self.time, problem));
        }
        Ok(TraceRow {
            at,
            rate: self.rate.map(|index| row.quantity(index)).transpose()?,
            delay: self.delay.map(|index| row.quantity(index)).transpose()?,
            loss: self.loss.map(|index| row.quantity(index)).transpose()?,
        })
    }
}

fn settle_period(rows: &[TraceRow], written: Option<Time>) -> Result<Time, Diagnostic> {
    let (last, period) = match (rows, written) {
        ([], _) => return Err(Diagnostic::new("data.empty", "the trace has no rows")),
        ([.., last], Some(period)) => (last.at, period),
        ([.., before, last], None) => (last.at, last.at + (last.at - before.at)),
        ([_], None) => {
            return Err(Diagnostic::new("data.period", "a trace of one row needs a `period`")
                .with_help("write beside `file` how long the row lasts"));
        }
    };
    if period <= last {
        let message = format!("the period {period} does not exceed the trace's last time, {last}");
        return Err(
            Diagnostic::new("data.period", message).with_help("lengthen or remove `period`")
        );
    }
    Ok(period)
}

/// One whole number of milliseconds a line.
pub fn read_mahimahi(file: &File) -> Result<Opportunities, Vec<Diagnostic>> {
    let mut times = Vec::new();
    for_each_row(file, |row| {
        check_room(times.len())?;
        row.expect_width(1)?;
        let cell = row.cell(0);
        let Some(at) = whole_number(cell).and_then(from_millis) else {
            let message = format!("{} is not a whole number of milliseconds", quoted(cell));
            let help = "a Mahimahi trace has one number a line, without a unit";
            return Err((0, Diagnostic::new("data.value", message).with_help(help)));
        };
        if let Some(previous) = times.last().filter(|&&previous| at < previous) {
            let message = format!("the time {at} is earlier than the {previous} before it");
            return Err((0, Diagnostic::new("data.order", message).with_help("sort the lines")));
        }
        times.push(at);
        Ok(())
    })?;
    with_period(times).ok_or_else(|| {
        let problem = Diagnostic::new("data.empty", "the trace has no time after 0");
        vec![problem.with_help("its last line is its period, in milliseconds")]
    })
}

/// Numerical tools write 7 as `7.0` or `7.0e+00`.
fn whole_number(text: &str) -> Option<u64> {
    let is_exact = |number: &f64| number.fract() == 0.0 && (0.0..1e15).contains(number);
    text.parse().ok().or_else(|| text.parse().ok().filter(is_exact).map(|number| number as u64))
}

fn from_millis(millis: u64) -> Option<Time> {
    millis.checked_mul(MILLISECOND.0).map(Time)
}

fn with_period(times: Vec<Time>) -> Option<Opportunities> {
    (*times.last()? > Time::ZERO).then_some(Opportunities { times })
}

/// The embedded form: the milliseconds since the opportunity before, in LEB128 hex.
pub fn encode_opportunities(Opportunities { times }: &Opportunities) -> String {
    let gaps = times.iter().zip(iter::once(&Time::ZERO).chain(times));
    leb128::encode(gaps.map(|(&at, &before)| (at - before).0 / MILLISECOND.0))
}

pub fn decode_opportunities(text: &str) -> Result<Opportunities, Diagnostic> {
    let mut millis = 0_u64;
    let advance = |gap| {
        millis = millis.checked_add(gap)?;
        from_millis(millis)
    };
    leb128::decode(text, MOST_ROWS)
        .and_then(|gaps| with_period(gaps.into_iter().map(advance).collect::<Option<_>>()?))
        .ok_or_else(|| damaged("the gaps between delivery opportunities"))
}

impl LinkRows {
    /// The mean rate in each `window` of a Mahimahi trace. The last window may be narrower.
    pub fn from_windows(trace: &Opportunities, window: Time) -> Result<Self, Diagnostic> {
        if window == Time::ZERO || !window.0.is_multiple_of(MILLISECOND.0) {
            let message = format!("the window {window} is not one or more whole milliseconds");
            return Err(Diagnostic::new("data.window", message).with_help("round it, or remove it"));
        }
        let period = trace.period();
        let windows = period.0.div_ceil(window.0);
        if windows > MOST_ROWS as u64 {
            return Err(too_long("this window makes").with_help("widen or remove `window`"));
        }
        let mut counts = vec![0_u64; windows as usize];
        for &at in &trace.times {
            // An opportunity at t ms stands for the millisecond that ends then.
            counts[((at - MILLISECOND).0 / window.0) as usize] += 1;
        }
        let row = |(index, count): (u64, u64)| {
            let at = window.times(index);
            let millis = window.min(period - at).0 / MILLISECOND.0;
            let bits = count * u64::from(Opportunities::BYTES) * 8;
            let rate = BitRate((bits * 1000 + millis / 2) / millis);
            TraceRow { at, rate: Some(rate), delay: None, loss: None }
        };
        Ok(Self { rows: (0..).zip(counts).map(row).collect(), period })
    }
}

#[cfg(test)]
mod tests {
    use wiretrial_base::Probability;

    use super::super::brief;
    use super::*;

    fn csv(text: &str) -> Result<LinkRows, Vec<Diagnostic>> {
        read_link_csv(&File::new("a.csv", text), None)
    }

    fn mahimahi(text: &str) -> Result<Opportunities, Vec<Diagnostic>> {
        read_mahimahi(&File::new("a", text))
    }

    #[test]
    fn a_sheet_reads_alike_however_it_was_saved() {
        let row = |millis, rate, loss| TraceRow {
            at: Time::from_millis(millis),
            rate: Some(BitRate(rate)),
            delay: None,
            loss: Some(Probability(loss)),
        };
        let rows = vec![row(500, 2_000_000, 0), row(2000, 0, 500_000)];
        let expected = LinkRows { rows, period: Time::from_millis(3500) };
        for text in [
            "time,rate,loss\n0.5s,2mbit,0%\n2s,0,0.5%",
            "\u{feff}\"Time\";\"Rate\";\"LOSS\";;\r\n0.5 s;2 Mbit/s;0;;\r\n;;;;\r\n2s;0;0.5%;;\r\n",
            "# a; \"note\n\nloss, \"time\", rate\n  # more\n0%, \"500ms\" , 2mbit\n0.5%,2s,0bit\n# end",
            "\"# a, b\"\ttime\ntime\trate\tloss\t\r0.5s\t2mbit\t0%\r2s\t0\t0.5%\r",
            "time  rate   loss\n0.5s  2mbit  0%\n  2s  0      0.5%\n",
        ] {
            assert_eq!(csv(text).as_ref(), Ok(&expected), "{text}");
        }
    }

    #[test]
    fn faults_are_marked_at_their_cells() {
        let text = "time,delay\r\n1s,1s\r\n\r\n# note\r\n1s,2ms\r\n2s, 2\r\n3s,0,5ms\r\n4s\r\n,1s";
        assert_eq!(
            brief(csv(text)),
            "data.order 5:1, data.value 6:5, data.row 7:6, data.row 8:1, data.value 9:1"
        );
        for (text, fault) in [
            ("time,dealy\nx,y", "data.header 1:6"),
            ("time,rate,RATE", "data.header 1:11"),
            ("rate,loss", "data.header 1:1"),
            ("0s,1mbit\n1s,1mbit", "data.header 1:1"),
            ("time;loss\n0s;0,5%", "data.value 2:4"),
            ("time,rate\n", "data.empty"),
            ("time,rate\n0s,1mbit", "data.period"),
        ] {
            assert_eq!(brief(csv(text)), fault, "{text}");
        }
        assert_eq!(csv(&format!("time,rate\n{}", "1,1\n".repeat(500))).unwrap_err().len(), 10);
    }

    #[test]
    fn a_written_period_must_outlast_the_rows() {
        let file = File::new("a.csv", "time,rate\n1s,1mbit");
        assert_eq!(
            read_link_csv(&file, Some(Time::from_secs(2))).unwrap().period,
            Time::from_secs(2)
        );
        assert_eq!(brief(read_link_csv(&file, Some(Time::from_secs(1)))), "data.period");
    }

    #[test]
    fn windows_carry_the_bits_of_their_opportunities() {
        let trace = mahimahi("0\r\n100\r\n100\r\n\r\n201\r\n230\r\n").unwrap();
        let LinkRows { rows, period } =
            LinkRows::from_windows(&trace, Time::from_millis(100)).unwrap();
        assert_eq!(period, Time::from_millis(230));
        // 12,112 bits each: three in 100 ms, none, then two in 30 ms.
        let rates = Vec::from_iter(rows.iter().map(|row| row.rate.unwrap().0));
        assert_eq!(rates, [363_360, 0, 807_467]);
        assert_eq!(encode_opportunities(&trace), "006400651d");
        assert_eq!(decode_opportunities("006400651d").as_ref(), Ok(&trace));
    }

    #[test]
    fn bad_mahimahi_traces_are_refused() {
        assert_eq!(
            brief(mahimahi("5\n4\n6.5\n99999999999999")),
            "data.order 2:1, data.value 3:1, data.value 4:1"
        );
        assert_eq!(brief(mahimahi("0\n0")), "data.empty");
        assert_eq!(brief(mahimahi(&"1\n".repeat(MOST_ROWS + 5))), "data.too-long 2000001:1");
        let sparse = mahimahi("9000000000").unwrap();
        assert_eq!(LinkRows::from_windows(&sparse, MILLISECOND).unwrap_err().code, "data.too-long");
        assert_eq!(LinkRows::from_windows(&sparse, Time(1)).unwrap_err().code, "data.window");
        for text in ["", "00", "ffffffffffffffffff01"] {
            assert_eq!(decode_opportunities(text).unwrap_err().code, "data.embedded");
        }
    }

    #[test]
    fn whole_milliseconds_may_be_written_as_floats_but_not_as_errors() {
        let read = |text| read_mahimahi(&File::new("a", text)).map(|trace| trace.times);
        assert_eq!(read("7.0\n1.2E+01\n"), Ok([7, 12].map(Time::from_millis).to_vec()));
        assert_eq!(brief(read("7.5\n-8.0\n")), "data.value 1:1, data.value 2:1");
        assert_eq!(brief(read("7\n#REF!\n9\n")), "data.value 2:1");
    }
}
