//! The last retained message of each topic.

use std::collections::BTreeMap;
use std::rc::Rc;

use wiretrial_base::Time;
use wiretrial_expr::TopicFilter;

use super::parcel::Kept;

const MOST_TOPICS: usize = 1000;
const MOST_BYTES: usize = 16 << 20;

#[derive(Default)]
pub(super) struct Retained {
    /// With the time at which each expires.
    by_topic: BTreeMap<Box<str>, (Rc<Kept>, Time)>,
    bytes: usize,
}

impl Retained {
    /// The topic's former message goes in any case. The new one stays if it has a payload and fits.
    pub(super) fn replace(&mut self, kept: Rc<Kept>, now: Time) {
        let publish = &kept.publish;
        if let Some((former, _)) = self.by_topic.remove(&*publish.topic) {
            self.bytes -= former.size;
        }
        let fits = self.by_topic.len() < MOST_TOPICS && self.bytes + kept.size <= MOST_BYTES;
        if fits && !publish.payload.is_empty() {
            let life = publish.properties.as_ref().and_then(|it| it.message_expiry_interval);
            let expiry = life.map_or(Time::NEVER, |it| now + Time::from_secs(it.get().into()));
            self.bytes += kept.size;
            self.by_topic.insert((*publish.topic).into(), (kept, expiry));
        }
    }

    /// In the order of their topics.
    pub(super) fn matching(
        &self,
        filter: &TopicFilter,
        now: Time,
    ) -> impl Iterator<Item = &Rc<Kept>> {
        let live = self.by_topic.iter().filter(move |(_, (_, expiry))| now < *expiry);
        live.filter(|(topic, _)| filter.matches(topic)).map(|(_, (kept, _))| kept)
    }
}
