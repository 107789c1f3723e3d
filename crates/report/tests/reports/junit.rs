use roxmltree::Document;
use wiretrial_base::{Diagnostic, Time};
use wiretrial_record::tree::{Kind, Node, Status};
use wiretrial_report::{junit, printable};
use wiretrial_stats::{Aspect, Outcome};

use crate::records::{self, HOSTILE, loss_below, mostly_clean};

/// Each case's name and the tags in it, once the XML's own counts are seen to agree with them.
pub(crate) fn cases(trees: &[Node]) -> Vec<(String, String)> {
    let xml = junit::render(trees).unwrap();
    let document = Document::parse(&xml).unwrap();
    let tagged = |tag| document.descendants().filter(move |it| it.has_tag_name(tag));
    for (total, tag) in [("tests", "testcase"), ("failures", "failure"), ("errors", "error")] {
        let total = document.root_element().attribute(total).unwrap();
        assert_eq!(total, tagged(tag).count().to_string());
    }
    assert_eq!(tagged("testsuite").count(), trees.len());
    let is_clean = tagged("failure").chain(tagged("error")).next().is_none();
    assert_eq!(is_clean, trees.iter().all(|tree| tree.result.is_success()));
    let case = |case: roxmltree::Node| {
        let tags: Vec<_> =
            case.children().filter(|it| it.is_element()).map(|it| it.tag_name().name()).collect();
        (case.attribute("name").unwrap().to_owned(), tags.join(" "))
    };
    tagged("testcase").map(case).collect()
}

pub(crate) fn failed(tree: impl Into<Node>) -> Vec<String> {
    let cases = cases(&[tree.into()]).into_iter();
    cases.filter(|(_, tags)| tags.starts_with("failure")).map(|(name, _)| name).collect()
}

fn pairs<const N: usize>(cases: [(&str, &str); N]) -> [(String, String); N] {
    cases.map(|(name, tags)| (name.to_owned(), tags.to_owned()))
}

#[test]
fn a_failed_run() {
    let run = records::run(&[loss_below(2, Aspect::Value), loss_below(5, Aspect::Value)]);
    insta::assert_snapshot!(junit::render(&[Node::from(&run)]).unwrap());
}

#[test]
fn refused_packets_alone_fail_nothing() {
    let mut run = records::run(&[loss_below(5, Aspect::Value)]);
    run.workloads[0].measures.refused = 31;
    assert_eq!(failed(&run), [""; 0]);
}

#[test]
fn a_failure_that_is_no_check_has_a_case() {
    for checks in [vec![], vec![loss_below(5, Aspect::Value)], vec![loss_below(2, Aspect::Value)]] {
        let mut run = records::run(&checks);
        run.passed = false;
        run.failures.push(Diagnostic::new("run.idle", "no link was offered anything"));
        assert_eq!(failed(&run)[0], "call");
        assert!(junit::render(&[Node::from(&run)]).unwrap().contains("no link was offered"));
    }
}

#[test]
fn what_was_interrupted_does_not_pass() {
    let mut run = records::run(&[]);
    (run.passed, run.timing.interrupted_ns) = (false, Some(Time::from_secs(1)));
    assert_eq!(failed(&run), ["media"]);

    let mut set = records::set([0; 5], &[]);
    (set.head.passed, set.head.outcome, set.head.interrupted, set.expect) =
        (false, Outcome::Undecided, true, None);
    assert_eq!(failed(&set), ["call"]);
}

#[test]
fn runs_fail_only_where_their_misses_fail_the_set() {
    let set = |checks: &[_]| records::set(records::three_bad_runs(), checks);
    let allowed = set(&[mostly_clean()]);
    assert!(allowed.passed && allowed.failing_seeds.len() == 3);
    assert_eq!(failed(&allowed), [""; 0]);
    assert_eq!(cases(&[Node::from(&allowed)]).len(), 101);

    let for_another_reason = set(&[mostly_clean(), loss_below(0, Aspect::Mean)]);
    assert_eq!(failed(&for_another_reason), ["expect: media.loss_ratio mean < 0%"]);
    assert_eq!(
        failed(&set(&[loss_below(2, Aspect::Value)]))[1..],
        ["run-008", "run-041", "run-074"]
    );
}

#[test]
fn undecided_is_not_a_pass() {
    let set = records::set([0; 5], &[mostly_clean()]);
    assert_eq!(set.outcome, Outcome::Undecided);
    assert_eq!(failed(&set), ["expect: most calls are clean"]);
    assert!(junit::render(&[Node::from(&set)]).unwrap().contains("type=\"UNDECIDED\""));
}

#[test]
fn a_huge_set_stays_small_and_accounts_for_every_run() {
    let tree = Node::from(&records::huge_set());
    let xml = junit::render(std::slice::from_ref(&tree)).unwrap();
    assert!(xml.len() < 50_000, "{}", xml.len());
    assert!(xml.contains("49900 of these 99900 runs failed"));
    assert_eq!(failed(tree).len(), 1 + 100 + 1);
    assert_eq!(cases(&[Node::from(&records::set([0; 1001], &[]))]).len(), 1);
}

#[test]
fn a_file_that_did_not_load_is_an_error_in_a_suite_of_its_own() {
    let broken = Node::errored("bad.yaml", vec![Diagnostic::new("key.unknown", "no such key")]);
    let cases = cases(&[Node::from(&records::run(&[])), broken]);
    assert_eq!(cases, pairs([("media", ""), ("bad.yaml", "error")]));
}

#[test]
fn attempts_make_one_case() {
    let test = |result| Node::new("ping", Kind::Workload, result);
    let file = |child| Node::new("file", Kind::Scenario, Status::Passed).with_children([child]);
    let twice = || test(Status::Failed).after(test(Status::Failed));

    let thrice = file(test(Status::Failed).after(twice()));
    assert_eq!(cases(&[thrice]), pairs([("ping", "failure rerunFailure rerunFailure")]));
    let whole_file_again = file(test(Status::Passed)).after(file(twice()));
    assert_eq!(whole_file_again.result, Status::Passx);
    assert_eq!(cases(&[whole_file_again]), pairs([("ping", "flakyFailure flakyFailure")]));
    let after_an_error = file(test(Status::Passed)).after(Node::errored("file", Vec::new()));
    assert_eq!(cases(&[after_an_error]), pairs([("file", "flakyError"), ("ping", "")]));
}

#[test]
fn users_text_stays_text() {
    assert!(failed(&records::hostile_run()).contains(&format!("expect: {}", printable(HOSTILE))));
}
