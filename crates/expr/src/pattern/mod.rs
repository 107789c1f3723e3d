//! What decides whether a message is the one that a wait or a rule is for.

mod compiling;
mod osc;
mod payload;
mod route;
mod topic;

pub use self::compiling::{regex, with_regex_budget};
pub use self::osc::OscPattern;
pub use self::payload::{Match, Matcher, Mode};
pub use self::route::RoutePath;
pub use self::topic::TopicFilter;
