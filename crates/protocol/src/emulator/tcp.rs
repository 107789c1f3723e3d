//! The TCP emulator: messages that a delimiter ends.

use std::net::SocketAddr;
use std::rc::Rc;

use wiretrial_format::experiment::plan::{Delimiter, Dialogue};
use wiretrial_host::{TcpListener, TcpStream};

use super::connections::{accept_between_outages, is_turned_away};
use super::core::Core;
use super::dialogue::Speaker;
use super::link::{Responder, Turn, converse};

/// So many bytes without a delimiter are a message.
const LONGEST_MESSAGE: usize = 64 << 10;

pub(super) async fn serve(
    core: Rc<Core>,
    listener: TcpListener,
    delimiter: Delimiter,
    dialogue: Dialogue,
) {
    let speaker = Speaker::new(core.clone(), dialogue);
    let serve = |stream, from| {
        Session { speaker: speaker.clone(), delimiter, from, begun: Vec::new() }.run(stream)
    };
    accept_between_outages(&core, listener, serve).await;
}

struct Session {
    speaker: Rc<Speaker>,
    delimiter: Delimiter,
    from: SocketAddr,
    /// The start of a message whose end has not come.
    begun: Vec<u8>,
}

impl Session {
    async fn run(mut self, stream: TcpStream) {
        let core = self.speaker.core.clone();
        if is_turned_away(&core, self.from) {
            return;
        }
        let greeting = self.speaker.greeting(self.from);
        let opening = greeting.map(|text| [text.as_bytes(), self.delimiter.bytes()].concat());
        converse(core.host(), stream, opening.unwrap_or_default(), &mut self).await;
    }

    /// Takes bytes off `input`, and gives the message that they complete.
    fn split(&mut self, input: &mut &[u8]) -> Option<Vec<u8>> {
        let delimiter = self.delimiter.bytes();
        let room = &input[..input.len().min(LONGEST_MESSAGE - self.begun.len())];
        let end = delimiter.last().and_then(|&last| memchr::memchr(last, room));
        self.begun.extend_from_slice(input.split_off(..end.map_or(room.len(), |end| end + 1))?);
        let has_end = self.begun.ends_with(delimiter);
        if !has_end && self.begun.len() < LONGEST_MESSAGE {
            return None;
        }
        let mut message = std::mem::take(&mut self.begun);
        if has_end {
            message.truncate(message.len() - delimiter.len());
            message.pop_if(|last| self.delimiter == Delimiter::Lf && *last == b'\r');
        } else if matches!(self.delimiter, Delimiter::Lf | Delimiter::CrLf) {
            // It may be the first half of a line break.
            self.begun.extend(message.pop_if(|last| *last == b'\r'));
        }
        Some(message)
    }
}

impl Responder for Session {
    fn respond(&mut self, input: &mut &[u8], out: &mut Vec<u8>) -> Turn {
        let Some(message) = self.split(input).filter(|message| !message.is_empty()) else {
            return Turn::default();
        };
        let answer = self.speaker.answer(&message, None, self.from);
        if let Some(reply) = &answer.reply {
            out.extend_from_slice(reply);
            out.extend_from_slice(self.delimiter.bytes());
        }
        Turn { delay: answer.delay, closes: answer.closes }
    }
}
