//! What became of the frames that a direction was offered.

use std::ops::{AddAssign, Sub};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Every reason for which the network loses a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DropCause {
    Listed,
    Loss,
    TooBig,
    Overflow,
    Aqm,
    Outage,
    Down,
    Corrupted,
    NoRoute,
    Ttl,
    Unsettled,
}

impl DropCause {
    pub const ALL: [Self; 11] = [
        Self::Listed,
        Self::Loss,
        Self::TooBig,
        Self::Overflow,
        Self::Aqm,
        Self::Outage,
        Self::Down,
        Self::Corrupted,
        Self::NoRoute,
        Self::Ttl,
        Self::Unsettled,
    ];

    /// Finishes the sentence "12 frames were lost …".
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Listed => "as listed in `drop`",
            Self::Loss => "by the loss model",
            Self::TooBig => "for exceeding the MTU",
            Self::Overflow => "at a full queue",
            Self::Aqm => "by active queue management",
            Self::Outage => "in an outage",
            Self::Down => "when the link went down",
            Self::Corrupted => "to corruption",
            Self::NoRoute => "for want of a route at the far end",
            Self::Ttl => "when their time to live ran out",
            Self::Unsettled => "still on the link when the run ended",
        }
    }
}

/// Defines [`Counters`] and its list of names from one list of fields.
macro_rules! counters {
    ($($(#[$doc:meta])* $field:ident),* $(,)?) => {
        /// The frames of one direction. Once it is empty, `sent + duplicated = delivered + dropped`.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        pub struct Counters {
            $($(#[$doc])* pub $field: u64,)*
        }

        impl Counters {
            pub const NAMES: &[&str] = &[$(stringify!($field)),*];

            /// In the order of [`Self::NAMES`].
            pub fn values(&self) -> [u64; Self::NAMES.len()] {
                [$(self.$field),*]
            }
        }

        impl AddAssign for Counters {
            fn add_assign(&mut self, other: Self) {
                $(self.$field += other.$field;)*
            }
        }

        impl Sub for Counters {
            type Output = Self;

            fn sub(self, earlier: Self) -> Self {
                Self { $($field: self.$field - earlier.$field),* }
            }
        }
    };
}

counters! {
    /// Offered to the direction.
    sent,
    /// Handed to the far node, and by a router onwards.
    delivered,
    /// Ethernet frame bytes of those.
    delivered_bytes,
    /// Copies that the direction added.
    duplicated,
    /// Had a bit flipped, whether or not that lost them.
    corrupted,
    /// Marked "congestion experienced" in place of a drop.
    marked,
    /// Left ahead of a frame that was sent before them.
    overtook,
    /// The sum of the counters that follow `lost_in_queue`.
    dropped,
    /// `dropped_overflow + dropped_aqm`.
    lost_in_queue,
    dropped_listed,
    dropped_loss,
    dropped_too_big,
    dropped_overflow,
    dropped_aqm,
    dropped_outage,
    dropped_down,
    dropped_corrupted,
    dropped_no_route,
    dropped_ttl,
    dropped_unsettled,
}

impl Counters {
    pub fn dropped_by(mut self, cause: DropCause) -> u64 {
        *self.of_cause(cause)
    }

    pub fn count_drops(&mut self, cause: DropCause, frames: u64) {
        *self.of_cause(cause) += frames;
        self.dropped += frames;
        if matches!(cause, DropCause::Overflow | DropCause::Aqm) {
            self.lost_in_queue += frames;
        }
    }

    fn of_cause(&mut self, cause: DropCause) -> &mut u64 {
        match cause {
            DropCause::Listed => &mut self.dropped_listed,
            DropCause::Loss => &mut self.dropped_loss,
            DropCause::TooBig => &mut self.dropped_too_big,
            DropCause::Overflow => &mut self.dropped_overflow,
            DropCause::Aqm => &mut self.dropped_aqm,
            DropCause::Outage => &mut self.dropped_outage,
            DropCause::Down => &mut self.dropped_down,
            DropCause::Corrupted => &mut self.dropped_corrupted,
            DropCause::NoRoute => &mut self.dropped_no_route,
            DropCause::Ttl => &mut self.dropped_ttl,
            DropCause::Unsettled => &mut self.dropped_unsettled,
        }
    }
}
