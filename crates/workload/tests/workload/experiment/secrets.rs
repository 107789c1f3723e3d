//! The wire carries a secret, and nothing else does.

use wiretrial_expr::Secrets;

use super::actions::armed_inspector;
use super::rig::*;

const SECRET: &str = "Zq7p@ss/w\"rd1";

/// The run, which must not show the first letters of the secret as text or as hex.
fn keeping_the_secret(nodes: &str) -> Run {
    let inspector = armed_inspector();
    let trial = steps(nodes).with(|it| {
        it.secrets = Secrets::new([("KEY".to_owned(), SECRET.to_owned())]);
        it.inspector = Some(inspector.clone());
    });
    let run = trial.run();
    let shown = format!("{:?} {:?} {:?}", run.events, run.finished.error, inspector.snapshot(100));
    for start in ["Zq7", "5a 71 37"] {
        assert!(!shown.contains(start), "{shown}");
    }
    run
}

fn ask(text: &str) -> String {
    echo()
        + &format!(
            "- {{ id: ask, type: udp, target: 'b:9000', text: '{text}', reply: {{ bind: '0.0.0.0:0' }} }}\n"
        )
}

#[test]
fn a_variable_keeps_the_real_value_and_shows_the_mask() {
    let run = keeping_the_secret(
        &(ask("key {{secret.KEY}}")
            + "- { id: real, type: assert_value, value: '{{reply.text}}', op: matches, expected: '^key Z.7p' }
               - { id: say, type: log, message: '{{reply.text}}' }
               - { id: wrong, type: assert_value, value: '{{secret.KEY}}', op: empty }"),
    );
    assert_eq!(
        (run.details("say"), run.stored("ask")["text"].as_str()),
        (vec!["key ••••"], Some("key ••••"))
    );
    run.fails("wrong", "check.value_failed", &[("value", "••••")]);
}

#[test]
fn no_cut_leaves_the_start_of_a_secret() {
    // Summaries, comparisons, frames and the hex view, in that order.
    for lead in [75, 115, 195, 1019] {
        let check = "- { id: check, type: assert_value, value: '{{reply.text}}', op: empty }";
        keeping_the_secret(&(ask(&("x".repeat(lead) + "{{secret.KEY}}")) + check));
    }
}

#[test]
fn what_a_server_echoes_is_masked() {
    let nodes = api("{ body: '{{request}}' }")
        + r#"- { id: post, type: http, request: { method: POST, url: 'http://b/?key={{secret.KEY | url}}',
                 body: '{{secret.KEY | json}}', headers: [[X-Key, '{{secret.KEY}}']],
                 auth: { scheme: basic, username: u, password: '{{secret.KEY}}' } } }
             - { id: keep, type: extract, variable: all, from: json, expr: $ }
             - { id: check, type: assert_body, contains: 'not {{secret.KEY}}' }"#;
    let run =
        keeping_the_secret(&nodes).fails("check", "check.body_missing", &[("text", "not ••••")]);
    assert_eq!(
        [&run.stored("keep")["query"]["key"], &run.stored("keep")["headers"]["x-key"]],
        ["••••"; 2]
    );
}
