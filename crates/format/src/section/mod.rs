//! How a map of a file is declared: one line a key, from which reading, checking, the canonical
//! form, the JSON Schema and the outline of a form all follow.

mod collections;
mod field;
mod key;
mod macros;
mod outline;
mod reader;
mod scalars;
mod tagged;

use schemars::{Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value as Json};

pub use collections::{List, Table};
pub use field::Field;
pub(crate) use field::Presence;
pub(crate) use key::{Excess, Key, Ranged, Site};
pub(crate) use macros::{choice, key_name, section, snake_name, spell, words};
pub(crate) use outline::fresh_keys;
pub use outline::{Filled, KeyOutline, KindOutline, Outline};
pub(crate) use reader::{Entries, wrong_type};
pub use scalars::Name;
pub(crate) use scalars::{Choice, read_unquoted, read_word, scalar_text};
pub(crate) use tagged::{Kind, Tagged, Variants, variants};

use crate::findings::Findings;
use crate::schema::{self, KeySchemas};
use crate::source::Span;
use crate::tree::{Node, Value};

/// A value as it stands in a file.
pub(crate) trait Written: Sized {
    /// Whether a key that is left empty, as when all its lines are commented out, counts as absent.
    const MAY_BE_BLANK: bool = false;

    /// Whether `[]` or `{}` says no more than an absent key, and so is not in the canonical form.
    const OMITTED_WHEN_EMPTY: bool = false;

    /// `None` only after adding to `findings`.
    fn read(node: &Node, findings: &mut Findings) -> Option<Self>;

    /// Applies the rules of the keys inside, and fills in their defaults.
    fn check(&mut self, _span: Option<Span>, _findings: &mut Findings) {}

    /// The canonical form.
    fn write(&self) -> Json;

    fn schema(generator: &mut SchemaGenerator) -> Schema;

    fn outline() -> Outline {
        Outline::Text { templated: None }
    }
}

/// What [`section!`] derives from a list of keys.
pub(crate) trait Keys: Sized {
    const NAME: &str;
    const DOC: &str;

    fn has_key(key: &str) -> bool;
    fn read_keys(entries: &Entries, findings: &mut Findings) -> Self;
    fn check_keys(&mut self, span: Option<Span>, findings: &mut Findings);
    fn write_keys(&self, map: &mut Map<String, Json>);
    /// Whether no key is written, not even wrongly.
    fn is_empty(&self) -> bool;
    fn describe_keys(schemas: &mut KeySchemas, generator: &mut SchemaGenerator);
    fn outlines() -> Vec<KeyOutline>;
}

/// A map with known keys, and what sets it apart from a plain one.
pub(crate) trait Section: Keys {
    /// Keys that get a reason instead of a spelling hint.
    const REFUSED: &[(&str, &str)] = &[];

    /// Whether the section means something even with every key at its default.
    const COUNTS_WHEN_EMPTY: bool = false;

    /// Reads the shorthand, in a section that has one.
    fn from_scalar(node: &Node, findings: &mut Findings) -> Option<Self> {
        wrong_type(
            node,
            &format!("a map with keys such as `{}`", Self::outlines()[0].key),
            findings,
        )
    }

    fn scalar_schema(_generator: &mut SchemaGenerator) -> Option<Schema> {
        None
    }

    /// The shorthand, where that is the canonical form.
    fn to_scalar(&self) -> Option<Json> {
        None
    }
}

impl<S: Section> Written for S {
    const MAY_BE_BLANK: bool = true;
    const OMITTED_WHEN_EMPTY: bool = !S::COUNTS_WHEN_EMPTY;

    fn read(node: &Node, findings: &mut Findings) -> Option<Self> {
        let Value::Map(entries) = &node.value else {
            return Self::from_scalar(node, findings);
        };
        let entries = Entries::sort_out(entries, S::has_key, S::outlines, S::REFUSED, findings);
        // A map with nothing but unknown keys is not also blamed for what it lacks.
        Some(Self::read_keys(&entries, findings))
            .filter(|it| !(it.is_empty() && entries.has_strays))
    }

    fn check(&mut self, span: Option<Span>, findings: &mut Findings) {
        self.check_keys(span, findings);
    }

    fn write(&self) -> Json {
        self.to_scalar().unwrap_or_else(|| {
            let mut map = Map::new();
            self.write_keys(&mut map);
            Json::Object(map)
        })
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        schema::define(S::NAME, generator, |generator| {
            let map = schema::of_keys::<S>(generator);
            match S::scalar_schema(generator) {
                Some(scalar) => json_schema!({ "anyOf": [scalar, map] }),
                None => map,
            }
        })
    }

    fn outline() -> Outline {
        Outline::Map { fields: S::outlines() }
    }
}
