//! The declarations that the document's types are written in.

/// Declares a map of a file as a struct of [`Field`](super::Field)s, in format order.
///
/// After a key's type come its rules, which are the methods of [`Key`](super::Key). `by kind` names
/// the key that `only` and `or_for` look at, and must come before them. A key's doc comment is also
/// its description in the JSON Schema and the help line of its errors.
macro_rules! section {
    (
        $(#[doc = $doc:literal])+
        pub struct $name:ident $(by $kind:ident)? {
            $(
                $(#[doc = $key_doc:literal])+
                $key:ident: $type:ty $(=> $($rule:ident($($argument:expr),*)).+)?,
            )+
        }
    ) => {
        $(#[doc = $doc])+
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct $name {
            $($(#[doc = $key_doc])+ pub $key: $crate::section::Field<$type>,)+
        }

        const _: () = {
            use std::sync::LazyLock;
            use $crate::findings::Findings;
            use $crate::section::{Entries, Key, Keys, Site, key_name};
            use $crate::source::Span;

            struct Rules {
                $($key: Key<$type>,)+
            }

            static RULES: LazyLock<Rules> = LazyLock::new(|| Rules {
                $($key: Key::<$type>::new(key_name!($key), concat!($($key_doc),+))
                    $($(.$rule($($argument),*))+)?,)+
            });

            impl $name {
                fn site(&self, span: Option<Span>) -> Site {
                    let kind = None $(.or(self.$kind.copied().map(|kind| {
                        (key_name!($kind), $crate::section::Choice::word(kind))
                    })))?;
                    Site { span, kind }
                }
            }

            impl Keys for $name {
                const NAME: &str = stringify!($name);
                const DOC: &str = concat!($($doc),+);
                const KEYS: &[&str] = &[$(key_name!($key)),+];

                fn read_keys(entries: &Entries, findings: &mut Findings) -> Self {
                    Self { $($key: entries.read(key_name!($key), findings),)+ }
                }

                fn check_keys(&mut self, span: Option<Span>, findings: &mut Findings) {
                    let rules = &*RULES;
                    $(
                        let site = self.site(span);
                        rules.$key.check(&mut self.$key, &site, findings);
                    )+
                }

                fn write_keys(&self, map: &mut serde_json::Map<String, serde_json::Value>) {
                    $(self.$key.write_into(key_name!($key), map);)+
                }

                fn is_empty(&self) -> bool {
                    $(!self.$key.is_written())&&+
                }

                fn describe_keys(
                    schemas: &mut $crate::schema::KeySchemas,
                    generator: &mut schemars::SchemaGenerator,
                ) {
                    $(schemas.kind_key = key_name!($kind);)?
                    $(RULES.$key.describe(schemas, generator);)+
                }
            }
        };
    };
}

/// A field's name as a key: `packet_size` is `packet-size`, and `r#for` is `for`.
macro_rules! key_name {
    (r#for) => {
        "for"
    };
    ($field:ident) => {
        const {
            const FIELD: &str = stringify!($field);
            const KEY: &[u8] = &$crate::section::spell::<{ FIELD.len() }>(FIELD);
            match str::from_utf8(KEY) {
                Ok(key) => key,
                Err(_) => panic!("a field's name is ASCII"),
            }
        }
    };
}

pub(crate) const fn spell<const LENGTH: usize>(field: &str) -> [u8; LENGTH] {
    let mut key = [0; LENGTH];
    let mut index = 0;
    while index < LENGTH {
        key[index] = match field.as_bytes()[index] {
            b'_' => b'-',
            byte => byte,
        };
        index += 1;
    }
    key
}

/// Declares an enum whose values are written as words.
macro_rules! choice {
    (
        $(#[doc = $doc:literal])+
        pub enum $name:ident { $($(#[doc = $word_doc:literal])* $variant:ident = $word:literal,)+ }
        $(refusing $refused:expr;)?
    ) => {
        $(#[doc = $doc])+
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($(#[doc = $word_doc])* $variant,)+
        }

        $crate::section::words!($name { $($variant = $word,)+ } $(refusing $refused)?);
    };
}

/// Gives words to the values of an enum that is declared elsewhere.
macro_rules! words {
    ($name:ty { $($variant:ident = $word:literal,)+ } $(refusing $refused:expr)?) => {
        impl $crate::section::Choice for $name {
            const ALL: &[Self] = &[$(Self::$variant),+];
            $(const REFUSED: &[(&str, &str)] = $refused;)?

            fn word(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl $crate::section::Written for $name {
            fn read(
                node: &$crate::tree::Node,
                findings: &mut $crate::findings::Findings,
            ) -> Option<Self> {
                $crate::section::read_word(node, findings)
            }

            fn write(&self) -> serde_json::Value {
                $crate::section::Choice::word(*self).into()
            }

            fn schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({ "enum": [$($word),+] })
            }
        }
    };
}

pub(crate) use {choice, key_name, section, words};
