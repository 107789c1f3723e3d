//! Makes the references of nodes and of errors from the code, and fails when they are stale.

use wiretrial_base::{Code, fill_in};
use wiretrial_format::experiment::{
    Filled, KeyOutline, NodeType, Outline, node_catalogue, node_settings,
};

use crate::docs::assert_generated;

fn codes() -> Vec<Code> {
    let crates = [
        &[wiretrial_base::codes::CODES],
        wiretrial_expr::CODE_LISTS,
        wiretrial_format::CODE_LISTS,
        wiretrial_protocol::CODE_LISTS,
        wiretrial_workload::CODE_LISTS,
        wiretrial_runner::CODE_LISTS,
        wiretrial_server::CODE_LISTS,
    ];
    let mut codes = crates.concat().concat();
    codes.sort_by_key(|code| code.name);
    codes
}

#[test]
fn no_code_is_declared_twice() {
    let codes = codes();
    let twice = codes.windows(2).filter(|pair| pair[0].name == pair[1].name);
    assert_eq!(twice.map(|pair| pair[0].name).collect::<Vec<_>>(), [""; 0]);
}

/// The names in single braces that are not among its params. Double braces show a template.
fn undeclared_params(code: &Code) -> Vec<String> {
    let text = format!("{} {}", code.message, code.help);
    let text = fill_in(&text, |name| code.params.contains(&name).then_some("value"));
    let names = text.match_indices('{').filter(|(at, _)| !text[..*at].ends_with('{'));
    let names = names.filter_map(|(at, _)| Some(text[at + 1..].split_once('}')?.0));
    names.filter(|name| wiretrial_expr::is_identifier(name)).map(str::to_owned).collect()
}

#[test]
fn a_message_names_only_its_own_params() {
    let slip = Code { name: "", params: &["max"], message: "{max} {mx}", help: "{{x}} {a,b}" };
    assert_eq!(undeclared_params(&slip), ["mx"]);
    for code in codes() {
        assert_eq!(undeclared_params(&code), [""; 0], "in {}", code.name);
    }
}

/// Text for a cell of a table. Backticks keep their meaning.
fn cell(text: &str) -> String {
    let escape = |(piece, is_code): (&str, bool)| match is_code {
        true => piece.to_owned(),
        false => piece.replace('\\', "\\\\").replace('<', "&lt;").replace('*', "\\*"),
    };
    let pieces = text.split('`').zip([false, true].into_iter().cycle()).map(escape);
    pieces.collect::<Vec<_>>().join("`").replace('|', "\\|").replace('\n', " ")
}

fn row<const N: usize>(cells: [&str; N]) -> String {
    format!("| {} |\n", cells.map(cell).join(" | "))
}

fn head<const N: usize>(headings: [&str; N]) -> String {
    format!("\n{}|{}\n", row(headings), "---|".repeat(N))
}

fn listed<T: AsRef<str>>(words: impl IntoIterator<Item = T>) -> String {
    words.into_iter().map(|word| format!("`{}`", word.as_ref())).collect::<Vec<_>>().join(", ")
}

#[test]
fn the_error_reference_has_every_code() {
    let family = |code: &Code| code.name.split('.').next().unwrap();
    let mut page = String::new();
    for codes in codes().chunk_by(|one, other| family(one) == family(other)) {
        page += &format!("\n## `{}`\n", family(&codes[0]));
        page += &head(["Code", "Message", "What to do"]);
        for Code { name, params, message, help } in codes {
            let is_silent =
                |name: &&&str| !format!("{message}{help}").contains(&format!("{{{name}}}"));
            let message = match listed(params.iter().filter(is_silent)).as_str() {
                "" => (*message).to_owned(),
                others => format!("{message} (also has {others})"),
            };
            page += &row([&listed([name]), &message, help]);
        }
    }
    assert_generated("docs/errors.md", &page);
}

#[test]
fn the_node_reference_has_every_type() {
    let types = node_catalogue();
    let mut page = head(["Group", "Types"]);
    for group in types.chunk_by(|one, other| one.group == other.group) {
        let links = group.iter().map(|it| format!("[`{0}`](#{0})", it.type_name));
        page += &row([group[0].group, &links.collect::<Vec<_>>().join(", ")]);
    }
    page += &format!("\n## Every node\n{}", field_table(&node_settings()));
    page.extend(types.iter().map(node_section));
    assert_generated("docs/nodes.md", &page);
}

fn node_section(node: &NodeType) -> String {
    let NodeType { type_name, label, description, outputs, optional_outputs, settings, .. } = node;
    let mut section = format!("\n## `{type_name}`\n\n**{label}.** {}\n", cell(description));
    let required = outputs.iter().filter(|output| !optional_outputs.contains(output));
    let facts = [
        ("Outputs", listed(required)),
        ("Optional output", listed(optional_outputs)),
        ("Takes", listed(settings)),
    ];
    let facts = facts.iter().filter(|(_, words)| !words.is_empty());
    let facts: Vec<_> = facts.map(|(name, words)| format!("{name}: {words}.")).collect();
    section.extend((!facts.is_empty()).then(|| format!("\n{}\n", facts.join(" "))));
    section.extend((!node.fields.is_empty()).then(|| field_table(&node.fields)));
    section
}

fn field_table(fields: &[KeyOutline]) -> String {
    let mut table = FieldTable::default();
    table.add_fields("", fields);
    head(["Field", "Value", "Default", "Meaning"]) + &table.rows + &table.kinds
}

/// Nested fields, each under its whole path.
#[derive(Default)]
struct FieldTable {
    rows: String,
    /// A table of its own for each kind of a tagged map.
    kinds: String,
}

impl FieldTable {
    fn add_fields(&mut self, prefix: &str, fields: &[KeyOutline]) {
        for field in fields {
            let path = format!("{prefix}{}", field.key);
            let default = match &field.default {
                _ if field.required => "required".to_owned(),
                Some(value) if !value.is_null() => listed([value.to_string()]),
                _ => String::new(),
            };
            let only = match listed(&field.only_for).as_str() {
                "" => String::new(),
                words => format!(" Only for {words}."),
            };
            let meaning = format!("{}{only}", field.description);
            self.rows += &row([&listed([&path]), &value(field), &default, &meaning]);
            self.add_parts(&path, &field.value);
        }
    }

    fn add_parts(&mut self, path: &str, outline: &Outline) {
        match outline {
            Outline::List { items } => self.add_parts(&format!("{path}[]"), items),
            Outline::Map { fields } => self.add_fields(&format!("{path}."), fields),
            Outline::Tagged { tag, fields, kinds } => {
                let words = listed(kinds.iter().map(|kind| kind.word));
                self.rows +=
                    &row([&listed([format!("{path}.{tag}")]), &words, "required", "See below."]);
                self.add_fields(&format!("{path}."), fields);
                for kind in kinds {
                    let (word, about) = (kind.word, cell(&kind.description));
                    self.kinds += &format!("\n### `{path}` with `{tag}: {word}`\n\n{about}\n");
                    self.kinds.extend((!kind.fields.is_empty()).then(|| field_table(&kind.fields)));
                }
            }
            _ => {}
        }
    }
}

fn value(KeyOutline { value, min, max, .. }: &KeyOutline) -> String {
    let unit = match value {
        Outline::Text { .. } => " characters",
        Outline::Integer | Outline::Number => "",
        _ => " items",
    };
    match (min, max) {
        (Some(min), Some(max)) => format!("{}, {min} to {max}{unit}", shape(value)),
        (Some(min), None) => format!("{}, from {min}{unit}", shape(value)),
        (None, Some(max)) => format!("{}, up to {max}{unit}", shape(value)),
        (None, None) => shape(value),
    }
}

fn shape(outline: &Outline) -> String {
    match outline {
        Outline::Text { templated: None } => "text".to_owned(),
        Outline::Text { templated: Some(Filled::Step) } => "template".to_owned(),
        Outline::Text { templated: Some(Filled::Params) } => "params".to_owned(),
        Outline::Text { templated: Some(Filled::Start) } => "params and secrets".to_owned(),
        Outline::Text { templated: Some(Filled::Reply) } => "reply template".to_owned(),
        Outline::Integer => "integer".to_owned(),
        Outline::Number => "number".to_owned(),
        Outline::Boolean => "boolean".to_owned(),
        Outline::Choice { words } => listed(words),
        Outline::List { items } => format!("list ({})", shape(items)),
        Outline::Table { values } => format!("names, each with {}", shape(values)),
        Outline::Pairs { name, value } => format!("pairs ({}, {})", shape(name), shape(value)),
        Outline::Map { .. } | Outline::Tagged { .. } => "map".to_owned(),
    }
}
