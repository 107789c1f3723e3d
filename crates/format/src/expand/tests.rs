use std::fs;

use proptest::prelude::*;

use super::*;
use crate::yaml::tests::flow;

/// Expands the first of `texts`, in a folder that holds them all.
fn run(texts: &[(&str, &str)], supplied: &[(&str, &str)]) -> (String, Vec<Diagnostic>) {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("parts")).unwrap();
    for (name, text) in texts {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let (mut files, file) = Files::open(&folder.path().join(texts[0].0), false).unwrap();
    let supplied = Vec::from_iter(supplied.iter().map(|&(name, text)| (name.into(), text.into())));
    match expand(&file, &mut files, &supplied) {
        Ok(Expanded { root, sources, problems }) => (flow(&root), problems.resolve(&sources)),
        Err(problem) => (String::new(), vec![problem]),
    }
}

fn tree(text: &str, supplied: &[(&str, &str)]) -> String {
    let (tree, problems) = run(&[("a.yaml", text)], supplied);
    assert_eq!(problems, []);
    tree
}

/// Each problem as its code, its line and the lines of its chain.
fn brief(problems: &[Diagnostic]) -> Vec<String> {
    let describe = |problem: &Diagnostic| {
        let places = problem.location.iter().chain(&problem.chain);
        places.fold(problem.code.clone(), |text, place| format!("{text} {}", place.line))
    };
    problems.iter().map(describe).collect()
}

fn faults(text: &str, supplied: &[(&str, &str)]) -> Vec<String> {
    brief(&run(&[("a.yaml", text)], supplied).1)
}

#[test]
fn a_whole_expression_is_typed_and_one_in_text_is_inserted() {
    let text = "params: {n: 3, lag: 20ms, half: '{lag / 2}', ecn: true, code: '7'}\n\
                a: ['{n}', '{ecn}', '{code}', '{half}', 'hop-{n}', '< {lag + 3ms}', '{n}{n}']";
    assert_eq!(
        tree(text, &[("lag", "1ms"), ("lag", "0.05s")]),
        "{params: {n: '3', lag: '0.05s', half: '25ms', ecn: 'true', code: '7'}, \
         a: [3, true, '7', '25ms', 'hop-3', '< 53ms', '33']}"
    );
}

#[test]
fn other_braces_are_left_alone() {
    let text = r#"{a: ['{{x}}', '{db.addr}', '{My-db.addr}:1', '{"k": 1}', '{}', '{', '}{ x']}"#;
    assert_eq!(tree(text, &[]), text);
    assert_eq!(
        tree(r#"{params: {n: 1}, a: '{{{n}}} {"k": {n}}'}"#, &[]),
        r#"{params: {n: '1'}, a: '{{1}} {"k": 1}'}"#
    );
    assert_eq!(faults("params: {open: '{'}\na: '{open}x}'", &[]), ["expression.nested 2"]);
}

#[test]
fn supplied_values_are_checked_against_the_defaults() {
    let text = "params:\n  lag: 1ms\n  n: 1\n  any: x\n  needed:\na: '{lag * n}'";
    assert_eq!(
        tree(text, &[("lag", "0"), ("any", "5%"), ("needed", "")]),
        "{params: {lag: '0', n: '1', any: '5%', needed: ''}, a: '0s'}"
    );
    assert_eq!(
        faults(text, &[("lga", "1ms"), ("lag", "5"), ("n", "x"), ("any", "{n}")]),
        [
            "param.unknown 1",
            "param.kind 2",
            "param.kind 3",
            "param.expression 4",
            "param.missing 5"
        ]
    );
    assert!(faults("params: {a: 3ns, b: '{a / 3}'}", &[("a", "1ns"), ("b", "1ns")]).is_empty());
}

#[test]
fn a_list_from_a_template_is_spliced_into_a_list() {
    let text = "params: {lag: 60ms}\n\
                templates:\n\
                \x20 pair: {params: {host, wait: 2ms}, content: ['{host}', {use: twice, with: {t: '{wait}'}}]}\n\
                \x20 twice: {params: {t: }, content: '{t * 2}'}\n\
                a: [x, {use: pair, with: {host: h, wait: '{lag / 2}'}}, [y]]\n\
                b: {use: pair, with: {host: g}}";
    assert_eq!(
        tree(text, &[]),
        "{params: {lag: '60ms'}, a: [x, 'h', '60ms', [y]], b: ['g', '4ms']}"
    );
}

#[test]
fn faults_come_together_and_leave_markers() {
    let text = "params: {lag: 1ms, bad: '{1 / 0}', Big: 1}\n\
                templates:\n\
                \x20 t: {params: {p: }, content: '{lag}'}\n\
                \x20 broken: {contnet: 1}\n\
                a: '{bad}'\n\
                b: {lag / 2}\n\
                c: {use: t}\n\
                d: {use: t, with: {p: [1], q: 1}, id: x}\n\
                e: {use: broken}\n\
                f: {use: tt}\n\
                g: {loss: }";
    let (tree, problems) = run(&[("a.yaml", text)], &[]);
    assert!(tree.ends_with("a: ?, b: ?, c: ?, d: ?, e: ?, f: ?, g: {loss: ~}}"), "{tree}");
    assert_eq!(
        brief(&problems),
        [
            "expression.zero 1",
            "param.name 1",
            "key.unknown 4",
            "expression.unquoted 6",
            "param.missing 7",
            "param.unknown 3 7",
            "value.type 8",
            "param.unknown 8",
            "use.key 8",
            "template.unknown 10"
        ]
    );
    assert_eq!(problems[9].help.as_deref(), Some("did you mean `t`?"));
    assert_eq!(problems[9].path.as_deref(), Some("f.use"));
}

#[test]
fn an_included_file_has_its_own_folder_and_templates() {
    let part = "params: {n: }\ntemplates: {own: {content: {include: c.yaml}}}\n\
                content: ['{n}', {use: own}]";
    let with =
        |main| run(&[("a", main), ("parts/b.yaml", part), ("parts/c.yaml", "content: c")], &[]);
    assert_eq!(with("a: {include: parts\\b.yaml, with: {n: 1}}"), ("{a: [1, c]}".into(), vec![]));
    let private = with("a: {include: parts/b.yaml, with: {n: 1}}\nb: {use: own}");
    assert_eq!(brief(&private.1), ["template.unknown 2"]);
}

#[test]
fn a_fault_in_an_included_file_shows_the_way_there() {
    let with = |part| brief(&run(&[("a", "x: '{y}'\n\na: {include: b}"), ("b", part)], &[]).1);
    assert_eq!(with("content: 1\nversion: 0"), ["param.unknown 1", "key.unknown 2 3"]);
    assert_eq!(with("content:\n\t- 1"), ["yaml.syntax 2 3"]);
    assert_eq!(with("content: {include: ./b}"), ["param.unknown 1", "use.cycle 1 3"]);
    assert_eq!(with("content: {include: a}"), ["param.unknown 1", "use.cycle 1 3"]);
    assert_eq!(with("content: {include: ../a}"), ["param.unknown 1", "file.outside 1 3"]);
}

/// Templates `levels` deep, each using the next `width` times and the last holding `leaf`.
fn pyramid(levels: usize, width: usize, leaf: &str) -> Vec<String> {
    let mut text = format!("a: {{use: t1}}\ntemplates:\n  t{levels}: {{content: {leaf}}}\n");
    for level in 1..levels {
        let uses = format!("{{use: t{}}},", level + 1).repeat(width);
        text += &format!("  t{level}: {{content: [{uses}]}}\n");
    }
    run(&[("a", &text)], &[]).1.into_iter().map(|problem| problem.code).collect()
}

#[test]
fn every_way_to_multiply_is_bounded() {
    assert!(pyramid(8, 1, "x").is_empty());
    assert_eq!(pyramid(9, 1, "x"), ["use.too-deep"]);
    assert!(pyramid(2, 9_999, "x").is_empty());
    assert_eq!(pyramid(8, 10, "x"), ["use.too-many"]);
    assert_eq!(pyramid(2, 2_000, &format!("[{}]", "~,".repeat(1_000))), ["expand.too-large"]);
    assert_eq!(pyramid(2, 2_000, &"x".repeat(10_000)), ["expand.too-large"]);
    let doubling = (0..60).map(|n| format!("p{}: '{{p{n}}}{{p{n}}}', ", n + 1));
    let text = format!("params: {{p0: x, {}}}", String::from_iter(doubling));
    assert_eq!(faults(&text, &[]), ["expand.too-large 1"]);
}

proptest! {
    #[test]
    fn expanding_twice_changes_nothing(
        value in "[{}p. ]{0,4}",
        text in r"([{}p .]|\{p\}|\{p\}){0,6}",
    ) {
        let file = format!("{{params: {{p: x}}, a: '{text}'}}");
        let (once, problems) = run(&[("a", &file)], &[("p", &value)]);
        if problems.is_empty() {
            prop_assert_eq!(tree(&once, &[]), once);
        }
    }
}
