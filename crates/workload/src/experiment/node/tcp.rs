//! The `tcp` node.
//!
//! A stream has no messages. A `reply` is looked for in all that has come so far, and a `count` is
//! one of lines.

use std::borrow::Cow;
use std::future::poll_fn;
use std::io;
use std::pin::pin;

use tokio::io::AsyncWriteExt;
use wiretrial_base::{Diagnostic, Time};
use wiretrial_expr::{Filling, Matcher};
use wiretrial_format::experiment::plan::{Destination, TcpSend, Until};
use wiretrial_protocol::emulator::summary;
use wiretrial_protocol::inspector::Traffic;
use wiretrial_protocol::{Hearing, transport};
use wiretrial_record::experiment::{Direction, Message as Words, Protocol};

use super::Done;
use super::expectation::Expectation;
use super::goal::Goal;
use crate::experiment::Result;
use crate::experiment::inbox::{Inbox, Moment};
use crate::experiment::message::{Content, Message, Pattern, Sender};
use crate::experiment::stage::Stage;

/// Without a `reply`, the peer has this long to say this much.
const GRACE: Time = Time::from_millis(250);
const GRACE_BYTES: usize = 1024;

pub(in crate::experiment) struct TcpMessage<'p> {
    plan: &'p TcpSend,
    target: Cow<'p, Destination>,
    payload: String,
    reply: Option<(Cow<'p, Matcher>, &'p Until)>,
}

impl<'p> TcpMessage<'p> {
    pub(super) fn fill(plan: &'p TcpSend, filling: &mut Filling) -> Result<Self> {
        let (target, payload) =
            (plan.target.fill(filling)?, plan.payload.fill(filling)?.into_owned());
        let reply = plan.reply.as_ref().map(|it| it.pattern.fill(filling).map(|m| (m, &it.until)));
        Ok(Self { plan, target, payload, reply: reply.transpose()? })
    }

    pub(super) async fn send(&self, stage: &Stage, began: Moment) -> Result<Done<'p>> {
        let (host, target) = (stage.host(), &*self.target);
        let written = host.in_time(self.plan.timeout, self.write(stage)).await;
        let written = written.unwrap_or_else(|| Err(transport::codes::transport_timeout(target)));
        let mut talk = written.map_err(|problem| self.plan.target.place().blame(problem))?;
        if let Some((matcher, until)) = &self.reply {
            return talk.reply(matcher, until, began).await;
        }
        let grace = GRACE.min(began.time + self.plan.timeout - host.now());
        let mut detail = format!("{} B → {target}", self.payload.len());
        let answer =
            host.timeout(grace, talk.hearing.read(GRACE_BYTES + stage.secrets().reach())).await;
        if let Some(length @ 1..) = answer.transpose().map_err(|error| talk.problem(&error))? {
            talk.capture(
                Direction::Rx,
                &talk.hearing.heard[..stage.secrets().safe_cut(&talk.hearing.heard, GRACE_BYTES)],
            );
            detail += &format!(" · {} B back", length.min(GRACE_BYTES));
        }
        Ok(Done::new(Words::plain(detail)))
    }

    async fn write<'a>(&'a self, stage: &'a Stage) -> Result<Talk<'a>> {
        let stream = transport::connect(stage.host(), &self.target).await?;
        let hearing = Hearing::new(stream, stage.secrets());
        let mut talk = Talk { stage, target: &self.target, hearing, active_at: Time::ZERO };
        let payload = self.payload.as_bytes();
        let written = {
            let mut writing = pin!(talk.hearing.stream.write_all(payload));
            poll_fn(|context| {
                // Taken first, since the process may lose its core to the peer that it wakes.
                talk.active_at = stage.host().now();
                writing.as_mut().poll(context)
            })
            .await
        };
        written.map_err(|error| talk.problem(&error))?;
        talk.capture(Direction::Tx, payload);
        Ok(talk)
    }
}

struct Talk<'a> {
    stage: &'a Stage,
    target: &'a Destination,
    hearing: Hearing<'a>,
    /// When the payload left, and then when a line or a match was last read.
    active_at: Time,
}

impl Talk<'_> {
    async fn reply<'p>(
        &mut self,
        matcher: &Matcher,
        until: &'p Until,
        began: Moment,
    ) -> Result<Done<'p>> {
        let (stage, start) = (self.stage, self.active_at);
        let inbox = Inbox::new(&stage.sequence, self.target.to_string());
        let reading = async {
            let read = match until.count {
                Some(_) => stage.host().timeout(until.timeout, self.read_lines(&inbox)).await,
                None => stage.host().timeout(until.timeout, self.hearing.read_match(matcher)).await,
            };
            if until.count.is_none() && matcher.find(&self.hearing.heard).is_some() {
                self.active_at = stage.host().now();
            }
            if !self.hearing.heard.is_empty() {
                let rest = std::mem::take(&mut self.hearing.heard);
                self.deliver(&inbox, rest);
            }
            if let Some(Err(error)) = read {
                inbox.close(self.problem(&error));
            }
            std::future::pending().await
        };
        let pattern = Pattern::Payload(Cow::Borrowed(matcher));
        let expectation = Expectation::new(until, Goal::of(until));
        tokio::select! {
            biased;
            never = reading => never,
            outcome = expectation.reply(stage, &inbox, &pattern, began, start) => outcome,
        }
    }

    async fn read_lines(&mut self, inbox: &Inbox) -> io::Result<()> {
        loop {
            // The lines are looked at by this same task, and must not pile up.
            tokio::task::yield_now().await;
            self.hearing.read_more().await?;
            self.active_at = self.stage.host().now();
            let heard = std::mem::take(&mut self.hearing.heard);
            for piece in heard.split_inclusive(|&byte| byte == b'\n') {
                match piece.strip_suffix(b"\r\n").or(piece.strip_suffix(b"\n")) {
                    Some([]) => {}
                    Some(line) => self.deliver(inbox, line.to_vec()),
                    None if piece.len() >= Hearing::WINDOW => {
                        let (start, rest) = piece.split_at(self.hearing.half_of(piece));
                        self.deliver(inbox, start.to_vec());
                        self.hearing.heard = rest.to_vec();
                    }
                    None => self.hearing.heard = piece.to_vec(),
                }
            }
        }
    }

    fn deliver(&self, inbox: &Inbox, bytes: Vec<u8>) {
        let frame = self.capture(Direction::Rx, &bytes);
        let from = Sender::Named(inbox.name.as_str().into());
        inbox.deliver_as_of(
            Some(self.active_at),
            Message { from, frame, content: Content::Bytes(bytes) },
        );
    }

    fn capture(&self, dir: Direction, bytes: &[u8]) -> Option<u64> {
        self.stage.context.capture(|| Traffic {
            proto: Protocol::Tcp,
            dir,
            local: self.hearing.stream.address().map(|it| it.to_string()).unwrap_or_default(),
            remote: self.target.to_string(),
            bytes: bytes.into(),
            summary: summary(bytes, self.stage.secrets()),
            ..Traffic::default()
        })
    }

    fn problem(&self, error: &io::Error) -> Diagnostic {
        transport::problem(error, self.target)
    }
}
