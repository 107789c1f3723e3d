//! The way from a document's root to the node in hand.

use std::fmt;

/// Lives on the stack of a walk, and costs nothing until it is printed as `workloads[1].stop`.
#[derive(Clone, Copy)]
pub(crate) enum Trail<'a> {
    Root,
    Key(&'a Trail<'a>, &'a str),
    Index(&'a Trail<'a>, usize),
}

impl fmt::Display for Trail<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Keys are cut, or one huge key would be copied for each problem beneath it.
        match self {
            Self::Root => Ok(()),
            Self::Key(Self::Root, key) => write!(f, "{key:.64}"),
            Self::Key(parent, key) => write!(f, "{parent}.{key:.64}"),
            Self::Index(parent, index) => write!(f, "{parent}[{index}]"),
        }
    }
}
