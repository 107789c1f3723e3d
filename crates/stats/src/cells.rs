//! A column of numbers, in as little memory as holds them exactly.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// One metric's value in each run. It is stored as a list.
#[derive(Clone, Debug, Default)]
pub struct Values {
    cells: Cells,
    rows: usize,
}

impl Values {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = f64> {
        (0..self.rows).map(|row| self.cells.get(row))
    }

    pub fn get(&self, run: usize) -> Option<f64> {
        (run < self.rows).then(|| self.cells.get(run))
    }

    pub fn to_vec(&self) -> Vec<f64> {
        self.iter().collect()
    }
}

impl FromIterator<f64> for Values {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        values.into_iter().fold(Self::default(), |Self { mut cells, rows }, value| {
            cells.set(rows, value);
            Self { cells, rows: rows + 1 }
        })
    }
}

impl PartialEq for Values {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Serialize for Values {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl<'de> Deserialize<'de> for Values {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::<f64>::deserialize(deserializer).map(Self::from_iter)
    }
}

/// Most counters never change from run to run, and most others are small whole numbers.
/// A row that was never set reads as NaN.
#[derive(Clone, Debug)]
pub(crate) enum Cells {
    Constant { value: f64, rows: usize },
    Narrow(Vec<f32>),
    Wide(Vec<f64>),
}

impl Default for Cells {
    fn default() -> Self {
        Self::Constant { value: f64::NAN, rows: 0 }
    }
}

impl Cells {
    pub(crate) fn get(&self, row: usize) -> f64 {
        match self {
            Self::Constant { value, rows } => (row < *rows).then_some(*value),
            Self::Narrow(cells) => cells.get(row).copied().map(f64::from),
            Self::Wide(cells) => cells.get(row).copied(),
        }
        .unwrap_or(f64::NAN)
    }

    /// `row` lies after every row set so far.
    pub(crate) fn set(&mut self, row: usize, new: f64) {
        match self {
            Self::Constant { value, rows } if row == *rows && (row == 0 || *value == new) => {
                (*value, *rows) = (new, row + 1);
            }
            Self::Constant { value, rows } => {
                *self = if *rows == 0 || is_narrow(*value) {
                    Self::Narrow(vec![*value as f32; *rows])
                } else {
                    Self::Wide(vec![*value; *rows])
                };
                self.set(row, new);
            }
            Self::Narrow(cells) if is_narrow(new) => {
                cells.resize(row, f32::NAN);
                cells.push(new as f32);
            }
            Self::Narrow(cells) => {
                *self = Self::Wide(cells.iter().copied().map(f64::from).collect());
                self.set(row, new);
            }
            Self::Wide(cells) => {
                cells.resize(row, f64::NAN);
                cells.push(new);
            }
        }
    }
}

fn is_narrow(value: f64) -> bool {
    f64::from(value as f32) == value
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_column_grows_only_as_wide_as_its_values_need() {
        let mut cells = Cells::default();
        (0..1000).for_each(|row| cells.set(row, 3.0));
        assert!(matches!(cells, Cells::Constant { .. }));
        cells.set(1000, 16_777_216.0);
        assert!(matches!(cells, Cells::Narrow(_)));
        cells.set(1001, 16_777_217.0);
        assert!(matches!(cells, Cells::Wide(_)));
    }

    proptest! {
        #[test]
        fn what_was_set_reads_back_exactly(
            rows in prop::collection::vec(
                prop::option::weighted(0.8, prop::sample::select(vec![3.0, 7.0, 0.1, 1e300])),
                0..8,
            )
        ) {
            let mut cells = Cells::default();
            for (row, value) in rows.iter().enumerate() {
                value.inspect(|&value| cells.set(row, value));
            }
            let read = (0..rows.len()).map(|row| Some(cells.get(row)).filter(|cell| !cell.is_nan()));
            prop_assert_eq!(read.collect::<Vec<_>>(), rows);
        }
    }
}
