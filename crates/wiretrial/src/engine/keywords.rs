//! Words a message about flags in terms of the keywords that stand for them in Python.

/// The keys of a scenario's `measure` that a flag of another name replaces.
const KEYS: [(&str, &str); 3] = [
    ("`baseline-bins`", "`recovery_baseline`"),
    ("`window-bins`", "`recovery_window`"),
    ("`fraction`", "`recovery_fraction`"),
];

/// `--fail-fast` becomes `fail_fast`, and `--network 4g` becomes `network="4g"`.
pub(super) fn reworded(message: &str) -> String {
    let (mut done, mut rest) = (String::new(), message);
    while let Some((before, quote, after)) = next_flag(rest)
        && let Some((flag, after)) = after.split_once(quote)
    {
        done += &format!("{before}`{}`", keyword(flag));
        rest = after;
    }
    KEYS.iter().fold(done + rest, |text, (key, keyword)| text.replace(key, keyword))
}

/// Our messages put a flag between backticks, and clap's between apostrophes.
fn next_flag(text: &str) -> Option<(&str, char, &str)> {
    let at = ["`--", "'--"].iter().filter_map(|start| text.find(start)).min()?;
    Some((&text[..at], text[at..].chars().next()?, &text[at + "`--".len()..]))
}

fn keyword(flag: &str) -> String {
    let (name, value) = flag.split_once(' ').unwrap_or((flag, ""));
    let name = if name == "param" { "params".to_owned() } else { name.replace('-', "_") };
    match value {
        _ if value.is_empty() || value.starts_with(['<', '[']) => name,
        _ if value.parse::<f64>().is_ok() => format!("{name}={value}"),
        _ => format!("{name}={value:?}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_become_keywords_and_all_else_stays() {
        for (message, expected) in [
            ("invalid value 'x' for '--seed <N>': no", "invalid value 'x' for `seed`: no"),
            ("`--param` and `--secrets-dir`", "`params` and `secrets_dir`"),
            ("`--network 4g` or `--run 3`", "`network=\"4g\"` or `run=3`"),
            ("use `wiretrial run --seed 1`", "use `wiretrial run --seed 1`"),
            ("`--open é", "`--open é"),
        ] {
            assert_eq!(reworded(message), expected);
        }
    }
}
