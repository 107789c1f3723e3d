//! An MQTT broker for clients of versions 3.1, 3.1.1 and 5.
//!
//! It keeps nothing for a client that is away, so every session is a clean one and no message is
//! ever sent twice. Of version 5 it leaves out shared subscriptions, subscription identifiers, topic
//! aliases and extended authentication, and its CONNACK says so.

mod filters;
mod inbound;
mod outbox;
mod parcel;
mod retained;
mod router;
mod rules;
mod session;

use std::cell::RefCell;
use std::rc::Rc;

use wiretrial_format::experiment::plan::{MqttService, Retained};
use wiretrial_host::TcpListener;

use self::outbox::Outbox;
use self::router::{Aftermath, Router};
use super::connections::accept_between_outages;
use super::core::Core;
use crate::mqtt::Message;
use crate::mqtt::codec::{Disconnect, DisconnectReasonCode, Packet, Publish};

struct Broker {
    core: Rc<Core>,
    service: MqttService,
    router: RefCell<Router>,
}

pub(super) async fn serve(core: Rc<Core>, listener: TcpListener, service: MqttService) {
    let mut router = Router::new(core.host().clone());
    for Retained { topic, payload, qos } in &service.retained {
        let message = Message { topic, payload: payload.as_bytes(), qos: *qos, retain: true };
        router.route(&message.to_publish(), None);
    }
    let broker = Rc::new(Broker { core: core.clone(), service, router: RefCell::new(router) });
    let serve = |stream, from| session::serve(broker.clone(), stream, from);
    accept_between_outages(&core, listener, serve).await;
}

impl Broker {
    /// Gives the outboxes that the publisher should wait for.
    fn route(&self, publish: &Publish, sender: Option<u64>) -> Vec<Rc<Outbox>> {
        let aftermath = self.router.borrow_mut().route(publish, sender);
        self.count(aftermath)
    }

    fn count(&self, Aftermath { missed, crowded }: Aftermath) -> Vec<Rc<Outbox>> {
        self.core.counts.borrow_mut().missed += missed;
        crowded
    }

    /// Ends a member's session, if it still has one. Only a client that took its leave in the normal
    /// way is spared its will.
    fn dismiss(&self, number: u64, reason_code: DisconnectReasonCode) {
        use DisconnectReasonCode::{DisconnectWithWillMessage, NormalDisconnection};

        let Some(member) = self.router.borrow_mut().remove(number) else { return };
        if !matches!(reason_code, NormalDisconnection | DisconnectWithWillMessage) {
            member.outbox.send(Packet::Disconnect(Disconnect::new(reason_code)));
        }
        self.core.counts.borrow_mut().missed += member.outbox.close();
        member.dismissal.raise();
        if let Some(will) = member.will
            && reason_code != NormalDisconnection
            && self.core.down().is_none()
        {
            self.route(&will, None);
        }
    }
}
