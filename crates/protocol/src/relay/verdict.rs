//! What became of a datagram or chunk, in the Inspector's words.

use std::fmt;

use wiretrial_base::Time;
use wiretrial_record::experiment::Direction;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Way {
    ToTarget,
    ToClient,
}

impl Way {
    /// Also keys its seed streams.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::ToTarget => "client→target",
            Self::ToClient => "target→client",
        }
    }

    pub(super) fn direction(self) -> Direction {
        match self {
            Self::ToTarget => Direction::Tx,
            Self::ToClient => Direction::Rx,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Forwarded {
        after: Time,
        corrupted: bool,
        reordered: bool,
        /// Which of a duplicate's two, from 1.
        copy: Option<u8>,
    },
    /// With its cause: `loss`, `burst` or `offline`.
    Dropped(&'static str),
    Throttled,
    Reset,
    HalfOpen,
}

impl Verdict {
    /// Whole, and only once.
    pub(super) fn forwarded(after: Time) -> Self {
        Self::Forwarded { after, corrupted: false, reordered: false, copy: None }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Forwarded { after, corrupted, reordered, copy } => {
                write!(f, "forwarded +{}ms", after.as_millis())?;
                f.write_str(if corrupted { " · corrupted" } else { "" })?;
                f.write_str(if reordered { " · reordered" } else { "" })?;
                copy.map_or(Ok(()), |copy| write!(f, " · copy {copy}/2"))
            }
            Self::Dropped(cause) => write!(f, "dropped ({cause})"),
            Self::Throttled => f.write_str("throttled"),
            Self::Reset => f.write_str("reset"),
            Self::HalfOpen => f.write_str("half-open"),
        }
    }
}
