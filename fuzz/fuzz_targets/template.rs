//! A `{{template}}` gives the same text whenever its parameters are filled in, any text can be
//! escaped, and what is drawn lies in its range.

#![no_main]

use wiretrial_base::Seed;
use wiretrial_expr::{Filling, Found, Params, Step, Template, Values, read_json};
use wiretrial_fuzz::assert_presentable;

const PARAMS: [(&str, &str); 2] = [("text", "a \"é\" {{b}}"), ("order", r#"{"items":[1,"2"]}"#)];

/// The parameters, as variables.
struct Known;

impl Values for Known {
    fn variable(&self, name: &str, path: &[Step]) -> Found<'_> {
        match PARAMS.iter().find(|it| it.0 == name) {
            None => Found::Unknown,
            Some((_, text)) if path.is_empty() => Found::Text((*text).into()),
            Some((_, text)) => {
                read_json(text.as_bytes()).map_or(Found::NoField, |it| Found::taken(it, path))
            }
        }
    }

    fn secret(&self, _: &str) -> Option<&str> {
        Some("hush")
    }

    fn now_ms(&self) -> u64 {
        1_700_000_000_000
    }
}

fn fill(template: &Template, counter: u64) -> Option<String> {
    template.fill(&mut Filling::new(&Known, 1, Seed(1), "a", counter)).ok().map(Into::into)
}

/// `arguments` begin with the two ends.
fn assert_draws_in_range(generator: &str, arguments: &str, holds_the_end: bool) {
    let numbers: Result<Vec<f64>, _> = arguments.split(',').map(|it| it.trim().parse()).collect();
    let Ok([low, high, ..]) = numbers.as_deref() else { return };
    let Ok(template) = Template::parse(&format!("{{{{{generator}({arguments})}}}}")) else {
        return;
    };
    for counter in 1..8 {
        let drawn: f64 = fill(&template, counter).unwrap().parse().unwrap();
        assert!((*low..*high).contains(&drawn) || holds_the_end && drawn == *high, "{drawn}");
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let escaped = Template::parse(&text.replace("{{", "\\{{")).unwrap();
    assert_eq!(escaped.as_literal(), Some(text));
    let arguments = text.rsplit('(').next().unwrap().trim_end_matches([')', '}']);
    assert_draws_in_range("random_int", arguments, true);
    assert_draws_in_range("random_float", arguments, false);

    let template = match Template::parse(text) {
        Ok(template) => template,
        Err(problem) => return assert_presentable(&[problem]),
    };
    let late = fill(&template, 1);
    assert!(template.varies() || fill(&template, 2) == late);
    let params = Params::from_iter(PARAMS.map(|(name, value)| (name.into(), value.into())));
    if let Ok(folded) = template.with_params(&params) {
        assert_eq!(fill(&folded, 1), late);
    }
});
