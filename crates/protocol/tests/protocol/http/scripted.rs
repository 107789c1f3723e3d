//! A server that answers as a test tells it to, and remembers what it was asked.

use std::cell::RefCell;
use std::net::Ipv4Addr;
use std::rc::Rc;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use wiretrial_host::{Host, Task, TcpStream};
use wiretrial_protocol::Context;
use wiretrial_protocol::http::wire::{BodyReader, RequestHead};

use crate::rig::ms;

/// What the server does after it has sent an answer.
#[derive(Clone, Copy)]
pub(crate) enum Then {
    Listen,
    Close,
    /// Closes after so many milliseconds, without reading.
    CloseAfter(u64),
    Reset,
    /// Sends this for ever.
    Repeat(&'static str),
}

#[derive(Clone, Debug)]
pub(crate) struct Asked {
    /// Both count from 1.
    pub number: usize,
    pub connection: usize,
    /// As it was on the wire.
    pub text: String,
}

impl Asked {
    /// The method and the target.
    pub(crate) fn line(&self) -> &str {
        self.text.split_once(" HTTP/").unwrap().0
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        let head = RequestHead::parse(self.text.as_bytes()).unwrap().unwrap();
        assert!(head.fields.all(name).count() <= 1, "{name} is repeated: {}", self.text);
        head.fields.get(name).map(|value| str::from_utf8(value).unwrap())
    }

    pub(crate) fn body(&self) -> &str {
        self.text.split_once("\r\n\r\n").unwrap().1
    }
}

type Script = dyn Fn(&Asked) -> (Vec<u8>, Then);

pub(crate) struct Server {
    pub port: u16,
    asked: Rc<RefCell<Vec<Asked>>>,
    _task: Task<()>,
}

impl Server {
    pub(crate) fn start<A: Into<Vec<u8>>>(
        context: &Context,
        port: u16,
        script: impl Fn(&Asked) -> (A, Then) + 'static,
    ) -> Self {
        let host = context.host.clone();
        let address = if host.is_simulated() { Ipv4Addr::UNSPECIFIED } else { Ipv4Addr::LOCALHOST };
        let listener = host.listen((address, port).into(), None).unwrap();
        let port = listener.address().unwrap().port();
        let script: Rc<Script> = Rc::new(move |asked| {
            let (answer, then) = script(asked);
            (answer.into(), then)
        });
        let asked = Rc::<RefCell<_>>::default();
        let log = asked.clone();
        let _task = context.host.spawn(async move {
            let mut tasks = Vec::new();
            while let Ok((stream, _)) = listener.accept().await {
                let work =
                    serve(host.clone(), stream, tasks.len() + 1, script.clone(), log.clone());
                tasks.push(host.spawn(work));
            }
        });
        Self { port, asked, _task }
    }

    /// One that keeps its connections open.
    pub(crate) fn answering(
        context: &Context,
        port: u16,
        script: impl Fn(&Asked) -> String + 'static,
    ) -> Self {
        Self::start(context, port, move |asked| (script(asked), Then::Listen))
    }

    pub(crate) fn asked(&self) -> Vec<Asked> {
        self.asked.borrow().clone()
    }

    pub(crate) fn last(&self) -> Asked {
        self.asked.borrow().last().unwrap().clone()
    }

    /// The connection that each request came on.
    pub(crate) fn connections(&self) -> Vec<usize> {
        self.asked.borrow().iter().map(|asked| asked.connection).collect()
    }
}

async fn serve(
    host: Host,
    mut stream: TcpStream,
    connection: usize,
    script: Rc<Script>,
    log: Rc<RefCell<Vec<Asked>>>,
) -> Option<()> {
    loop {
        let mut bytes = Vec::new();
        while !is_whole(&bytes) {
            stream.read_buf(&mut bytes).await.ok().filter(|&length| length > 0)?;
        }
        let (number, text) = (log.borrow().len() + 1, String::from_utf8_lossy(&bytes).into());
        let asked = Asked { number, connection, text };
        let (answer, then) = script(&asked);
        log.borrow_mut().push(asked);
        stream.write_all(&answer).await.ok()?;
        match then {
            Then::Listen => continue,
            Then::Close => {}
            Then::CloseAfter(millis) => host.sleep(ms(millis)).await,
            Then::Reset => stream.abort(),
            Then::Repeat(piece) => loop {
                stream.write_all(piece.repeat(1000).as_bytes()).await.ok()?;
                host.sleep(ms(1)).await;
            },
        }
        return None;
    }
}

fn is_whole(bytes: &[u8]) -> bool {
    RequestHead::parse(bytes).unwrap().is_some_and(|head| {
        BodyReader::new(head.framing).read(&mut &bytes[head.bytes.len()..], |_| ()).unwrap()
    })
}

/// A response with its length.
pub(crate) fn reply(status: u16, headers: &[&str], body: &str) -> String {
    let headers: String = headers.iter().flat_map(|line| [line, "\r\n"]).collect();
    format!("HTTP/1.1 {status} X\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len())
}
