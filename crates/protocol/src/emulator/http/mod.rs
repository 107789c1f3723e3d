//! The HTTP/1.1 emulator.

mod reply;
mod request;
mod router;

use std::net::SocketAddr;
use std::rc::Rc;

use wiretrial_base::Time;
use wiretrial_format::experiment::plan::HttpService;
use wiretrial_host::TcpListener;

use super::codes;
use super::connections::accept;
use super::core::Core;
use super::link::{Responder, Turn, converse};
use crate::http::wire::{BodyReader, Framing, HeadReader, Malformed, RequestHead};
use reply::Asker;
pub use request::Request;
use request::{BODY_SEEN, Incoming};
use router::Router;

/// How long the head of a request may take: from its first byte, or for the first request from the
/// start of the connection.
pub(super) const HEAD_TIME: Time = Time::from_secs(30);
const LARGEST_BODY: u64 = 1 << 20;

pub(super) async fn serve(core: Rc<Core>, listener: TcpListener, service: HttpService) {
    let router = Rc::new(Router::new(core.clone(), service));
    let serve = |stream, from| {
        let router = router.clone();
        async move {
            let host = router.core.host();
            let (heads, head_due) = (HeadReader::default(), Some(host.now() + HEAD_TIME));
            let mut session = Session { router: &router, from, heads, head_due, upload: None };
            converse(host, stream, Vec::new(), &mut session).await;
        }
    };
    match accept(&core, listener, serve).await {}
}

struct Session<'a> {
    router: &'a Router,
    from: SocketAddr,
    heads: HeadReader,
    head_due: Option<Time>,
    upload: Option<Box<Upload>>,
}

/// A request whose body is still coming.
struct Upload {
    request: Request,
    asker: Asker,
    reader: BodyReader,
    size: u64,
}

impl Responder for Session<'_> {
    fn respond(&mut self, input: &mut &[u8], out: &mut Vec<u8>) -> Turn {
        if let Some(upload) = self.upload.take() {
            return self.read_body(upload, input, out);
        }
        let head = match self.heads.request(input) {
            Ok(Some(head)) => head,
            Ok(None) => return Turn::default(),
            Err(fault) => return self.refuse(fault, None, out),
        };
        self.head_due = None;
        let (asker, router) = (Asker::of(&head), self.router);
        let incoming = |body| incoming(&head, body, self.from, router);
        if let Framing::Length(length) = head.framing {
            if length > LARGEST_BODY {
                return refuse_large(router, &incoming(&[]), out);
            }
            if let Some(body) = input.split_off(..length as usize) {
                return router.answer(&incoming(body), asker, out);
            }
        }
        if head.expects_continue {
            out.extend_from_slice(b"HTTP/1.1 100 Continue\r\n\r\n");
        }
        let (request, reader) = (incoming(&[]).to_request(), BodyReader::new(head.framing));
        self.upload = Some(Box::new(Upload { request, asker, reader, size: 0 }));
        Turn::default()
    }

    fn deadline(&mut self) -> Option<Time> {
        if self.head_due.is_none() && self.heads.has_begun() {
            self.head_due = Some(self.router.core.host().now() + HEAD_TIME);
        }
        self.head_due
    }
}

impl Session<'_> {
    fn read_body(&mut self, mut upload: Box<Upload>, input: &mut &[u8], out: &mut Vec<u8>) -> Turn {
        let Upload { request, asker, reader, size } = &mut *upload;
        let secrets = &self.router.core.context.secrets;
        let most_kept = BODY_SEEN + 1 + secrets.reach();
        let read = reader.read(input, |content| {
            *size += content.len() as u64;
            let room = most_kept - request.body.len();
            request.body.extend_from_slice(&content[..content.len().min(room)]);
        });
        match read {
            _ if *size > LARGEST_BODY => refuse_large(self.router, &request.incoming(), out),
            Err(fault) => self.refuse(fault, Some(&request.incoming()), out),
            Ok(true) => self.router.answer(&request.incoming().cut(secrets), *asker, out),
            Ok(false) => {
                self.upload = Some(upload);
                Turn::default()
            }
        }
    }

    fn refuse(&self, fault: Malformed, request: Option<&Incoming>, out: &mut Vec<u8>) -> Turn {
        let status = if fault == Malformed::HeadTooLarge { 431 } else { 400 };
        self.router.refuse(self.from, request, status, codes::emulator_request_invalid(fault), out)
    }
}

fn incoming<'a>(
    head: &RequestHead<'a>,
    body: &'a [u8],
    from: SocketAddr,
    router: &Router,
) -> Incoming<'a> {
    Incoming::new(head.method, head.target, head.fields, body, from)
        .cut(&router.core.context.secrets)
}

fn refuse_large(router: &Router, request: &Incoming, out: &mut Vec<u8>) -> Turn {
    router.refuse(request.from, Some(request), 413, codes::emulator_request_too_large("1 MiB"), out)
}
