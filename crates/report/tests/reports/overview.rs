//! All that a command ran, in each kind of report.

use serde_json::json;
use wiretrial_record::tree::Status::{Errored, Failed, Passed, Skipped};
use wiretrial_record::tree::{Kind, Node, ResultLine, Status};
use wiretrial_report::html::Part;
use wiretrial_report::{html, junit, markdown, printable, terminal};

use crate::documents::parse;
use crate::junit::cases;
use crate::records::{self, HOSTILE};

fn test(name: &str, result: Status, printed: &str) -> Node {
    let step = Node::new("STEP 1: Failure case", Kind::Step, result)
        .because((result == Failed).then(|| "no answer".to_owned()));
    Node { output: vec![printed.to_owned()], ..Node::new(name, Kind::Test, Skipped) }
        .with_children([step])
}

fn testcase(test: Node) -> Node {
    Node::new("MyTestcase_1", Kind::Testcase, Skipped).with_children([
        Node::new("testcase_setup", Kind::Setup, Passed),
        test,
        Node::new("testcase_cleanup", Kind::Cleanup, Passed),
    ])
}

fn script(testcase: Node) -> [Node; 1] {
    [Node::new("Task-1: script_1", Kind::Script, Skipped).with_children([testcase])]
}

fn flaky() -> [Node; 1] {
    let attempt = |result, printed| test("connect_testcase", result, printed);
    let earlier = attempt(Failed, "second").after(attempt(Failed, "first"));
    script(testcase(attempt(Passed, "third").after(earlier)))
}

fn text(trees: &[Node]) -> String {
    anstream::adapter::strip_str(&terminal::tree(trees)).to_string()
}

#[test]
fn the_tree_has_a_line_for_each_attempt() {
    let expected = "\
+------------------------------------------------------------------------------+
|                             Task Result Details                              |
+------------------------------------------------------------------------------+
Task-1: script_1                                                           PASSX
`-- MyTestcase_1                                                           PASSX
    |-- testcase_setup                                                    PASSED
    |-- connect_testcase                                                  FAILED
    |   `-- STEP 1: Failure case                                          FAILED
    |-- connect_testcase [Retry 1]                                        FAILED
    |   `-- STEP 1: Failure case                                          FAILED
    |-- connect_testcase [Retry 2]                                         PASSX
    |   `-- STEP 1: Failure case                                          PASSED
    `-- testcase_cleanup                                                  PASSED
";
    let text = text(&flaky());
    assert_eq!(&text[..expected.len()], expected);
    assert!(text.contains("Task-1: script_1 > MyTestcase_1 > connect_testcase passed on retry 2"));
    let counts = text.lines().filter(|it| it.contains("Number") && !it.ends_with(" 0"));
    let counts = counts.map(|line| Vec::from_iter(line.split_whitespace()).join(" "));
    assert_eq!(Vec::from_iter(counts), ["Number of PASSX 1", "Total Number 1"]);
}

#[test]
fn a_script_that_dies_after_what_passed_is_counted() {
    let [died] = script(testcase(test("a", Passed, ""))).map(|it| Node { result: Errored, ..it });
    let job = Node::new("job", Kind::Job, Skipped).with_children([died]);
    let report = markdown::overview(&[job], &mut |_| None);
    assert!(report.contains("**ERRORED**: 2 in all: 1 PASSED, 1 ERRORED"), "{report}");
    assert!(report.contains("```text\nTask-1: script_1 "), "{report}");
}

#[test]
fn markdown_fits_a_summary_however_long_the_names() {
    let failed = |at| test(&format!("{at} {}", "n".repeat(300)), Failed, "printed");
    let case = Node::new("Case", Kind::Testcase, Skipped).with_children((0..4000).map(failed));
    let report = markdown::overview(&script(case), &mut |_| None);
    assert!(report.len() <= 1 << 20, "{} bytes", report.len());
    assert!(report.contains("it has 7,002 rows more") && report.contains("printed"));
}

#[test]
fn junit_has_a_case_for_each_section_with_what_each_attempt_printed() {
    let tags = |trees: &[Node]| Vec::from_iter(cases(trees).into_iter().map(|(_, tags)| tags));
    assert_eq!(tags(&flaky()), ["", "flakyFailure flakyFailure system-out", ""]);
    let xml = junit::render(&flaky()).unwrap();
    let document = parse(&xml);
    let printed = document.descendants().filter(|it| it.has_tag_name("system-out"));
    assert_eq!(Vec::from_iter(printed.filter_map(|it| it.text())), ["first", "second", "third"]);
    assert!(xml.contains(r#"message="STEP 1: Failure case: no answer""#), "{xml}");

    let failed = || testcase(test("a", Failed, "printed"));
    let thrice = script(failed().after(failed().after(failed())));
    assert_eq!(tags(&thrice), ["", "failure rerunFailure rerunFailure system-out", ""]);
}

#[test]
fn sections_of_one_name_keep_their_own_attempts() {
    let looped = |results: [Status; 2]| {
        let tests = results.map(|result| Node::new("same", Kind::Test, result));
        Node::new("Case", Kind::Testcase, Skipped).with_children(tests)
    };
    let cases = cases(&script(looped([Passed, Passed]).after(looped([Passed, Failed]))));
    assert_eq!([&cases[0].1, &cases[1].1], ["", "flakyFailure"]);
}

#[test]
fn the_result_line_labels_attempts_and_a_tree_survives_storage() {
    let [mut tree] = flaky();
    tree.started_at = Some("1970-01-01T00:00:02.5Z".to_owned());
    let line = json!(ResultLine::new(std::slice::from_ref(&tree)));
    assert_eq!([&line["type"], &line["result"]], ["result", "PASSX"]);
    assert_eq!(
        line["children"][0]["children"][0]["children"][2],
        json!({
            "uid": "connect_testcase [Retry 1]", "kind": "test", "result": "FAILED", "attempt": 1,
            "started_ms": 2500, "elapsed_ms": 0.0,
            "children": [{
                "uid": "STEP 1: Failure case", "kind": "step", "result": "FAILED", "attempt": 0,
                "reason": "no answer", "started_ms": 2500, "elapsed_ms": 0.0, "children": [],
            }],
        })
    );
    for tree in [tree, Node::from(&records::hostile_run())] {
        assert_eq!(serde_json::from_value::<Node>(json!(tree)).unwrap(), tree);
    }
}

fn kept(name: String, result: Status) -> Node {
    let properties = vec![("folder".to_owned(), name.clone())];
    Node { properties, ..Node::new(name, Kind::Scenario, result) }
}

#[test]
fn users_text_stays_text() {
    let attempt = |result| test(HOSTILE, result, HOSTILE);
    let [script] = script(testcase(attempt(Passed).after(attempt(Failed))));
    let trees = [script, kept(HOSTILE.to_owned(), Failed)];
    let part = Part::of_run(&records::hostile_run());
    let page = html::overview(&trees, &mut |_| part.html().ok()).unwrap();
    let page = parse(&page);
    let count = |tag| page.descendants().filter(|it| it.has_tag_name(tag)).count();
    assert_eq!(["script", "img", "article"].map(count), [0, 0, 1]);
    assert!(page.descendants().any(|it| it.text() == Some(&printable(HOSTILE))));
    assert!(!terminal::tree(&trees).contains("\x1b[2J"));
    cases(&trees);
}

#[test]
fn a_huge_matrix_gives_a_bounded_page_that_has_its_failures() {
    let result = |index| if index == 1999 { Failed } else { Passed };
    let matrix = |size| Vec::from_iter((0..size).map(|it| kept(format!("r{it}"), result(it))));
    for (size, pages_read) in [(2000, 1 + 4), (100_000, 1)] {
        let mut read = Vec::new();
        let mut pages = |path: &str| {
            read.push(path.to_owned());
            Some("x".repeat(1 << 20))
        };
        let page = html::overview(&matrix(size), &mut pages).unwrap();
        assert_eq!((read[0].as_str(), read.len()), ("r1999", pages_read));
        assert!(page.len() < 6 << 20 && page.contains("1 FAILED"));
    }
}
