//! Finished runs as bytes. A metric is written as its difference from the row before, since a set
//! makes tens of thousands of rows a second, and they have the same names and many equal values.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use wiretrial_stats::{Metric, Metrics, Nature, Unit};

use crate::set::Sample;

/// As in the row before.
const SAME: u8 = 0;
/// The name and the unit are as in the row before.
const CHANGED: u8 = 1;
const NAMED: u8 = 2;

const UNITS: [Unit; 4] = [Unit::Seconds, Unit::BitsPerSecond, Unit::Ratio, Unit::Number];
const MAGNITUDE: u8 = 0;
const SIGNED: u8 = 1;
const PROPORTION: u8 = 2;
const YES_NO: u8 = 3;
/// Added to a nature: a reason follows in place of the value.
const ABSENT: u8 = 4;

/// A run's place: its point, and its index there.
pub(crate) type Key = (u32, u64);

/// Rows that can be read without any others.
#[derive(Default)]
pub(super) struct Block {
    bytes: Vec<u8>,
    last: Vec<(String, Metric)>,
}

impl Block {
    pub(super) fn push(&mut self, (point, index): Key, sample: &Sample, metrics: &Metrics) {
        let Self { bytes, last } = self;
        bytes.extend_from_slice(&point.to_le_bytes());
        bytes.extend_from_slice(&index.to_le_bytes());
        serde_json::to_writer(&mut *bytes, sample).expect("a sample is plain data");
        bytes.push(b'\n');
        put_number(bytes, metrics.len() as u64);
        last.truncate(metrics.len());
        for (position, (name, metric)) in metrics.iter().enumerate() {
            match last.get_mut(position) {
                Some((known, before)) if known == name && before.unit == metric.unit => {
                    if before == metric {
                        bytes.push(SAME);
                        continue;
                    }
                    bytes.push(CHANGED);
                    before.clone_from(metric);
                }
                _ => {
                    bytes.push(NAMED);
                    put_text(bytes, name);
                    bytes.extend(UNITS.iter().position(|&it| it == metric.unit).map(|at| at as u8));
                    // Once the names differ, the rest of the row before is of no use.
                    last.truncate(position);
                    last.push((name.clone(), metric.clone()));
                }
            }
            put_reading(bytes, metric);
        }
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(super) fn clear(&mut self) {
        self.bytes.clear();
        self.last.clear();
    }
}

fn put_reading(bytes: &mut Vec<u8>, metric: &Metric) {
    let nature = match metric.nature {
        Nature::Magnitude => MAGNITUDE,
        Nature::Signed => SIGNED,
        Nature::Proportion { .. } => PROPORTION,
        Nature::YesNo => YES_NO,
    };
    bytes.push(if metric.value.is_ok() { nature } else { nature | ABSENT });
    if let Nature::Proportion { hits, trials } = metric.nature {
        put_number(bytes, hits);
        put_number(bytes, trials);
    }
    match metric.value {
        Ok(value) => put_number(bytes, value.to_bits()),
        Err(reason) => put_text(bytes, reason),
    }
}

fn put_number(bytes: &mut Vec<u8>, number: u64) {
    bytes.extend_from_slice(&number.to_le_bytes());
}

fn put_text(bytes: &mut Vec<u8>, text: &str) {
    put_number(bytes, text.len() as u64);
    bytes.extend_from_slice(text.as_bytes());
}

/// Reads the rows of one block.
pub(super) struct Rows<'a> {
    rest: &'a [u8],
    /// Of the row that was read last.
    pub metrics: Metrics,
}

impl<'a> Rows<'a> {
    pub(super) fn new(block: &'a [u8]) -> Self {
        Self { rest: block, metrics: Metrics::new() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    /// `None` if the bytes are no row.
    pub(super) fn read(&mut self) -> Option<(Key, Sample)> {
        let key = (u32::from_le_bytes(self.array()?), self.number()?);
        let line = self.take(self.rest.iter().position(|&byte| byte == b'\n')? + 1)?;
        let sample = serde_json::from_slice(line).ok()?;
        let count = usize::try_from(self.number()?).ok()?;
        self.metrics.truncate(count);
        for position in 0..count {
            match self.array()? {
                [SAME] => self.metrics.get_index(position).map(drop)?,
                [CHANGED] => {
                    let metric = self.reading(self.metrics.get_index(position)?.1.unit)?;
                    self.metrics[position] = metric;
                }
                [NAMED] => {
                    let (name, [unit]) = (self.text()?, self.array()?);
                    let metric = self.reading(*UNITS.get(usize::from(unit))?)?;
                    self.metrics.truncate(position);
                    self.metrics.insert(name.to_owned(), metric);
                }
                _ => return None,
            }
        }
        Some((key, sample))
    }

    fn reading(&mut self, unit: Unit) -> Option<Metric> {
        let [tag] = self.array()?;
        let nature = match tag & !ABSENT {
            MAGNITUDE => Nature::Magnitude,
            SIGNED => Nature::Signed,
            PROPORTION => Nature::Proportion { hits: self.number()?, trials: self.number()? },
            YES_NO => Nature::YesNo,
            _ => return None,
        };
        let value = match tag & ABSENT {
            0 => Ok(f64::from_bits(self.number()?)),
            _ => Err(lasting(self.text()?)),
        };
        Some(Metric { unit, nature, value })
    }

    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..length)
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N)?.try_into().ok()
    }

    fn number(&mut self) -> Option<u64> {
        self.array().map(u64::from_le_bytes)
    }

    fn text(&mut self) -> Option<&'a str> {
        let length = usize::try_from(self.number()?).ok()?;
        str::from_utf8(self.take(length)?).ok()
    }
}

/// A metric's reason is one of the program's few constants, so each is leaked once.
fn lasting(reason: &str) -> &'static str {
    static KNOWN: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    known.get(reason).copied().unwrap_or_else(|| {
        let reason: &str = reason.to_owned().leak();
        known.insert(reason);
        reason
    })
}
