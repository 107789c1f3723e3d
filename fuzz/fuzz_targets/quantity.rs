//! A quantity that is read has one dimension, is its number times its unit, and prints as itself.

#![no_main]

use wiretrial_base::Dimension::{Duration, Percentage, Rate, Size};
use wiretrial_base::Quantity;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for dimension in [Duration, Rate, Size, Percentage] {
        let Ok(quantity) = Quantity::parse(text, dimension) else { continue };
        assert_eq!(Quantity::parse(&quantity.to_string(), dimension), Ok(quantity));
        let unit = text.trim().trim_start_matches(|it: char| it.is_ascii_digit() || it == '.');
        let number: f64 = text.trim().strip_suffix(unit).unwrap().parse().unwrap();
        assert_eq!(number == 0.0, quantity.amount == 0);
        if quantity.amount > 0 {
            assert_eq!(Quantity::dimension_of(text), Some(dimension));
            let one = Quantity::parse(&format!("1{unit}"), dimension).unwrap();
            assert!((number * one.amount as f64 / quantity.amount as f64 - 1.0).abs() < 1e-12);
        }
    }
});
