//! The metrics that a program prints, one JSON object a line.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use indexmap::IndexMap;
use memchr::memmem;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use wiretrial_base::{Diagnostic, Time};
use wiretrial_expr::Secrets;
use wiretrial_record::{PrintedMetric, ProgramRecord};

use super::{nanoseconds_since, problem};

const LONGEST_LINE: usize = 64 * 1024;
const LONGEST_NAME: usize = 128;
const MOST_NAMES: usize = 256;
/// The file holds no more, but later readings still count in every figure.
const MOST_FILED: usize = 100_000;
const MOST_EXAMPLES: usize = 5;
const LONGEST_EXAMPLE: usize = 200;

/// What a program printed in a span of time.
pub type SpanReadings = (Range<Time>, Vec<PrintedMetric>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reading {
    metric: String,
    value: f64,
    unit: Option<String>,
}

#[derive(Default)]
struct Figures(IndexMap<String, PrintedMetric>);

#[derive(Default)]
pub(super) struct Readings {
    /// The start of the line that is being written; only its first byte, unless that is `{`.
    line: Vec<u8>,
    /// The start of the measured phase, once that is known.
    pub(super) origin: Option<Instant>,
    whole: Figures,
    spans: Vec<(Range<Time>, Figures)>,
    file: Option<PathBuf>,
    /// When, the position in `whole`, and the value. They wait here because their times count
    /// from an origin that may still be unknown.
    filed: Vec<(Instant, usize, f64)>,
    secrets: Arc<Secrets>,
    bad_lines: u64,
    bad_examples: Vec<String>,
}

impl Readings {
    pub(super) fn new(
        spans: impl Iterator<Item = Range<Time>>,
        file: Option<PathBuf>,
        origin: Option<Instant>,
    ) -> Self {
        let spans = spans.map(|span| (span, Figures::default())).collect();
        Self { spans, file, origin, ..Self::default() }
    }

    pub(super) fn masking(self, secrets: &Arc<Secrets>) -> Self {
        Self { secrets: secrets.clone(), ..self }
    }

    /// Takes the next bytes of standard output.
    pub(super) fn take(&mut self, chunk: &[u8], now: Instant) {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', chunk) {
            self.extend_line(&chunk[start..end]);
            self.end_line(now);
            start = end + 1;
        }
        self.extend_line(&chunk[start..]);
    }

    fn extend_line(&mut self, piece: &[u8]) {
        let longest =
            if self.line.first().or(piece.first()) == Some(&b'{') { LONGEST_LINE } else { 1 };
        self.line.extend_from_slice(&piece[..piece.len().min(longest - self.line.len())]);
    }

    pub(super) fn end_line(&mut self, now: Instant) {
        if self.line.len() > 1 && memmem::find(&self.line, br#""metric""#).is_some() {
            self.secrets.mask_bytes(&mut self.line);
            match serde_json::from_slice(&self.line) {
                Ok(reading) if self.accepts(&reading) => self.add(&reading, now),
                _ if is_other_json(&self.line) => {}
                _ => self.count_bad_line(),
            }
        }
        self.line.clear();
    }

    fn accepts(&self, Reading { metric, unit, .. }: &Reading) -> bool {
        let is_label =
            |text: &str| text.chars().count() <= LONGEST_NAME && !text.contains(char::is_control);
        let has_room = self.whole.0.len() < MOST_NAMES || self.whole.0.contains_key(metric);
        !metric.is_empty() && is_label(metric) && unit.as_deref().is_none_or(is_label) && has_room
    }

    fn add(&mut self, reading: &Reading, now: Instant) {
        let position = self.whole.add(reading);
        if self.filed.len() < MOST_FILED {
            self.filed.push((now, position, reading.value));
        }
        if let Some(time) = self.origin.and_then(|origin| now.checked_duration_since(origin)) {
            let time = Time::from(time);
            for (_, figures) in self.spans.iter_mut().filter(|(span, _)| span.contains(&time)) {
                figures.add(reading);
            }
        }
    }

    fn count_bad_line(&mut self) {
        self.bad_lines += 1;
        if self.bad_examples.len() < MOST_EXAMPLES {
            let line = String::from_utf8_lossy(&self.line);
            self.bad_examples.push(line.trim_end().chars().take(LONGEST_EXAMPLE).collect());
        }
    }

    /// Writes the file, if there was a reading, and fills in `record`. Returns what was printed
    /// in each span.
    pub(super) fn finish(
        self,
        origin: Instant,
        record: &mut ProgramRecord,
    ) -> Result<Vec<SpanReadings>, Diagnostic> {
        if let Some(path) = self.file.as_deref().filter(|_| !self.filed.is_empty()) {
            self.write(path, origin).map_err(|error| problem::cannot_write(path, &error))?;
            record.metrics_file = path.file_name().map(|name| name.to_string_lossy().into());
        }
        record.metrics = self.whole.into_list();
        record.bad_metric_lines = self.bad_lines;
        record.bad_metric_examples = self.bad_examples;
        Ok(self.spans.into_iter().map(|(span, figures)| (span, figures.into_list())).collect())
    }

    fn write(&self, path: &Path, origin: Instant) -> io::Result<()> {
        let mut file = BufWriter::new(File::create(path)?);
        for &(at, position, value) in &self.filed {
            let PrintedMetric { name, unit, .. } = &self.whole.0[position];
            let t_ns = nanoseconds_since(origin, at);
            let line = json!({ "t_ns": t_ns, "metric": name, "value": value, "unit": unit });
            writeln!(file, "{line}")?;
        }
        file.flush()
    }
}

/// Such as a structured log line that only mentions the word.
fn is_other_json(line: &[u8]) -> bool {
    serde_json::from_slice::<Map<String, Value>>(line).is_ok_and(|it| !it.contains_key("metric"))
}

impl Figures {
    /// Returns the position of the reading's name.
    fn add(&mut self, reading: &Reading) -> usize {
        let Reading { metric, value, unit } = reading;
        let position = self.0.get_index_of(metric).unwrap_or_else(|| {
            let [first, last, min, max] = [*value; 4];
            let (name, unit) = (metric.clone(), unit.clone());
            let figures = PrintedMetric { name, unit, count: 0, first, last, min, max };
            self.0.insert_full(metric.clone(), figures).0
        });
        let figures = &mut self.0[position];
        figures.count += 1;
        figures.last = *value;
        figures.min = figures.min.min(*value);
        figures.max = figures.max.max(*value);
        position
    }

    fn into_list(self) -> Vec<PrintedMetric> {
        self.0.into_values().collect()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn read(output: &str, chunk_size: usize) -> ProgramRecord {
        let (mut readings, now) = (Readings::default(), Instant::now());
        output.as_bytes().chunks(chunk_size).for_each(|chunk| readings.take(chunk, now));
        readings.end_line(now);
        let mut record = ProgramRecord::default();
        readings.finish(now, &mut record).unwrap();
        record
    }

    fn line(name: &str, value: usize) -> String {
        format!("{}\n", json!({ "metric": name, "value": value }))
    }

    #[test]
    fn readings_are_found_however_the_output_is_cut() {
        let output = concat!(
            "{\"metric\":\"délai\",\"value\":2,\"unit\":\"ms\"}\r\n\n",
            "said {\"metric\":\"délai\",\"value\":99}\n",
            "{\"level\":\"info\",\"about\":\"metric\"}\n",
            "{ \"value\": -1.5, \"metric\": \"délai\" }\n",
            "{\"metric\":\"délai\",\"value\":7e0}\n",
            "{\"metric\":\"délai\",\"value\":3}",
        );
        let (name, unit) = ("délai".to_owned(), Some("ms".to_owned()));
        let expected =
            [PrintedMetric { name, unit, count: 4, first: 2.0, last: 3.0, min: -1.5, max: 7.0 }];
        for chunk_size in [1, 5, 1000] {
            let record = read(output, chunk_size);
            assert_eq!((&record.metrics[..], record.bad_metric_lines), (&expected[..], 0));
        }
    }

    #[test]
    fn invalid_readings_are_counted_and_the_first_few_kept() {
        let bad = [
            r#"{"metric":"a"}"#.to_owned(),
            r#"{"metric":"a","value":"1"}"#.to_owned(),
            r#"{"metric":"a","value":NaN}"#.to_owned(),
            r#"{"metric":"a","value":1e999}"#.to_owned(),
            r#"{"metric":"a","value":1,"more":2}"#.to_owned(),
            format!(r#"{{"metric":"a","value":1{}}}"#, " ".repeat(LONGEST_LINE)),
            line("", 1),
            line("a\tb", 1),
            line(&"n".repeat(129), 1),
        ];
        let record = read(&(bad.join("\n") + &line("good", 1)), 4096);
        assert_eq!((record.bad_metric_lines, record.metrics.len()), (9, 1));
        assert_eq!(record.bad_metric_examples, bad[..5]);
    }

    #[test]
    fn names_and_filed_readings_are_bounded_but_the_figures_go_on() {
        let (mut readings, now) = (Readings::default(), Instant::now());
        (0..300).for_each(|name| readings.take(line(&name.to_string(), 0).as_bytes(), now));
        (1..=MOST_FILED).for_each(|value| readings.take(line("0", value).as_bytes(), now));
        assert_eq!((readings.whole.0.len(), readings.bad_lines), (256, 44));
        assert_eq!((readings.filed.len(), readings.whole.0[0].max), (MOST_FILED, 100_000.0));
    }

    #[test]
    fn a_span_holds_its_start_but_not_its_end() {
        let start = Instant::now();
        let origin = start + Duration::from_secs(1);
        let mut readings =
            Readings::new([Time::ZERO..Time::from_secs(2)].into_iter(), None, Some(origin));
        for second in 0..5 {
            readings.take(line("n", second).as_bytes(), start + Duration::from_secs(second as u64));
        }
        let spans = readings.finish(origin, &mut ProgramRecord::default()).unwrap();
        assert_eq!((spans[0].1[0].min, spans[0].1[0].max), (1.0, 2.0));
    }
}
