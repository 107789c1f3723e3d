//! Writes JSON values as text that our YAML reader takes back unchanged.

use serde_json::Value as Json;
use wiretrial_base::Quantity;

const WIDTH: usize = 100;

/// Words that some YAML reader takes for something other than text.
const NOT_TEXT: [&str; 7] = ["null", "true", "false", "yes", "no", "y", "n"];

/// One line of JSON, with the characters escaped that JSON allows bare but YAML does not.
pub(crate) fn to_json(value: &Json) -> String {
    let is_unprintable = |character: char| {
        matches!(character, '\x7f'..='\u{9f}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
    };
    let text = value.to_string();
    if text.is_ascii() && !text.contains('\x7f') {
        return text;
    }
    let mut escaped = String::with_capacity(text.len());
    for piece in text.split_inclusive(is_unprintable) {
        let printable = piece.trim_end_matches(is_unprintable);
        escaped.push_str(printable);
        escaped.extend(piece[printable.len()..].chars().map(|it| format!("\\u{:04x}", it as u32)));
    }
    escaped
}

/// YAML as a person would write it: maps and lists on one line where they fit.
pub(crate) fn to_yaml(value: &Json) -> String {
    let mut text = String::new();
    write_block(value, 0, &mut text);
    text
}

/// Writes a map or a list one entry a line. The caller has indented the first.
fn write_block(value: &Json, indent: usize, text: &mut String) {
    let entries: Vec<_> = match value {
        Json::Object(map) => map.iter().map(|(key, value)| (scalar(key) + ":", value)).collect(),
        Json::Array(items) => items.iter().map(|item| ("-".to_owned(), item)).collect(),
        _ => Vec::new(),
    };
    for (index, (label, inner)) in entries.into_iter().enumerate() {
        if index > 0 {
            text.push_str(&" ".repeat(indent));
        }
        text.push_str(&label);
        let is_section = indent == 0 && holds_maps(inner);
        let room = if is_section { 0 } else { WIDTH.saturating_sub(indent + label.len() + 1) };
        match one_line(inner, room) {
            Some(line) => text.push_str(&format!(" {line}\n")),
            None if inner.as_array().is_some_and(|items| items.iter().all(Json::is_number)) => {
                write_numbers(inner, indent + 2, text);
            }
            None if value.is_array() => {
                text.push(' ');
                write_block(inner, indent + 2, text);
            }
            None => {
                text.push_str(&format!("\n{}", " ".repeat(indent + 2)));
                write_block(inner, indent + 2, text);
            }
        }
    }
}

/// Writes a list that is too long for one line, such as a `drop` list, on as few as it needs.
fn write_numbers(list: &Json, indent: usize, text: &mut String) {
    let mut room = 0;
    text.push_str(" [");
    for word in list.as_array().into_iter().flatten().map(|number| format!(" {number},")) {
        if word.len() > room {
            text.push_str(&format!("\n{}", " ".repeat(indent - 1)));
            room = WIDTH.saturating_sub(indent);
        }
        text.push_str(&word);
        room = room.saturating_sub(word.len());
    }
    text.pop();
    text.push_str("]\n");
}

fn holds_maps(value: &Json) -> bool {
    match value {
        Json::Object(map) => map.values().any(|inner| inner.is_object() || holds_maps(inner)),
        Json::Array(items) => items.iter().any(Json::is_object),
        _ => false,
    }
}

/// `value` in flow style, unless it is a map or list with entries that needs more than `room`.
fn one_line(value: &Json, room: usize) -> Option<String> {
    let (open, close, entries): (_, _, Vec<_>) = match value {
        Json::String(text) => return Some(scalar(text)),
        Json::Object(map) if !map.is_empty() => {
            ("{ ", " }", map.iter().map(|(key, value)| (scalar(key) + ": ", value)).collect())
        }
        Json::Array(items) if !items.is_empty() => {
            ("[", "]", items.iter().map(|item| (String::new(), item)).collect())
        }
        _ => return Some(value.to_string()),
    };
    let mut line = open.to_owned();
    for (index, (label, inner)) in entries.into_iter().enumerate() {
        line += if index > 0 { ", " } else { "" };
        line += &label;
        line += &one_line(inner, room.checked_sub(line.len())?)?;
    }
    Some(line + close).filter(|line| line.len() <= room)
}

fn scalar(text: &str) -> String {
    let is_word = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && !NOT_TEXT.iter().any(|word| word.eq_ignore_ascii_case(text));
    let is_count = text.strip_suffix('p').is_some_and(|count| count.parse::<u64>().is_ok());
    let is_plain =
        text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./%".contains(&byte))
            && (is_word || is_count || Quantity::dimension_of(text).is_some());
    if is_plain { text.to_owned() } else { to_json(&text.into()) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn short_values_stay_on_one_line_and_doubtful_text_is_quoted() {
        let long = "x".repeat(90);
        let value = json!({
            "run": ["no", "007", "20ms", "a: b"],
            "links": [{ "id": "a", "both": {} }, { "id": long, "between": ["a", "b"] }],
        });
        let expected = format!(
            "run: [\"no\", \"007\", 20ms, \"a: b\"]\nlinks:\n  - {{ id: a, both: {{}} }}\n  \
             - id: {long}\n    between: [a, b]\n"
        );
        assert_eq!(to_yaml(&value), expected);
    }
}
