//! Telling those who watch an emulator. While nobody does, nothing is put into words.

use std::cell::LazyCell;
use std::net::SocketAddr;

use wiretrial_base::{Diagnostic, Time};
use wiretrial_format::experiment::plan::Service;
use wiretrial_record::experiment::{Direction, Exchange, Protocol, Publish};

use super::core::Core;
use super::{Request, SUMMARY_CHARACTERS};
use crate::inspector::{Sampler, Traffic};

const FRAME_GAP: Time = Time::from_millis(10);

type DatagramObserver = Box<dyn Fn(&[u8], SocketAddr)>;

pub(super) struct Observers {
    pub exchange: Option<Box<dyn Fn(Exchange)>>,
    pub wants_exchange: Box<dyn Fn() -> bool>,
    pub request: Option<Box<dyn Fn(Request)>>,
    pub datagram: Option<DatagramObserver>,
    protocol: Protocol,
    sampler: Sampler,
}

impl Observers {
    pub(super) fn new(service: &Service) -> Self {
        let protocol = match service {
            Service::Http(_) => Protocol::Http,
            Service::Osc(_) => Protocol::Osc,
            Service::Udp(_) => Protocol::Udp,
            Service::Tcp { .. } => Protocol::Tcp,
            Service::WebSocket(_) => Protocol::Ws,
            Service::Mqtt(_) => Protocol::Mqtt,
        };
        let sampler = Sampler::new(1, FRAME_GAP);
        let wants_exchange = Box::new(|| true);
        Self { exchange: None, wants_exchange, request: None, datagram: None, protocol, sampler }
    }
}

/// A request and what became of it: one exchange, and one frame. Its texts are masked and cut
/// when it is told.
#[derive(Default)]
pub(super) struct Note<'a> {
    /// In a few words.
    pub request: String,
    /// From 1.
    pub rule: Option<usize>,
    /// In a few words; empty if nothing is sent.
    pub reply: String,
    pub status: Option<u16>,
    pub fault: Option<&'static str>,
    pub down: bool,
    pub delay: Time,
    pub error: Option<Diagnostic>,
    /// The rest is for the frame.
    pub bytes: &'a [u8],
    pub detail: Option<String>,
    pub publish: Option<Publish>,
}

impl Core {
    #[inline]
    pub(super) fn tell<'a>(&self, from: SocketAddr, note: impl FnOnce() -> Note<'a>) {
        let (observers, secrets) = (self.observers.borrow(), &self.context.secrets);
        let note = LazyCell::new(note);
        self.context.capture_sampled(&observers.sampler, || Traffic {
            proto: observers.protocol,
            dir: Direction::Rx,
            local: self.address.to_string(),
            remote: from.to_string(),
            bytes: note.bytes.into(),
            size: None,
            summary: note.request.clone(),
            detail: note.detail.clone(),
            verdict: Some(note.verdict()),
            publish: note.publish.clone(),
        });
        if let Some(observer) = &observers.exchange
            && (observers.wants_exchange)()
        {
            observer(Exchange {
                ts: self.host().unix_ms(),
                from: from.to_string(),
                request: secrets.excerpt(&note.request, SUMMARY_CHARACTERS),
                rule: note.rule,
                reply: secrets.excerpt(&note.reply, SUMMARY_CHARACTERS),
                status: note.status,
                fault: note.fault.map(str::to_owned),
                down: note.down,
                ms: note.delay.as_millis(),
                error: note.error.clone().map(|error| secrets.mask_problem(error).into()),
            });
        }
    }
}

impl Note<'_> {
    /// With the reply that is sent after `delay`, or with why there is none.
    pub(super) fn of_reply<Reply>(
        self,
        reply: Result<Reply, Diagnostic>,
        delay: Time,
        summary: impl FnOnce(Reply) -> String,
    ) -> Self {
        match reply {
            Ok(reply) => Self { reply: summary(reply), delay, ..self },
            Err(error) => Self { error: Some(error), ..self },
        }
    }

    /// Such as `rule 2 · → 200 OK · 17 B · +50ms`.
    fn verdict(&self) -> String {
        let taker = match self.rule {
            Some(rule) => Some(format!("rule {rule}")),
            None if self.down => Some("down".into()),
            None => self.error.is_none().then(|| "unmatched".into()),
        };
        let parts = [
            taker,
            self.error.as_ref().map(|error| format!("failed ({})", error.code)),
            self.fault.map(str::to_owned),
            (!self.reply.is_empty()).then(|| format!("→ {}", self.reply)),
            (self.delay > Time::ZERO).then(|| format!("+{}ms", self.delay.as_millis())),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
    }
}
