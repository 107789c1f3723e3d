//! What the MQTT waits listen to. Unlike the other sources, these take traffic to open.

use std::collections::BTreeMap;
use std::rc::Rc;

use futures_util::future::join_all;
use wiretrial_base::Diagnostic;
use wiretrial_format::experiment::plan::{MqttSubscription, NodeIndex, Step};
use wiretrial_protocol::mqtt::{self, Broker, Subscription};

use super::Stage;
use crate::experiment::branch::Branch;
use crate::experiment::inbox::Inbox;
use crate::experiment::message::{Content, Message, Sender};
use crate::experiment::{Result, is_local};

/// By broker, filter and QoS.
#[derive(Default)]
pub(super) struct Subscriptions(BTreeMap<(Broker, String, u8), (Subscription, Rc<Inbox>)>);

impl Subscriptions {
    pub(super) async fn close(self) {
        join_all(self.0.into_values().map(|(subscription, _)| subscription.close())).await;
    }
}

impl Stage {
    pub(in crate::experiment) async fn subscribe(&mut self) -> Result<()> {
        let plan = self.plan.clone();
        for (index, node) in plan.nodes.iter().enumerate() {
            let Step::WaitMqtt(wait) = &node.step else { continue };
            match self.subscribe_to(index, &wait.source).await {
                Ok(inbox) => drop(self.sources.inboxes.insert(index, inbox)),
                Err(problem) if is_local(&problem) => return Err(node.place.blame(problem)),
                // That is a verdict on the broker, so it takes a run to tell it.
                Err(problem) => {
                    self.unsubscribed = Some((index, problem));
                    break;
                }
            }
        }
        Ok(())
    }

    async fn subscribe_to(
        &mut self,
        index: NodeIndex,
        plan: &MqttSubscription,
    ) -> Result<Rc<Inbox>> {
        let (topic, qos) = (plan.filter.as_str(), plan.qos);
        let (node, nothing) = (&self.plan.nodes[index], Branch::new(self.sequence.now()));
        let broker = self.with_filling(node, &nothing, 1, |it| Broker::fill(&plan.broker, it))?;
        let key = (broker, topic.to_owned(), qos);
        if let Some((_, inbox)) = self.subscriptions.0.get(&key) {
            return Ok(inbox.clone());
        }
        let (broker, context) = (&key.0, self.context.with_source("experiment-wait"));
        let inbox = Inbox::new(&self.sequence, format!("{topic} at {}", broker.address));
        let from = Sender::Named(broker.address.to_string().into());
        let (filled, broken) = (inbox.clone(), inbox.clone());
        let on_message = move |message: mqtt::Message, frame| {
            let (topic, payload) = (message.topic.to_owned(), message.payload.to_vec());
            let content = Content::Publication { topic, payload };
            filled.deliver(Message { from: from.clone(), frame, content });
        };
        let on_break = move |cause: Diagnostic| broken.close(cause);
        let opened = Subscription::open(&context, broker, topic, qos, on_message, on_break);
        let opened = Box::pin(opened).await.map_err(|it| plan.broker.address.place().blame(it))?;
        self.subscriptions.0.insert(key, (opened, inbox.clone()));
        Ok(inbox)
    }
}
