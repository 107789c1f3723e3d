//! Names the cause of the slips that people make in YAML, where the parser only sees the effect.

use granit_parser::{ErrorKind, ScanError};
use wiretrial_base::{Diagnostic, quoted};

use crate::codes;
use crate::source::Source;

/// Characters that look like a space, or like nothing, but are text to YAML.
const FALSE_SPACES: [char; 6] =
    ['\u{a0}', '\u{2007}', '\u{200b}', '\u{202f}', '\u{3000}', '\u{feff}'];
const CURLY_QUOTES: [char; 5] = ['“', '”', '„', '‘', '’'];

/// A false space in an unquoted scalar where a real one would have been syntax.
pub(super) fn false_space(text: &str) -> Option<Diagnostic> {
    let misplaced = |(at, space): (usize, &str)| {
        let before = &text[..at];
        matches!(before, "" | "-") || before.ends_with(':') || at + space.len() == text.len()
    };
    text.match_indices(FALSE_SPACES).any(misplaced).then(|| codes::yaml_space(quoted(text)))
}

/// An unquoted scalar that its author took to be quoted.
pub(super) fn false_quotes(text: &str) -> Option<Diagnostic> {
    text.strip_prefix(CURLY_QUOTES)?
        .ends_with(CURLY_QUOTES)
        .then(|| codes::yaml_quotes(quoted(text)))
}

pub(super) fn syntax_error(error: &ScanError, source: &Source) -> Diagnostic {
    let mut at = error.marker().byte_offset().unwrap_or_default();
    if matches!(error.kind(), ErrorKind::TabInPlainScalar) {
        // The parser marks the value before the line that is indented with a tab.
        at += indenting_tab(&source.text()[at..]).unwrap_or_default();
    }
    let location = source.locate(at..source.text().ceil_char_boundary(at + 1));
    let problem = match error.kind() {
        ErrorKind::RecursionLimitExceeded => super::too_deep(),
        kind => {
            let problem = codes::yaml_syntax(error.info());
            Diagnostic { help: help_for(kind, &location.excerpt).or(problem.help), ..problem }
        }
    };
    problem.at(Some(location))
}

fn indenting_tab(text: &str) -> Option<usize> {
    let mut later_lines = text.match_indices('\n').map(|(at, _)| &text[at + 1..]);
    let from_tab = later_lines.find_map(|rest| rest.trim_start_matches(' ').strip_prefix('\t'))?;
    Some(text.len() - from_tab.len() - 1)
}

fn help_for(kind: &ErrorKind, line: &str) -> Option<String> {
    use ErrorKind::*;
    const TABS: &str = "indent with spaces: YAML does not allow tabs there";
    let help = match kind {
        TabNotAllowed | TabInBlockIndentation | TabInIndentation | TabInPlainScalar => TABS,
        UnknownAnchor => {
            "define it earlier with `&name`, or put text that begins with `*` in quotes"
        }
        _ if line.trim_start().starts_with("```") => "delete Markdown's ``` lines around the text",
        UnknownQuotedScalarEscape | InvalidQuotedScalarHexEscape => {
            "in double quotes `\\` begins an escape: use single quotes, or `/` in a path"
        }
        UnclosedQuotedScalar | InvalidQuotedScalarIndent => "look for a missing closing quote",
        _ if line.contains(FALSE_SPACES) => return codes::yaml_space(line).help,
        _ if has_bare_bound(line) => "put a bound that begins with `>` in quotes: \">= 2%\"",
        _ if has_bare_expression(line) => "put text that holds `{…}` in quotes: \"hop-{n}\"",
        _ if line.contains(CURLY_QUOTES) => return codes::yaml_quotes(line).help,
        InvalidMappingValueWhitespace | SimpleKeyExpected | InvalidSimpleKey => {
            "write `key: value`, with a space after the colon"
        }
        MappingValueNotAllowed | InvalidColonPlacement => {
            "check the indentation and the line above; text that holds `: ` needs quotes"
        }
        ExpectedBlockMappingKey | ExpectedBlockSequenceEntry | InvalidIndentation => {
            "indent the keys of one map, and the items of one list, equally"
        }
        ExpectedFlowMappingSeparator | ExpectedFlowSequenceSeparator => {
            "look for a missing comma or closing bracket before this"
        }
        _ => return None,
    };
    Some(help.to_owned())
}

fn has_bare_bound(line: &str) -> bool {
    let begins_bound = |next: char| next == '=' || next.is_ascii_digit();
    line.split(": ").skip(1).any(|value| {
        let rest = value.trim_start().strip_prefix('>');
        rest.is_some_and(|rest| rest.trim_start().starts_with(begins_bound))
    })
}

fn has_bare_expression(line: &str) -> bool {
    let mut outside_quotes = line.split(['"', '\'']).step_by(2);
    outside_quotes.any(|text| {
        let mut braced = text.split('{').skip(1).filter_map(|rest| rest.split_once('}'));
        braced.any(|(inside, _)| !inside.trim().is_empty() && !inside.contains(':'))
    })
}
