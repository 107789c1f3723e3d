//! Who is connected, what each has subscribed to, and so who gets a message.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use wiretrial_expr::TopicFilter;
use wiretrial_host::{Host, Signal};

use super::filters::{Filters, MOST_LEVELS};
use super::outbox::{Delivery, Manner, Outbox};
use super::parcel::Parcel;
use super::retained::Retained;
use crate::mqtt::codec::{self, Publish, RetainHandling, SubscribeAckReason, SubscriptionOptions};

pub(super) const MOST_SUBSCRIPTIONS: usize = 100;

pub(super) struct Router {
    host: Host,
    /// By a number that is never used again.
    members: BTreeMap<u64, Member>,
    last_number: u64,
    by_client_id: BTreeMap<Rc<str>, u64>,
    filters: Filters<Grant>,
    retained: Retained,
    /// Kept between messages for its capacity.
    matches: Vec<Grant>,
}

pub(super) struct Member {
    pub client_id: Rc<str>,
    pub outbox: Rc<Outbox>,
    pub will: Option<Publish>,
    /// Ends its session.
    pub dismissal: Signal,
    pub filters: BTreeSet<Box<str>>,
}

#[derive(Clone)]
struct Grant {
    member: u64,
    outbox: Rc<Outbox>,
    options: SubscriptionOptions,
}

/// What came of some deliveries.
#[derive(Default)]
pub(super) struct Aftermath {
    pub missed: u64,
    /// Those that a publisher should wait for.
    pub crowded: Vec<Rc<Outbox>>,
}

impl Aftermath {
    fn deliver(&mut self, outbox: &Rc<Outbox>, parcel: &mut Parcel, manner: Manner) {
        match outbox.deliver(parcel, manner) {
            Delivery::Taken => {}
            Delivery::Crowded => self.crowded.push(outbox.clone()),
            Delivery::Missed => self.missed += 1,
        }
    }
}

impl Router {
    pub(super) fn new(host: Host) -> Self {
        Self {
            host,
            members: BTreeMap::new(),
            last_number: 0,
            by_client_id: BTreeMap::new(),
            filters: Filters::default(),
            retained: Retained::default(),
            matches: Vec::new(),
        }
    }

    pub(super) fn holder_of(&self, client_id: &str) -> Option<u64> {
        self.by_client_id.get(client_id).copied()
    }

    /// An id that no member has.
    pub(super) fn spare_client_id(&self) -> Rc<str> {
        let mut id = format!("auto-{}", self.last_number + 1);
        while self.holder_of(&id).is_some() {
            id.push('+');
        }
        id.into()
    }

    /// Gives its number. Its client id must be free.
    pub(super) fn add(&mut self, member: Member) -> u64 {
        self.last_number += 1;
        self.by_client_id.insert(member.client_id.clone(), self.last_number);
        self.members.insert(self.last_number, member);
        self.last_number
    }

    pub(super) fn remove(&mut self, number: u64) -> Option<Member> {
        let member = self.members.remove(&number)?;
        self.by_client_id.remove(&member.client_id);
        member.filters.iter().for_each(|filter| self.filters.remove(filter, number));
        Some(member)
    }

    /// Gives the answer, and the filter if retained messages are to be replayed for it.
    pub(super) fn subscribe(
        &mut self,
        number: u64,
        text: &str,
        options: SubscriptionOptions,
    ) -> (SubscribeAckReason, Option<TopicFilter>) {
        let filter =
            TopicFilter::parse(text).ok().filter(|_| text.split('/').count() <= MOST_LEVELS);
        let (Some(filter), Some(member)) = (filter, self.members.get_mut(&number)) else {
            return (SubscribeAckReason::TopicFilterInvalid, None);
        };
        if text.starts_with("$share/") {
            return (SubscribeAckReason::SharedSubscriptionNotSupported, None);
        }
        if member.filters.len() == MOST_SUBSCRIPTIONS && !member.filters.contains(text) {
            return (SubscribeAckReason::QuotaExceeded, None);
        }
        let is_new = member.filters.insert(text.into());
        let grant = Grant { member: number, outbox: member.outbox.clone(), options };
        self.filters.insert(text, number, grant);
        let replays = match options.retain_handling {
            RetainHandling::AtSubscribe => true,
            RetainHandling::AtSubscribeNew => is_new,
            RetainHandling::NoAtSubscribe => false,
        };
        (codec::granted(options.qos), replays.then_some(filter))
    }

    /// Says whether there was such a subscription.
    pub(super) fn unsubscribe(&mut self, number: u64, filter: &str) -> bool {
        self.filters.remove(filter, number);
        self.members.get_mut(&number).is_some_and(|member| member.filters.remove(filter))
    }

    pub(super) fn replay(
        &self,
        to: &Rc<Outbox>,
        filter: &TopicFilter,
        qos: codec::QoS,
    ) -> Aftermath {
        let mut aftermath = Aftermath::default();
        for kept in self.retained.matching(filter, self.host.now()) {
            let manner = Manner { qos: qos.min(kept.publish.qos), retain: true };
            aftermath.deliver(to, &mut Parcel::of_kept(kept), manner);
        }
        aftermath
    }

    /// A client whose filters overlap gets the message once, at the highest of their QoS.
    pub(super) fn route(&mut self, publish: &Publish, sender: Option<u64>) -> Aftermath {
        let Self { matches, filters, .. } = self;
        filters.each_match(&publish.topic, &mut |grant| {
            if !(grant.options.no_local && sender == Some(grant.member)) {
                matches.push(grant.clone());
            }
        });
        matches.sort_unstable_by_key(|it| (it.member, std::cmp::Reverse(it.options.qos)));
        matches.dedup_by_key(|grant| grant.member);

        let mut parcel = Parcel::new(publish, matches.len());
        if publish.retain {
            self.retained.replace(parcel.keep(), self.host.now());
        }
        let mut aftermath = Aftermath::default();
        for Grant { outbox, options, .. } in matches.drain(..) {
            let retain = publish.retain && options.retain_as_published;
            let manner = Manner { qos: options.qos.min(publish.qos), retain };
            aftermath.deliver(&outbox, &mut parcel, manner);
        }
        aftermath
    }
}
