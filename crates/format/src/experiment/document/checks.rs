//! The keys of the nodes that send nothing: checks, data and flow.

use wiretrial_expr::Op;

use super::{LONGEST_PAUSE_MS, LONGEST_TIMEOUT_MS, StepText};
use crate::section::choice;

choice! {
    /// A part of a response.
    pub(crate) enum ResponsePart {
        Status = "status",
        Header = "header",
        Body = "body",
        Json = "json",
        Regex = "regex",
    }
}

keys! {
    /// The status of the last response.
    struct Status {
        /// The HTTP status.
        status: u64 => required().within(100, 599).fresh(|| 200.into()),
    }

    /// A check on the body of the last response.
    struct AssertBody {
        /// The text to find, in the same letter case.
        contains: StepText => required().fresh(|| "ok".into()),
    }

    /// A check on a header of the last response.
    struct AssertHeader {
        /// The header's name, in any letter case. The first of that name counts.
        name: StepText => required().fresh(|| "Content-Type".into()),
        /// The text to find in its value. If empty, the header only has to be there.
        contains: StepText => required().fresh(|| "json".into()),
    }

    /// A check on how long the last response took.
    struct AssertLatency {
        /// The longest time from the request's start to the last byte of the response.
        max_ms: u64 => required().within(1, LONGEST_TIMEOUT_MS).fresh(|| 1000.into()),
    }

    /// A comparison of two texts, as numbers where both are.
    struct Test {
        /// The left side.
        value: StepText => required().fresh(|| "{{counter}}".into()),
        /// How the sides are compared. `matches` takes a regular expression.
        op: Op => required().fresh(|| "eq".into()),
        /// The right side, which `empty` and `not_empty` do not need.
        expected: StepText => or("".into()).fresh(|| "1".into()),
    }

    /// A part of the last response to keep.
    struct Extract {
        /// The variable that gets the value.
        variable: String => required().fresh(|| "value".into()),
        /// Where the value is.
        from: ResponsePart => required().fresh(|| "json".into()),
        /// The header's name, the JSON path, or the regular expression whose first group is taken.
        expr: String => or(String::new()).fresh(|| "$.id".into()),
    }

    /// A line in the timeline.
    struct Log {
        /// The text, of up to 10,000 characters.
        message: StepText => required().fresh(|| "Reached {{node.id}}".into()),
    }

    /// A pause.
    struct Delay {
        /// How long it lasts.
        ms: u64 => required().within(0, LONGEST_PAUSE_MS).fresh(|| 300.into()),
    }

    /// When a loop ends.
    struct Loop {
        /// How often the body may run.
        max: u64 => required().within(1, 1000).fresh(|| 5.into()),
        /// What ends the loop by `done`, asked each time that the body returns. If it never holds,
        /// the loop leaves by `limit`, or fails.
        until: Test,
    }
}
