//! Lists, and maps whose keys the user chooses.

use std::collections::BTreeMap;

use schemars::{Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value as Json};

use super::{Field, Outline, Ranged, Written, wrong_type};
use crate::findings::Findings;
use crate::schema;
use crate::source::Span;
use crate::tree::{Node, Value};

pub type List<T> = Vec<Field<T>>;

/// Sorted by key, so the order in which the entries are written makes no difference.
pub type Table<T> = BTreeMap<String, Field<T>>;

impl<T> Field<List<T>> {
    /// Every item with its place; none if the list is absent.
    pub(crate) fn fields(&self) -> &[Field<T>] {
        self.get().map_or(&[], Vec::as_slice)
    }

    pub fn items(&self) -> impl Iterator<Item = &T> + Clone {
        self.fields().iter().filter_map(Field::get)
    }

    pub fn items_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.get_mut().into_iter().flatten().filter_map(Field::get_mut)
    }
}

impl<T: Written> Written for List<T> {
    const MAY_BE_BLANK: bool = true;
    const OMITTED_WHEN_EMPTY: bool = true;

    fn read(node: &Node, findings: &mut Findings) -> Option<Self> {
        let Value::List(items) = &node.value else { return wrong_type(node, "a list", findings) };
        Some(items.iter().map(|item| Field::read(item, findings)).collect())
    }

    fn check(&mut self, span: Option<Span>, findings: &mut Findings) {
        self.iter_mut().for_each(|item| item.check_inside(span, findings));
    }

    fn write(&self) -> Json {
        self.iter().filter_map(Field::get).map(T::write).collect()
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        let items = schema::or_placeholder(T::schema(generator), false, generator);
        json_schema!({ "type": "array", "items": items })
    }

    fn outline() -> Outline {
        Outline::List { items: T::outline().into() }
    }
}

/// The schema states no length, since one `use` may stand for any number of items.
impl<T: 'static> Ranged for List<T> {
    type Limit = usize;
    const VERB: &str = "have";
    const NOUN: &str = " item(s)";

    fn measure(&self) -> usize {
        self.len()
    }
}

impl<T: Written> Written for Table<T> {
    const MAY_BE_BLANK: bool = true;
    const OMITTED_WHEN_EMPTY: bool = true;

    fn read(node: &Node, findings: &mut Findings) -> Option<Self> {
        let Value::Map(entries) = &node.value else { return wrong_type(node, "a map", findings) };
        let read =
            entries.iter().map(|entry| (entry.key.clone(), Field::read_entry(entry, findings)));
        Some(read.collect())
    }

    fn write(&self) -> Json {
        let mut map = Map::new();
        self.iter().for_each(|(key, value)| value.write_into(key, &mut map));
        Json::Object(map)
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        let values = schema::or_placeholder(T::schema(generator), false, generator);
        json_schema!({ "type": "object", "additionalProperties": values })
    }

    fn outline() -> Outline {
        Outline::Table { values: T::outline().into() }
    }
}

impl<T: 'static> Ranged for Table<T> {
    type Limit = usize;
    const VERB: &str = "have";
    const NOUN: &str = " entries";

    fn measure(&self) -> usize {
        self.len()
    }
}
