//! Turns measured samples into a table of equally likely values with mean 0 and deviation 1.

use wiretrial_base::{Diagnostic, quoted};

use super::{Faults, commented_text, damaged};
use crate::files::File;

const ENTRIES: usize = 4096;
const FEWEST_SAMPLES: usize = 100;
const MOST_SAMPLES: usize = 1_000_000;
/// The stored value of one standard deviation at the default scale.
const STEPS: f64 = 8192.0;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JitterTable {
    /// How many samples the table was made from.
    pub samples: u32,
    /// In thousandths: above [`Self::DEFAULT_SCALE`] only where a long tail needs the room.
    pub scale: u32,
    values: Vec<i16>,
}

impl JitterTable {
    pub const DEFAULT_SCALE: u32 = 1000;

    /// Reads numbers without units, parted by white space, commas or semicolons.
    pub fn read(file: &File) -> Result<Self, Vec<Diagnostic>> {
        let mut samples = read_samples(file)?;
        if !(FEWEST_SAMPLES..=MOST_SAMPLES).contains(&samples.len()) {
            let found = match samples.len() {
                ..FEWEST_SAMPLES => samples.len().to_string(),
                _ => "more".to_owned(),
            };
            let message =
                format!("a table needs 100 to 1,000,000 samples, and the file has {found}");
            return Err(vec![Diagnostic::new("data.samples", message)]);
        }
        samples.sort_unstable_by(f64::total_cmp);
        Self::from_sorted(&samples).ok_or_else(|| {
            let problem = Diagnostic::new("data.samples", "all or nearly all samples are equal");
            vec![problem.with_help("a delay that does not vary needs no `jitter`")]
        })
    }

    fn from_sorted(samples: &[f64]) -> Option<Self> {
        let last = samples.len() - 1;
        // Standardising undoes this division, which keeps the squares below finite.
        let largest = samples[0].abs().max(samples[last].abs());
        let quantile = |entry: usize| {
            let position = (entry as f64 + 0.5) / ENTRIES as f64 * samples.len() as f64 - 0.5;
            let position = position.clamp(0.0, last as f64);
            let below = position as usize;
            let [low, high] = [below, last.min(below + 1)].map(|index| samples[index] / largest);
            low + (high - low) * position.fract()
        };
        let entries: Vec<f64> = (0..ENTRIES).map(quantile).collect();
        let (lowest, highest) = (entries[0], entries[ENTRIES - 1]);
        let mean = entries.iter().sum::<f64>() / ENTRIES as f64;
        let squares: f64 = entries.iter().map(|entry| (entry - mean) * (entry - mean)).sum();
        let deviation = (squares / ENTRIES as f64).sqrt();
        (lowest < highest && deviation > 0.0).then(|| {
            let reach = (highest - mean).max(mean - lowest) / deviation;
            let default = f64::from(Self::DEFAULT_SCALE);
            let scale = (reach * STEPS / f64::from(i16::MAX) * default).ceil().max(default);
            let store =
                |entry: &f64| ((entry - mean) / deviation * STEPS * default / scale).round();
            let values = entries.iter().map(|entry| store(entry) as i16).collect();
            Self { samples: samples.len() as u32, scale: scale as u32, values }
        })
    }

    /// The multiples of `amount` that a frame's delay may move by.
    pub fn entries(&self) -> impl Iterator<Item = f64> {
        let scale = f64::from(self.scale) / f64::from(Self::DEFAULT_SCALE);
        self.values.iter().map(move |&value| f64::from(value) / STEPS * scale)
    }

    /// The embedded `values`: four hex digits an entry, in two's complement.
    pub fn encode(&self) -> String {
        hex::encode(Vec::from_iter(self.values.iter().flat_map(|value| value.to_be_bytes())))
    }

    pub fn decode(samples: u32, scale: u32, values: &str) -> Result<Self, Diagnostic> {
        let bytes =
            hex::decode(values).ok().filter(|bytes| bytes.len() == 2 * ENTRIES && scale > 0);
        let bytes =
            bytes.ok_or_else(|| damaged("4096 entries of 4 hex digits, and a scale above 0"))?;
        let values = bytes.as_chunks().0.iter().copied().map(i16::from_be_bytes).collect();
        Ok(Self { samples, scale, values })
    }
}

/// Stops at one sample past the limit.
fn read_samples(file: &File) -> Result<Vec<f64>, Vec<Diagnostic>> {
    let text = commented_text(file)?;
    let lines = text.split(['\r', '\n']).filter(|line| !line.trim_start().starts_with('#'));
    let mut faults = Faults::default();
    let bytes_of = |word: &str| {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        start..start + word.len()
    };
    if let Some(word) = ambiguous_comma(lines.clone()) {
        let message = format!("{} could be one sample or two", quoted(word));
        let help = "write decimals with a point and no thousands sign, or a space after the comma";
        faults.add(bytes_of(word), Diagnostic::new("data.value", message).with_help(help));
    }
    let words = lines.flat_map(|line| {
        // Between semicolons a comma is a decimal sign, and must not make two samples of one.
        let separator = if line.contains(';') { ';' } else { ',' };
        line.split(move |next: char| next == separator || next.is_whitespace())
    });
    let words = words.map(|word| word.trim_matches('"')).filter(|word| !word.is_empty());
    let mut samples = Vec::new();
    for word in words.take(MOST_SAMPLES + 1) {
        match word.parse::<f64>() {
            Ok(sample) if sample.is_finite() => samples.push(sample),
            _ if faults.are_enough() => break,
            _ => {
                let problem =
                    Diagnostic::new("data.value", format!("{} is not a number", quoted(word)))
                        .with_help(
                            "write samples like `12.5`, without a unit; `#` begins a comment line",
                        );
                faults.add(bytes_of(word), problem);
            }
        }
    }
    faults.finish(&file.shown_as, &text).map(|()| samples)
}

/// The first word with a comma, if each of them could also be one number: `12,5` or `1,204.5`.
fn ambiguous_comma<'a>(lines: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let could_be_one = |word: &str| {
        let is_inside = word.split_once(',').is_some_and(|(before, after)| {
            before.ends_with(char::is_numeric) && after.starts_with(char::is_numeric)
        });
        is_inside && word.replacen(',', "", 1).parse::<f64>().is_ok()
    };
    let words = lines.filter(|line| !line.contains(';')).flat_map(str::split_whitespace);
    let mut words = words.filter(|word| word.contains(',')).map(|word| word.trim_matches('"'));
    words.next().filter(|first| could_be_one(first) && words.all(could_be_one))
}

#[cfg(test)]
mod tests {
    use super::super::brief;
    use super::*;

    fn read(text: &str) -> Result<JitterTable, Vec<Diagnostic>> {
        JitterTable::read(&File::new("a", text))
    }

    fn ramp(count: u32, suffix: &str) -> String {
        (0..count).rev().map(|sample| format!("{sample}{suffix}")).collect()
    }

    #[test]
    fn even_samples_give_the_uniform_distribution() {
        let table = read(&ramp(8192, "\n")).unwrap();
        assert_eq!((table.samples, table.scale), (8192, 1000));
        let deviation = ((4096.0_f64 * 4096.0 - 1.0) / 12.0).sqrt();
        for (index, entry) in table.entries().enumerate() {
            assert!((entry - (index as f64 - 2047.5) / deviation).abs() <= 0.5 / STEPS, "{index}");
        }
    }

    #[test]
    fn separators_and_magnitude_do_not_matter() {
        let plain = read(&ramp(100, "\n")).unwrap();
        for suffix in [", ", ";\r\n", "e300\t", "e-300\n# note\n"] {
            assert_eq!(read(&ramp(100, suffix)).as_ref(), Ok(&plain), "{suffix}");
        }
    }

    #[test]
    fn a_long_tail_raises_the_scale_and_survives_embedding() {
        // One in 4096 lies sqrt(4095) = 63.992 deviations out, and 32767 steps reach 3.99988.
        let table = read(&format!("1 {}", "0 ".repeat(4095))).unwrap();
        assert_eq!(table.scale, 15_999);
        assert!((table.entries().last().unwrap() - 4095_f64.sqrt()).abs() < 0.001);
        assert!(table.encode().starts_with("fff8fff8"));
        assert_eq!(JitterTable::decode(4096, table.scale, &table.encode()), Ok(table));
        assert_eq!(JitterTable::decode(100, 1000, "fff8").unwrap_err().code, "data.embedded");
    }

    #[test]
    fn a_comma_that_may_lie_inside_a_number_is_refused() {
        for suffix in [",5\n", ",5 ", ",204.5\r\n"] {
            assert_eq!(brief(read(&ramp(100, suffix))), "data.value 1:1", "{suffix}");
        }
        assert_eq!(brief(read(&(ramp(100, "\n") + "\"1,204.5\""))), "data.value 101:2");
        for suffix in [".5,7.5\n", ",7,8\n", ", 7\n", ",\n"] {
            assert!(read(&ramp(100, suffix)).is_ok(), "{suffix}");
        }
    }

    #[test]
    fn a_spreadsheet_error_is_not_a_comment() {
        assert_eq!(brief(read(&(ramp(100, "\n") + "#N/A\n# no #N/A\n"))), "data.value 101:1");
    }

    #[test]
    fn bad_samples_are_refused() {
        assert_eq!(
            brief(read("1 2ms\nNaN\n1,5;2")),
            "data.value 1:3, data.value 2:1, data.value 3:1"
        );
        let lone_outlier = format!("9 {}", "0.1 ".repeat(100_000));
        for text in [ramp(99, " "), "0 ".repeat(100), lone_outlier, "1 2 ".repeat(500_001)] {
            assert_eq!(brief(read(&text)), "data.samples");
        }
    }
}
