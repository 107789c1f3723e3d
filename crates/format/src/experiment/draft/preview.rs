//! The templates of a draft: what they name, and what they would become.

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value as Json, json};
use wiretrial_base::{FieldName, Place, Seed};
use wiretrial_expr::{Filling, Need, Params, Template, Values};

use super::{Draft, id_of, type_of};
use crate::experiment::{Filled, KeyOutline, Outline, VERSION};

/// Of all the fields of one preview, in bytes. Those past it stay as they are written.
const MOST_FILLED: usize = 16 << 20;

/// A node with its templates filled in, where they can be.
pub struct Preview {
    pub node: Map<String, Json>,
    /// The variables and secrets that it names and that have no value.
    pub missing: IndexSet<String>,
}

impl Draft {
    /// Every parameter with its value in the active profile.
    pub fn values(&self) -> Params {
        let nodes = json!([{ "id": "start", "type": "start" }, { "id": "end", "type": "end" }]);
        let mut bare = json!({ "version": VERSION, "name": "", "nodes": nodes });
        for key in ["params", "profiles", "profile"] {
            self.json.get(key).into_iter().for_each(|value| bare[key] = value.clone());
        }
        self.load(&bare).map(|it| it.active_values()).unwrap_or_default()
    }

    /// The secrets that it names, each with its first use.
    pub fn secrets(&self) -> IndexMap<String, Place> {
        let mut uses = IndexMap::new();
        for node in self.nodes() {
            each_template(&mut node.clone(), &mut |key, text| {
                for need in Template::parse(text).unwrap_or_default().needs() {
                    let Need::Secret(name) = need else { continue };
                    uses.entry(name.to_owned()).or_insert_with(|| Place {
                        node: Some(id_of(node).to_owned()),
                        field: Some(FieldName { key: key.to_owned(), index: None }),
                        location: None,
                    });
                }
            });
        }
        uses
    }

    /// The node `id` as its first execution in run 0 would see it, with the pinned seed or else 0.
    pub fn preview(&self, id: &str, values: &dyn Values) -> Option<Preview> {
        let mut node = self.nodes().iter().find(|node| id_of(node) == id)?.clone();
        let (params, seed) = (self.values(), Seed(self.json["seed"].as_u64().unwrap_or(0)));
        let mut filling = Filling::new(values, 0, seed, id, 1);
        let (mut missing, mut length) = (IndexSet::new(), 0);
        each_template(&mut node, &mut |_, text| {
            if length > MOST_FILLED {
                return;
            }
            let Ok(template) = Template::parse(text).and_then(|it| it.with_params(&params)) else {
                return;
            };
            missing.extend(template.needs().filter_map(|need| lack(need, values)));
            if let Ok(filled) = template.fill(&mut filling) {
                length += filled.len();
                *text = filled.into_owned();
            }
        });
        Some(Preview { node: std::mem::take(node.as_object_mut()?), missing })
    }
}

fn lack(need: Need, values: &dyn Values) -> Option<String> {
    match need {
        Need::Variable(name) if values.variable(name, &[]) == wiretrial_expr::Found::Unknown => {
            Some(name.to_owned())
        }
        Need::Secret(name) if values.secret(name).is_none() => Some(format!("secret.{name}")),
        _ => None,
    }
}

/// Is given a text that may hold templates, after its key.
type Visit<'a> = dyn FnMut(&'static str, &mut String) + 'a;

/// An emulator's replies are left out, since only a request can fill them in.
fn each_template(node: &mut Json, visit: &mut Visit) {
    in_fields(node, type_of(node).map_or(&[], |kind| &kind.fields), visit);
}

fn in_fields(map: &mut Json, fields: &[KeyOutline], visit: &mut Visit) {
    for field in fields {
        if let Some(value) = map.get_mut(field.key) {
            in_value(field.key, value, &field.value, visit);
        }
    }
}

fn in_value(key: &'static str, value: &mut Json, outline: &Outline, visit: &mut Visit) {
    match (outline, value) {
        (Outline::Text { templated: Some(filled) }, Json::String(text))
            if *filled != Filled::Reply =>
        {
            visit(key, text);
        }
        (Outline::List { items: outline }, Json::Array(items)) => {
            items.iter_mut().for_each(|item| in_value(key, item, outline, visit));
        }
        (Outline::Pairs { name, value }, Json::Array(rows)) => {
            for pair in rows.iter_mut().filter_map(Json::as_array_mut) {
                for (part, outline) in pair.iter_mut().zip([name, value]) {
                    in_value(key, part, outline, visit);
                }
            }
        }
        (Outline::Map { fields }, map) => in_fields(map, fields, visit),
        (Outline::Tagged { tag, fields, kinds }, map) => {
            in_fields(map, fields, visit);
            if let Some(kind) = kinds.iter().find(|kind| map[tag] == kind.word) {
                in_fields(map, &kind.fields, visit);
            }
        }
        _ => {}
    }
}
