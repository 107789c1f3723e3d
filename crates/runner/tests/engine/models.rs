//! Links that move between states by themselves.

use crate::rig::{MS, Rig, assert_binomial, assert_near};

#[test]
fn a_periodic_state_lies_over_the_written_link() {
    let states = "[{ for: 20ms, set: { forward: { delay: 2ms } } }, { for: 10ms, set: { forward: { rate: 2mbit } } }]";
    for (repeat, delays) in [(true, [1, 2, 2, 5, 2, 2, 5, 2]), (false, [1, 2, 2, 5, 1, 1, 1, 1])] {
        let model = format!("kind: periodic, begin: 10ms, repeat: {repeat}, states: {states}");
        let link = format!("forward: {{ delay: 1ms }}, model: {{ {model} }}");
        assert_eq!(Rig::link("80ms", &link).steady(100).run().delays(), delays.map(|ms| ms * MS));
    }
}

#[test]
fn a_state_can_be_an_outage_or_down() {
    for (fault, refused) in [("outage", 0), ("down", 4)] {
        let states = format!("[{{ for: 30ms }}, {{ for: 20ms, {fault}: true }}]");
        let link = format!("model: {{ kind: periodic, states: {states} }}");
        let run = Rig::link("100ms", &link).steady(100).run();
        assert_eq!((run.lost(), run.measures().refused), (vec![3, 4, 8, 9], refused));
    }
}

#[test]
fn a_states_outage_is_cut_at_the_end_of_the_phase() {
    let model = "kind: periodic, states: [{ for: 80ms }, { for: 1h, outage: true }]";
    let run = Rig::link("100ms", &format!("both: {{ delay: 30ms }}, model: {{ {model} }}"))
        .steady(100)
        .run();
    assert_eq!(run.lost(), [5, 6]);
}

#[test]
fn a_markov_model_keeps_its_chances_and_mean_stays() {
    let states = "[
        { id: clear, stay: 100ms, to: { slow: 75%, blocked: 25% } },
        { id: slow, stay: 40ms, distribution: fixed, to: { clear: 100% }, set: { forward: { delay: 1us } } },
        { id: blocked, stay: 80ms, to: { clear: 100% }, outage: true }]";
    let link = format!("model: {{ kind: markov, start: clear, states: {states} }}");
    let run = Rig::link("600s", &link).steady(1000).without_packets().run();
    let runs = &run.measures().loss_runs;
    // A cycle lasts 100 + 0.75 × 40 + 0.25 × 80 = 150 ms, so there are 4,000, and 1,000 blocked
    // stays, which come no less evenly than a Poisson process. An exponential's deviation is its
    // mean, and a stay is seen to within a millisecond.
    assert_near(runs.runs as f64, 1000.0, 4.0 * 1000_f64.sqrt());
    assert_near(runs.mean, 80.0, 1.0 + 4.0 * 80.0 / 1000_f64.sqrt());
    // e^−2 of exponential stays are longer than twice their mean.
    let long = runs.histogram.iter().filter(|it| it.length > 160).map(|it| it.runs).sum();
    assert_binomial(long, runs.runs, (-2.0_f64).exp());
}
