//! Paths, patterns, hex and comparisons, each against its inverse or a naive second reading. The
//! first line of the input is the pattern, and the rest is what it is tried on.

#![no_main]

use wiretrial_expr::{
    Comparison, JsonPath, Op, OscPattern, RoutePath, TopicFilter, hex, json_text, read_json,
};

/// OSC 1.0's matching, by backtracking.
fn osc_matches(pattern: &str, address: &str) -> bool {
    let Some((first, rest)) = pattern.split_at_checked(1) else { return address.is_empty() };
    let one = |fits: &dyn Fn(char) -> bool, rest| {
        address.strip_prefix(|it| it != '/' && fits(it)).is_some_and(|it| osc_matches(rest, it))
    };
    let literal = |text, rest| address.strip_prefix(text).is_some_and(|it| osc_matches(rest, it));
    match first {
        "*" => osc_matches(rest, address) || one(&|_| true, pattern),
        "?" => one(&|_| true, rest),
        "[" => {
            let (set, rest) = rest.split_once(']').unwrap();
            let members = set.strip_prefix('!').unwrap_or(set);
            one(&|it| is_among(it, members.as_bytes()) != set.starts_with('!'), rest)
        }
        "{" => {
            let (choices, rest) = rest.split_once('}').unwrap();
            choices.split(',').any(|choice| literal(choice, rest))
        }
        _ => literal(first, rest),
    }
}

fn is_among(character: char, members: &[u8]) -> bool {
    match members {
        [low, b'-', high, rest @ ..] | [low @ high, rest @ ..] => {
            (char::from(*low)..=char::from(*high)).contains(&character) || is_among(character, rest)
        }
        [] => false,
    }
}

fn check_route(route: &RoutePath, path: &str) {
    if route.matches(path) {
        assert_eq!(route.captures(path).count(), route.as_str().matches("/:").count());
    }
    assert!(route.matches(route.as_str()));
}

fn check_comparison(left: &str, right: &str) {
    let holds = |left, op, right| Comparison::new(op, right).unwrap().holds(left);
    assert_eq!(holds(left, Op::Eq, right), holds(right, Op::Eq, left));
    assert_eq!(holds(left, Op::Lt, right), holds(right, Op::Gt, left));
    let Some(is_less) = holds(left, Op::Lt, right) else { return };
    let others = [Op::Eq, Op::Gt].map(|op| holds(left, op, right) == Some(true));
    assert_eq!([is_less, others[0], others[1]].iter().filter(|it| **it).count(), 1);
    let [left, right] = [left, right].map(|it| it.trim().parse::<f64>().unwrap());
    assert!(left == right || is_less == (left < right));
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (pattern, subject) = text.split_once('\n').unwrap_or((text, text));
    if let Ok(path) = JsonPath::parse(pattern) {
        assert_eq!(JsonPath::parse(&path.to_string()), Ok(path));
    }
    if let Ok(json) = read_json(subject.as_bytes()) {
        assert_eq!(read_json(json.to_string().as_bytes()).unwrap(), json);
        let number = subject.trim();
        if number.bytes().all(|byte| byte.is_ascii_digit()) {
            assert_eq!(json_text(&json), number);
        }
    }
    if let Ok(bytes) = hex::parse(pattern) {
        assert_eq!(hex::parse(&hex::show_up_to(&bytes, usize::MAX)), Ok(bytes));
    }
    // The naive reading takes time that grows exponentially with the choices.
    if let Ok(osc) = OscPattern::parse(pattern)
        && pattern.matches(['*', ',']).count() <= 4
    {
        assert_eq!(osc.matches(subject), osc_matches(pattern, subject));
    }
    if let Ok(route) = RoutePath::parse(pattern) {
        check_route(&route, subject);
    }
    if let Ok(filter) = TopicFilter::parse(pattern) {
        assert!(filter.matches(&pattern.replace(['+', '#'], "a")));
        assert!(pattern.contains(['+', '#']) || filter.matches(subject) == (pattern == subject));
    }
    check_comparison(pattern, subject);
});
