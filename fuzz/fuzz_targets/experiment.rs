//! An experiment, a draft of one or a file of emulators opens as it was saved, and runs if it did.

#![no_main]

use wiretrial_expr::Params;
use wiretrial_format::experiment::{Choices, Draft, EmulatorFile};
use wiretrial_format::files::{File, Files};
use wiretrial_fuzz::{assert_presentable, examples, mutate_document};

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_document(data, size, max_size, seed)
});

fn can_run(draft: &Draft) -> bool {
    let plan = draft.experiment().and_then(|it| it.plan(&Choices::default()));
    plan.inspect_err(|problems| assert_presentable(problems)).is_ok()
}

fn check_experiment(file: &File) {
    let open = |file: &File| Draft::from_file(file, Files::new(examples(), false));
    let draft = match open(file) {
        Ok(draft) => draft,
        Err(problems) => return assert_presentable(&problems),
    };
    let runs = can_run(&draft);
    assert!(!runs || draft.problems(&Choices::default()).is_empty());
    for name in ["saved.json", "saved.yaml"] {
        let text = draft.to_text(name).unwrap();
        let again = open(&File::new(name, &*text)).expect(&text);
        if draft.experiment().is_ok() {
            assert_eq!(again.to_text(name).unwrap(), text);
            assert_eq!(can_run(&again), runs, "{text}");
        }
    }
}

fn check_emulators(file: &File) {
    let Ok(emulators) = EmulatorFile::from_file(file) else { return };
    let json = emulators.to_json();
    let again = EmulatorFile::from_file(&File::new("saved.json", json.to_string())).unwrap();
    assert_eq!(again.to_json(), json);
    assert_eq!(again.plan(&Params::new()).is_ok(), emulators.plan(&Params::new()).is_ok());
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Without an extension, the first character tells JSON from YAML.
    let file = File::new("document", bytes);
    check_experiment(&file);
    check_emulators(&file);
});
