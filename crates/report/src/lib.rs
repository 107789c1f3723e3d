//! Shows results: on a terminal, and as Markdown, HTML, JUnit XML and CSV.
//!
//! A report computes no metric and reads no file and no clock, so the same record always gives
//! the same bytes.
//!
//! `content` words and tabulates a record once. [`terminal`] shows the least that answers "did it
//! pass, and why not"; `page` lays out everything, for [`markdown`], [`html`] and [`svg`].
//! [`junit`] reads only the result tree, as does `overview`, which sums up a whole command.

mod account;
mod content;
pub mod csv;
pub mod github;
pub mod html;
pub mod junit;
pub mod markdown;
pub mod number;
mod overview;
mod page;
mod plot;
mod problem;
pub mod svg;
mod table;
pub mod terminal;
mod text;

pub use content::sweep::grid::Arrangement;
pub use overview::Pages;
pub use page::Plot;
pub use table::{Cell, Table, Tone};
pub use text::{command_line, printable};
