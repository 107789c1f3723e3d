//! Loads and plans experiments.

use std::path::Path;

use wiretrial_base::Diagnostic;
use wiretrial_format::experiment::{Choices, Experiment, TEMPLATES};

fn try_load(name: &str, text: &str) -> Result<Experiment, Vec<Diagnostic>> {
    Experiment::from_text(text, name, Path::new("no-such-folder"), false)
}

pub(crate) fn assert_survives_saving(experiment: &Experiment) {
    let again = try_load("saved.json", &experiment.to_text().unwrap()).unwrap();
    assert_eq!(again.to_json(), experiment.to_json());
}

#[test]
fn templates() {
    for template in TEMPLATES {
        template.experiment().plan(&Choices::default()).unwrap();
    }
}
