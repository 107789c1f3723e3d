//! The OSC and UDP emulators.

use std::io::ErrorKind;
use std::net::SocketAddr;
use std::rc::Rc;

use wiretrial_base::{Diagnostic, Time};
use wiretrial_format::experiment::plan::{OscRule, Service, UdpRule};
use wiretrial_host::UdpSocket;

use super::core::Core;
use super::note::Note;
use super::{MessageView, PayloadView, summary};
use crate::osc::{self, Message};
use crate::transport;
use crate::transport::PAUSE_AFTER_ERROR;

pub(super) async fn serve(core: Rc<Core>, socket: Rc<UdpSocket>, service: Service) {
    let server = Server { core, socket };
    loop {
        let (datagram, from) = match server.socket.receive().await {
            Ok(received) => received,
            // Some systems tell here that an earlier reply found nobody.
            Err(error) if error.kind() == ErrorKind::ConnectionReset => continue,
            Err(_) => {
                server.core.host().sleep(PAUSE_AFTER_ERROR).await;
                continue;
            }
        };
        if let Some(observer) = &server.core.observers.borrow().datagram {
            observer(&datagram, from);
        }
        match &service {
            Service::Osc(rules) => server.answer_packet(rules, &datagram, from).await,
            Service::Udp(rules) => server.answer_datagram(rules, &datagram, from).await,
            _ => unreachable!("its transport is TCP"),
        }
    }
}

#[derive(Clone)]
struct Server {
    core: Rc<Core>,
    socket: Rc<UdpSocket>,
}

impl Server {
    async fn answer_packet(&self, rules: &[OscRule], datagram: &[u8], from: SocketAddr) {
        let Some(messages) = osc::decode(datagram) else {
            return self.answer_datagram(&[], datagram, from).await;
        };
        let core = &self.core;
        for message in &messages {
            let note = || Note { request: message.to_string(), bytes: datagram, ..Note::default() };
            let found = rules.iter().enumerate().filter(|it| message.matches(&it.1.pattern));
            let Some((index, rule)) = self.first_while_up(found, from, note) else { continue };
            let hit = core.hit(index);
            let note = || Note { rule: hit.rule, ..note() };
            let Some(reply) = &rule.reply else {
                core.tell(from, note);
                continue;
            };
            let delay = core.delay(hit, rule.delay);
            let request = MessageView { message, from: &from };
            let sent = async {
                let reply = core.fill(hit, &request, |filling| Message::fill(reply, filling))?;
                self.reply(&osc::encode(&reply), rule.to.unwrap_or(from), delay).await?;
                Ok(reply)
            };
            let sent = sent.await;
            core.tell(from, || {
                note().of_reply(sent, delay, |it| it.summary(&core.context.secrets))
            });
        }
    }

    async fn answer_datagram(&self, rules: &[UdpRule], bytes: &[u8], from: SocketAddr) {
        let (core, secrets) = (&self.core, &*self.core.context.secrets);
        let note = || Note { request: summary(bytes, secrets), bytes, ..Note::default() };
        let found = rules.iter().enumerate();
        let found =
            found.filter_map(|(index, rule)| Some((index, rule, rule.matcher.find(bytes)?)));
        let Some((index, rule, matched)) = self.first_while_up(found, from, note) else { return };
        let hit = core.hit(index);
        let note = || Note { rule: hit.rule, ..note() };
        let Some(reply) = &rule.reply else { return core.tell(from, note) };
        let delay = core.delay(hit, rule.delay);
        let request = PayloadView { bytes, from: &from, kind: None, matched, secrets };
        let sent = async {
            let reply = core.fill(hit, &request, |filling| reply.fill(filling))?;
            self.reply(&reply, rule.to.unwrap_or(from), delay).await?;
            Ok(reply)
        };
        let sent = sent.await;
        core.tell(from, || note().of_reply(sent, delay, |reply| summary(&reply, secrets)));
    }

    /// The first of the rules that match. A request that gets none is counted and told of.
    fn first_while_up<'a, Rule>(
        &self,
        mut matching: impl Iterator<Item = Rule>,
        from: SocketAddr,
        note: impl FnOnce() -> Note<'a>,
    ) -> Option<Rule> {
        let down = self.core.down().is_some();
        if down {
            self.core.count_down();
        } else if let Some(rule) = matching.next() {
            return Some(rule);
        } else {
            self.core.miss();
        }
        self.core.tell(from, || Note { down, ..note() });
        None
    }

    async fn reply(&self, reply: &[u8], to: SocketAddr, delay: Time) -> Result<(), Diagnostic> {
        if delay == Time::ZERO {
            return self.send(reply, to).await;
        }
        let (server, reply) = (self.clone(), reply.to_vec());
        // Its exchange has been told of by then, so a failure is only counted.
        self.core.later(delay, async move { server.send(&reply, to).await.unwrap_or(()) })
    }

    async fn send(&self, reply: &[u8], to: SocketAddr) -> Result<(), Diagnostic> {
        self.socket.send_to(reply, to).await.map_err(|error| {
            self.core.count_failed();
            transport::problem(&error, to)
        })
    }
}
