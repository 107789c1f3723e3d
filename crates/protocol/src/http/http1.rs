//! One request and its response on a connection of HTTP/1.1.

use std::future::poll_fn;
use std::io::{self, ErrorKind};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::AsyncWrite;
use wiretrial_base::Diagnostic;

use super::pool::Failure;
use super::request::{Extras, Request};
use super::response::{Answer, Version};
use super::wire::{BodyReader, HeadReader, Malformed};
use crate::tls::Stream;
use crate::transport::{self, codes};

/// Says whether the connection can be used again.
pub(super) async fn exchange(
    stream: &mut Stream,
    request: &Request,
    extras: &Extras,
    answer: &mut Answer,
) -> Result<bool, Failure> {
    let (start, large_body) = request.http1(extras);
    let mut writer = Writer { rest: [&start, large_body], has_begun: false, outcome: None };
    let mut reader = Reader::default();
    let method = request.method().as_str();
    // A server may answer, and stop reading, before it has the whole request.
    let end = poll_fn(|context| {
        writer.write(stream, context);
        loop {
            let read = stream.poll_read_with(context, |bytes| reader.take(bytes, method, answer));
            if let Some(end) = ready!(read)? {
                return Poll::Ready(Ok(end));
            }
        }
    });
    let end: io::Result<End> = end.await;
    let target = &request.origin.destination;
    let is_unheard = match (&end, &writer.outcome) {
        _ if reader.has_begun => false,
        (_, Some(Err(_))) => !writer.has_begun,
        (Ok(_), _) => request.method().is_idempotent() && stream.tcp().was_closed_before_delivery(),
        (Err(_), _) => false,
    };
    let problem = match (end, writer.outcome) {
        (Ok(End::Complete { keep_alive }), written) => {
            return Ok(keep_alive && !request.is_last && matches!(written, Some(Ok(()))));
        }
        // A reset is reported once, and then looks like an end.
        (Err(error), _) | (Ok(End::Closed | End::ClosedEarly), Some(Err(error))) => {
            transport::problem(&error, target)
        }
        (Ok(End::Closed), _) => return Ok(false),
        (Ok(End::ClosedEarly), _) => closed_early(request, &reader, answer),
        (Ok(End::Malformed(why)), _) => codes::transport_failed(target)
            .with_detail(format!("the response is unreadable: {why}")),
    };
    Err(Failure::new(problem, is_unheard))
}

#[cold]
fn closed_early(request: &Request, reader: &Reader, answer: &Answer) -> Diagnostic {
    let when = match reader.body {
        Some(_) => format!("after {} bytes of the response's body", answer.body_bytes),
        None if reader.has_begun => "before the end of the response's head".to_owned(),
        None => "without a response".to_owned(),
    };
    codes::transport_reset(&request.origin.destination)
        .with_detail(format!("the server closed the connection {when}"))
}

struct Writer<'a> {
    rest: [&'a [u8]; 2],
    has_begun: bool,
    outcome: Option<io::Result<()>>,
}

impl Writer<'_> {
    fn write(&mut self, stream: &mut Stream, context: &mut Context) {
        if self.outcome.is_none()
            && let Poll::Ready(outcome) = self.poll_write(Pin::new(stream), context)
        {
            self.outcome = Some(outcome);
        }
    }

    fn poll_write(
        &mut self,
        mut stream: Pin<&mut Stream>,
        context: &mut Context,
    ) -> Poll<io::Result<()>> {
        for piece in &mut self.rest {
            while !piece.is_empty() {
                match ready!(stream.as_mut().poll_write(context, piece))? {
                    0 => return Poll::Ready(Err(ErrorKind::WriteZero.into())),
                    written => *piece = &piece[written..],
                }
                self.has_begun = true;
            }
        }
        stream.poll_flush(context)
    }
}

#[derive(Default)]
struct Reader {
    head: HeadReader,
    body: Option<BodyReader>,
    keep_alive: bool,
    has_begun: bool,
}

enum End {
    Complete {
        keep_alive: bool,
    },
    /// The connection ended, and with it a body that has no other end.
    Closed,
    ClosedEarly,
    Malformed(Malformed),
}

impl Reader {
    fn take(&mut self, bytes: &[u8], method: &str, answer: &mut Answer) -> Option<End> {
        if bytes.is_empty() {
            let is_whole = self.body.is_some_and(|body| body.may_end());
            return Some(if is_whole { End::Closed } else { End::ClosedEarly });
        }
        self.has_begun = true;
        self.read(bytes, method, answer).unwrap_or_else(|why| Some(End::Malformed(why)))
    }

    fn read(
        &mut self,
        mut bytes: &[u8],
        method: &str,
        answer: &mut Answer,
    ) -> Result<Option<End>, Malformed> {
        loop {
            if let Some(body) = &mut self.body {
                let is_done = body.read(&mut bytes, |content| answer.take_content(content))?;
                // Bytes that nobody asked for would be taken for the next response.
                let keep_alive = self.keep_alive && bytes.is_empty();
                return Ok(is_done.then_some(End::Complete { keep_alive }));
            }
            let Some(head) = self.head.response(&mut bytes, method)? else { return Ok(None) };
            if !head.is_interim() {
                let headers = || head.fields.to_headers();
                answer.take_head((Version::Http1, head.status), head.sets_cookies, headers);
                self.keep_alive = head.keep_alive;
                self.body = Some(BodyReader::new(head.framing));
            }
        }
    }
}
