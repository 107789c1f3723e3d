use proptest::prelude::*;

use super::*;

/// The tree on one line, in flow style.
pub(crate) fn flow(node: &Node) -> String {
    match &node.value {
        Value::Null => "~".to_owned(),
        Value::Invalid => "?".to_owned(),
        Value::Scalar(Scalar { text, quoted: true }) => format!("'{text}'"),
        Value::Scalar(Scalar { text, .. }) => text.clone(),
        Value::List(items) => format!("[{}]", Vec::from_iter(items.iter().map(flow)).join(", ")),
        Value::Map(entries) => {
            let entries =
                entries.iter().map(|entry| format!("{}: {}", entry.key, flow(&entry.value)));
            format!("{{{}}}", Vec::from_iter(entries).join(", "))
        }
    }
}

fn read(text: &str) -> Result<(Node, Sources, Problems), Diagnostic> {
    let (mut sources, mut problems) = Default::default();
    let root = parse(&File::new("a", text), &mut sources, &mut problems, &mut Budget::default())?;
    Ok((root, sources, problems))
}

fn tree(text: &str) -> String {
    let (root, sources, problems) = read(text).unwrap();
    assert_eq!(problems.resolve(&sources), []);
    flow(&root)
}

fn refusal(text: &str) -> Diagnostic {
    read(text).map(|(root, ..)| flow(&root)).unwrap_err()
}

#[test]
fn scalars_keep_their_text() {
    assert_eq!(
        tree("on: 1.10\nb: 007\nc: 'null'\nd:\ne: null\nf: ''\ng: 20\u{a0}ms"),
        "{on: 1.10, b: 007, c: 'null', d: ~, e: ~, f: '', g: 20\u{a0}ms}"
    );
}

#[test]
fn files_as_editors_save_them_read_alike() {
    for text in [
        "\u{feff}a:\r\n  - 1\r\n  - '😀'\r\n",
        "---\na: [\n  1,\t'😀',\n]\n---\n",
        "{\n\t\"a\":\t[\n\t\t1,\n\t\t\"\\ud83d\\ude00\"\n\t]\n}",
        "{\"a\":[1,\"😀\"]}",
    ] {
        assert_eq!(tree(text), "{a: [1, '😀']}", "{text}");
    }
}

#[test]
fn spans_mark_what_was_written() {
    let (root, sources, _) = read("# µ\nµ: \"x\"  # €\nb:\n  c: [1, 2]\nd:\ne: 1").unwrap();
    let marked = |node: Option<&Node>| {
        let at = sources.locate(node.unwrap().span);
        format!("{}:{} {}", at.line, at.column, &at.excerpt[at.mark])
    };
    assert_eq!(marked(root.get("µ")), "2:4 \"x\"");
    assert_eq!(marked(root.get("b")), "4:3 c: [1, 2]");
    assert_eq!(marked(root.get("b").unwrap().get("c")), "4:6 [1, 2]");
    assert_eq!(marked(root.get("d")), "5:1 d");
}

#[test]
fn written_keys_win_over_merged_ones_and_earlier_maps_over_later() {
    assert_eq!(
        tree("- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n- {x: 3, <<: [*a, *b]}\n- *b"),
        "[{x: 1, y: 1}, {y: 2, z: 2}, {y: 1, z: 2, x: 3}, {y: 2, z: 2}]"
    );
}

#[test]
fn content_faults_come_together() {
    let text = "a: 1\nb: !!str x\na: 2\nc: [“< 2%”]\nd: {<<: 5}\ne: {{x}}\nf: ok";
    let (root, sources, problems) = read(text).unwrap();
    assert_eq!(flow(&root), "{a: 1, b: ?, c: [?], d: ?, e: ?, f: ok}");
    let found = problems.resolve(&sources).into_iter();
    let found = found.map(|problem| format!("{} {}", problem.code, problem.path.unwrap()));
    assert_eq!(
        Vec::from_iter(found),
        ["yaml.tag b", "key.repeated a", "yaml.quotes c[0]", "yaml.merge d.<<", "yaml.key e"]
    );
}

#[test]
fn a_slip_is_named_on_its_line() {
    let mut wrong = Vec::new();
    for (text, line, hint) in [
        ("a:\n\tb: 1", 2, "indent with spaces"),
        ("a:\n  b: 1\n\tc: 2", 3, "indent with spaces"),
        ("a:\n\t- b", 2, "indent with spaces"),
        ("a: 1\nvalue: >= 2%", 2, "bound"),
        ("a: 1\nvalue: > 2%", 2, "bound"),
        ("a: 1\nb: { value: >= 2% }", 2, "bound"),
        ("a: 1\nb: {host}-leg", 2, "hop-{n}"),
        ("a: 1\nb: [hop-{n}]", 2, "hop-{n}"),
        ("a:\n\u{a0}\u{a0}b: 1", 2, "non-breaking"),
        ("a: 1\nb:\u{a0}2\nc: 3", 2, "non-breaking"),
        ("a: 1\nb: {c:\u{a0}2}", 2, "non-breaking"),
        ("a: 1\nb:2\nc: 3", 2, "space after the colon"),
        ("a: 1\nb: “x: y”", 2, "curly"),
        ("a: 1\nb: \"data\\walk.csv\"", 2, "single quotes"),
        ("a: 1\nb: *c", 2, "&name"),
        ("a: 1\n---\nb: 2", 2, "one document"),
    ] {
        let problem = refusal(text);
        let named = problem.help.as_ref().is_some_and(|help| help.contains(hint));
        if !named || problem.location.as_ref().unwrap().line != line {
            wrong.push((text, problem.to_string(), problem.help));
        }
    }
    assert_eq!(wrong, []);
}

#[test]
fn empty_files_are_refused() {
    for text in ["", "# only a comment\n", "---\n"] {
        assert_eq!(refusal(text).code, "yaml.empty");
    }
}

#[test]
fn nesting_is_bounded_through_aliases_too() {
    let nested =
        |depth: usize, core: &str| format!("{}{core}{}", "[".repeat(depth), "]".repeat(depth));
    assert!(read(&nested(32, "")).is_ok());
    for text in [
        nested(33, ""),
        "[".repeat(1 << 20),
        "- ".repeat(1 << 20),
        format!("- &a {}\n- {}", nested(20, ""), nested(20, "*a")),
    ] {
        assert_eq!(refusal(&text).code, "yaml.too-deep");
    }
    assert_eq!(refusal("&a [*a]").code, "yaml.alias");
}

#[test]
fn aliases_cannot_multiply_without_bound() {
    let mut bomb = "- &a0 []\n".to_owned();
    for level in 0..12 {
        bomb += &format!("- &a{} [{}]\n", level + 1, format!("*a{level},").repeat(9));
    }
    assert_eq!(refusal(&bomb).code, "expand.too-large");
    let long_text = format!("[&a {}, {}]", "x".repeat(1 << 20), "*a,".repeat(1000));
    assert_eq!(refusal(&long_text).code, "expand.too-large");
    assert_eq!(refusal(&"#".repeat((4 << 20) + 1)).code, "file.too-large");
}

#[test]
fn every_fault_on_one_long_line_is_counted() {
    let (_, sources, problems) = read(&format!("{{{}}}", "é: 1,".repeat(200_001))).unwrap();
    assert_eq!(problems.resolve(&sources).pop().unwrap().message, "199900 more problems");
}

proptest! {
    #[test]
    fn any_text_gives_a_tree_or_a_located_error(text in r#"([-\[\]{}:,?|>!#'"\n\r\t µa]|[&*]a|: |<<|---){0,24}"#) {
        match read(&text) {
            Ok((root, sources, _)) => prop_assert!(sources.locate(root.span).line >= 1),
            Err(problem) => prop_assert!(problem.location.is_some()),
        }
    }
}

#[test]
fn json_has_the_tree_and_the_places_that_the_yaml_parser_gives_it() {
    let json = r#"{"a": [1.10, null, true, "", {}, []],
        "\u00e9\n": {"<<": {"b": "null"}, "c": -2e3}}"#;
    // The comment is what JSON does not allow.
    assert_eq!(read(json).unwrap().0, read(&format!("{json} # so YAML")).unwrap().0);
    let deep = format!(r#"{{"a": {}{}}}"#, "[".repeat(DEEPEST), "]".repeat(DEEPEST));
    assert_eq!(read(&deep).unwrap_err().code, too_deep().code);
    assert_eq!(read(r#"{"a": 1, "a": 2}"#).unwrap().2.len(), 1);
}
