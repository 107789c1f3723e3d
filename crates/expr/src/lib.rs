//! The small languages inside an experiment: `{{templates}}`, comparisons, JSON paths and patterns,
//! and the masking of the secrets that templates bring in.

pub mod codes;
mod compare;
mod draws;
pub mod hex;
mod json;
mod json_path;
mod late;
mod name;
mod pattern;
mod secrets;
mod template;

pub use compare::{Comparison, Op};
pub use draws::{Draws, Purpose};
pub use json::{json_text, read_json};
pub use json_path::{JsonPath, Step};
pub use late::Late;
pub use name::{NameFault, RESERVED_NAMES, check_name, is_identifier};
pub use pattern::{
    Match, Matcher, Mode, OscPattern, RoutePath, TopicFilter, regex, with_regex_budget,
};
pub use secrets::{MASK, MaskedStream, Secrets};
pub use template::{Filling, Found, Need, Params, Template, Values};

pub const CODE_LISTS: &[&[wiretrial_base::Code]] = &[codes::CODES];

type Result<T> = std::result::Result<T, wiretrial_base::Diagnostic>;
