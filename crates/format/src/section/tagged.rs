//! A map in which one key says which further keys there are.

use schemars::{Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value as Json};

use super::{Entries, KeyOutline, Keys, KindOutline, Outline, Written, scalar_text, wrong_type};
use crate::findings::{Findings, one_of};
use crate::schema::{self, KeySchemas};
use crate::source::Span;
use crate::tree::{Node, Value};

/// The keys that every kind has, and those of the kind that the tag names.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tagged<Common, V> {
    pub(crate) common: Common,
    pub(crate) variant: V,
    /// A position in [`Variants::KINDS`].
    kind: usize,
}

/// What [`variants!`](super::variants) derives from a list of kinds.
pub(crate) trait Variants: Sized + 'static {
    type About: 'static;
    const NAME: &str;
    const DOC: &str;
    const TAG: &str;
    const KINDS: &[Kind<Self>];

    fn check_keys(&mut self, span: Option<Span>, findings: &mut Findings);
    fn write_keys(&self, map: &mut Map<String, Json>);
}

pub(crate) struct Kind<V: Variants> {
    pub(crate) word: &'static str,
    /// Other words that are read as this one.
    pub(crate) aliases: &'static [&'static str],
    pub(crate) doc: &'static str,
    pub(crate) about: V::About,
    pub(crate) read_keys: fn(&Entries, &mut Findings) -> V,
    pub(crate) has_key: fn(&str) -> bool,
    pub(crate) outlines: fn() -> Vec<KeyOutline>,
    pub(crate) describe_keys: fn(&mut KeySchemas, &mut SchemaGenerator),
}

impl<V: Variants> Kind<V> {
    pub(crate) fn outline(&self) -> KindOutline {
        let (word, description) = (self.word, schema::prose(self.doc));
        KindOutline { word, description, fields: (self.outlines)() }
    }
}

impl<Common, V: Variants> Tagged<Common, V> {
    pub(crate) fn kind(&self) -> &'static Kind<V> {
        &V::KINDS[self.kind]
    }

    fn read_tag(map: &Node, findings: &mut Findings) -> Option<usize> {
        let words = V::KINDS.iter().map(|kind| kind.word);
        let Some(tag) = map.get(V::TAG) else {
            let message = format!("`{}` is missing", V::TAG);
            findings.add(Some(map.span), "key.missing", message).help(format!(
                "add `{}` with {}",
                V::TAG,
                one_of(words)
            ));
            return None;
        };
        let text = scalar_text(tag, "a word", findings)?;
        let kind = V::KINDS.iter().position(|it| it.word == text || it.aliases.contains(&text));
        if kind.is_none() {
            let message = format!("unknown `{}` {}", V::TAG, wiretrial_base::quoted(text));
            findings.add(Some(tag.span), "value.unknown", message).suggest(text, words);
        }
        kind
    }
}

impl<Common: Keys, V: Variants> Written for Tagged<Common, V> {
    fn read(node: &Node, findings: &mut Findings) -> Option<Self> {
        let Value::Map(entries) = &node.value else {
            return wrong_type(node, &format!("a map with `{}`", V::TAG), findings);
        };
        let index = Self::read_tag(node, findings)?;
        let kind = &V::KINDS[index];
        let has_key = |key: &str| key == V::TAG || Common::has_key(key) || (kind.has_key)(key);
        let outlines = || [(kind.outlines)(), Common::outlines()].concat();
        let entries = Entries::sort_out(entries, has_key, outlines, &[], findings);
        let common = Common::read_keys(&entries, findings);
        Some(Self { common, variant: (kind.read_keys)(&entries, findings), kind: index })
    }

    fn check(&mut self, span: Option<Span>, findings: &mut Findings) {
        self.common.check_keys(span, findings);
        self.variant.check_keys(span, findings);
    }

    /// The tag follows the first common key, which names the thing.
    fn write(&self) -> Json {
        let mut map = Map::new();
        self.common.write_keys(&mut map);
        map.shift_insert(map.len().min(1), V::TAG.to_owned(), self.kind().word.into());
        self.variant.write_keys(&mut map);
        Json::Object(map)
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        schema::define(V::NAME, generator, |generator| {
            let of_kind = |kind: &Kind<V>| {
                let mut keys = KeySchemas::default();
                let words = [&[kind.word], kind.aliases].concat();
                keys.add(V::TAG, json_schema!({ "enum": words }), true, &[]);
                Common::describe_keys(&mut keys, generator);
                (kind.describe_keys)(&mut keys, generator);
                keys.into_schema(kind.doc)
            };
            let kinds: Vec<_> = V::KINDS.iter().map(of_kind).collect();
            json_schema!({ "description": schema::prose(V::DOC), "oneOf": kinds })
        })
    }

    fn outline() -> Outline {
        let kinds = V::KINDS.iter().map(Kind::outline).collect();
        Outline::Tagged { tag: V::TAG, fields: Common::outlines(), kinds }
    }
}

/// Declares the kinds of a [`Tagged`] map: for each its keys, its word and what else is to be said
/// about it.
macro_rules! variants {
    (
        $(#[doc = $doc:literal])+
        $vis:vis enum $name:ident by $tag:literal about $about_type:ty {
            $(
                $(#[doc = $kind_doc:literal])+
                $variant:ident($keys:ty) = $word:literal $(or $alias:literal)* => $about:expr,
            )+
        }
    ) => {
        $(#[doc = $doc])+
        #[derive(Clone, Debug, PartialEq)]
        $vis enum $name {
            $($(#[doc = $kind_doc])+ $variant(Box<$keys>),)+
        }

        const _: () = {
            use $crate::section::{Keys, Kind, Variants};

            impl Variants for $name {
                type About = $about_type;
                const NAME: &str = stringify!($name);
                const DOC: &str = concat!($($doc),+);
                const TAG: &str = $tag;
                const KINDS: &[Kind<Self>] = &[$(Kind {
                    word: $word,
                    aliases: &[$($alias),*],
                    doc: concat!($($kind_doc),+),
                    about: $about,
                    read_keys: |entries, findings| {
                        Self::$variant(Box::new(<$keys>::read_keys(entries, findings)))
                    },
                    has_key: <$keys>::has_key,
                    outlines: <$keys>::outlines,
                    describe_keys: <$keys>::describe_keys,
                },)+];

                fn check_keys(
                    &mut self,
                    span: Option<$crate::source::Span>,
                    findings: &mut $crate::findings::Findings,
                ) {
                    match self {
                        $(Self::$variant(keys) => keys.check_keys(span, findings),)+
                    }
                }

                fn write_keys(&self, map: &mut serde_json::Map<String, serde_json::Value>) {
                    match self {
                        $(Self::$variant(keys) => keys.write_keys(map),)+
                    }
                }
            }
        };
    };
}

pub(crate) use variants;
