//! The declarations that the document's types are written in.

/// Declares a map of a file as a struct of [`Field`](super::Field)s, in format order.
///
/// After a key's type come its rules, which are the methods of [`Key`](super::Key). `by kind` names
/// the key that `only` and `or_for` look at, and must come before them. `with part: Other` adds the
/// keys of another declaration to the same map. A key's doc comment is also its description in the
/// JSON Schema and the help line of its errors.
macro_rules! section {
    (
        spelt by $key_name:ident;
        $(#[doc = $doc:literal])+
        $vis:vis struct $name:ident $(by $kind:ident)? $(with $($part:ident: $part_type:ident),+)? {
            $(
                $(#[doc = $key_doc:literal])+
                $key:ident: $type:ty $(=> $($rule:ident($($argument:expr),*)).+)?,
            )*
        }
    ) => {
        $(#[doc = $doc])+
        #[derive(Clone, Debug, Default, PartialEq)]
        $vis struct $name {
            $($(#[doc = $key_doc])+ $vis $key: $crate::section::Field<$type>,)*
            $($(pub(crate) $part: $part_type,)+)?
        }

        const _: () = {
            use $crate::findings::Findings;
            use $crate::section::{Entries, KeyOutline, Keys};
            use $crate::source::Span;

            #[allow(dead_code, reason = "a map that is made of parts has no keys of its own")]
            struct Rules {
                $($key: $crate::section::Key<$type>,)*
            }

            #[allow(dead_code, reason = "as above")]
            static RULES: std::sync::LazyLock<Rules> = std::sync::LazyLock::new(|| Rules {
                $($key: <$crate::section::Key<$type>>::new(
                    $crate::section::$key_name!($key),
                    concat!($($key_doc),+),
                )$($(.$rule($($argument),*))+)?,)*
            });

            impl $name {
                #[allow(dead_code, reason = "as above")]
                fn site(&self, span: Option<Span>) -> $crate::section::Site {
                    let kind = None $(.or(self.$kind.copied().map(|kind| {
                        ($crate::section::$key_name!($kind), $crate::section::Choice::word(kind))
                    })))?;
                    $crate::section::Site { span, kind }
                }
            }

            impl Keys for $name {
                const NAME: &str = stringify!($name);
                const DOC: &str = concat!($($doc),+);

                fn has_key(key: &str) -> bool {
                    [$($crate::section::$key_name!($key)),*].contains(&key)
                        $($(|| $part_type::has_key(key))+)?
                }

                fn read_keys(entries: &Entries, findings: &mut Findings) -> Self {
                    Self {
                        $($key: entries.read($crate::section::$key_name!($key), findings),)*
                        $($($part: $part_type::read_keys(entries, findings),)+)?
                    }
                }

                fn check_keys(&mut self, span: Option<Span>, findings: &mut Findings) {
                    $(
                        let site = self.site(span);
                        RULES.$key.check(&mut self.$key, &site, findings);
                    )*
                    $($(self.$part.check_keys(span, findings);)+)?
                }

                fn write_keys(&self, map: &mut serde_json::Map<String, serde_json::Value>) {
                    $(RULES.$key.write(&self.$key, map);)*
                    $($(self.$part.write_keys(map);)+)?
                }

                fn is_empty(&self) -> bool {
                    ![$(self.$key.is_written()),*].contains(&true) $($(&& self.$part.is_empty())+)?
                }

                fn describe_keys(
                    schemas: &mut $crate::schema::KeySchemas,
                    generator: &mut schemars::SchemaGenerator,
                ) {
                    $(schemas.kind_key = $crate::section::$key_name!($kind);)?
                    $(RULES.$key.describe(schemas, generator);)*
                    $($($part_type::describe_keys(schemas, generator);)+)?
                }

                fn outlines() -> Vec<KeyOutline> {
                    let own = [$(RULES.$key.outline()),*].into_iter();
                    own$($(.chain($part_type::outlines()))+)?.collect()
                }
            }
        };
    };
    (#[doc = $doc:literal] $($declaration:tt)+) => {
        $crate::section::section! { spelt by key_name; #[doc = $doc] $($declaration)+ }
    };
}

/// A field's name as a key of an experiment.
macro_rules! snake_name {
    (dollar_schema) => {
        "$schema"
    };
    (r#type) => {
        "type"
    };
    ($field:ident) => {
        stringify!($field)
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
        $vis:vis enum $name:ident {
            $($(#[doc = $word_doc:literal])* $variant:ident = $word:literal,)+
        }
        $(refusing $refused:expr;)?
    ) => {
        $(#[doc = $doc])+
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        $vis enum $name {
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

            fn outline() -> $crate::section::Outline {
                $crate::section::Outline::Choice { words: vec![$($word),+] }
            }
        }
    };
}

pub(crate) use {choice, key_name, section, snake_name, words};
