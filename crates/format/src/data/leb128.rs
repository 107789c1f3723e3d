//! Whole numbers as the hex of their unsigned LEB128 bytes: seven bits each, lowest first.

pub(super) fn encode(numbers: impl Iterator<Item = u64>) -> String {
    let mut bytes = Vec::new();
    for mut number in numbers {
        while number >= 0x80 {
            bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        bytes.push(number as u8);
    }
    hex::encode(bytes)
}

/// `None` also for more than `most` numbers.
pub(super) fn decode(text: &str, most: usize) -> Option<Vec<u64>> {
    let is_last = |byte: &u8| byte & 0x80 == 0;
    let number = |bytes: &[u8]| {
        bytes.last().filter(|byte| is_last(byte))?;
        let mut groups = bytes.iter().rev().map(|byte| u64::from(byte & 0x7f));
        groups.try_fold(0_u64, |high, group| Some(high.checked_mul(0x80)? | group))
    };
    let bytes = hex::decode(text).ok()?;
    let mut parts = bytes.split_inclusive(is_last);
    let numbers = parts.by_ref().take(most).map(number).collect::<Option<_>>()?;
    parts.next().is_none().then_some(numbers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_examples_of_the_dwarf_standard_hold_both_ways() {
        let numbers = [2, 127, 128, 129, 12_857, u64::MAX];
        let text = "027f80018101b964ffffffffffffffffff01";
        assert_eq!(encode(numbers.into_iter()), text);
        assert_eq!(decode(text, 6).unwrap(), numbers);
    }

    #[test]
    fn a_cut_oversized_or_surplus_number_is_refused() {
        for text in ["0", "zz", "0280", "010101", "ffffffffffffffffff02"] {
            assert_eq!(decode(text, 2), None, "{text}");
        }
    }
}
