//! The embedded form of a long column of numbers: the difference of each from the one before, in
//! LEB128 hex with the sign in the lowest bit.

use std::iter;

use wiretrial_base::Diagnostic;

use super::link::MOST_ROWS;
use super::{damaged, leb128};

pub fn encode_column(numbers: &[u64]) -> String {
    let pairs = numbers.iter().zip(iter::once(&0).chain(numbers));
    let steps = pairs.map(|(number, before)| number.wrapping_sub(*before).cast_signed());
    leb128::encode(steps.map(|step| ((step << 1) ^ (step >> 63)).cast_unsigned()))
}

pub fn decode_column(text: &str) -> Result<Vec<u64>, Diagnostic> {
    let mut numbers = leb128::decode(text, MOST_ROWS)
        .ok_or_else(|| damaged("a packed column of up to 2,000,000 numbers"))?;
    let mut before = 0_u64;
    for number in &mut numbers {
        before = before.wrapping_add((*number >> 1) ^ (*number & 1).wrapping_neg());
        *number = before;
    }
    Ok(numbers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_steps_take_one_byte_and_any_step_survives() {
        assert_eq!(encode_column(&[3, 3, 2]), "060001");
        let numbers = [u64::MAX, 0, 1 << 63, 5];
        assert_eq!(decode_column(&encode_column(&numbers)).unwrap(), numbers);
    }
}
