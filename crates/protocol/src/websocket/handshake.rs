//! The opening handshake.

use std::future::poll_fn;
use std::io::ErrorKind;

use ::http::{HeaderName, HeaderValue, Method, header};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use tokio::io::AsyncWriteExt;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use url::Url;
use wiretrial_base::{Diagnostic, Time};
use wiretrial_expr::Filling;
use wiretrial_format::experiment::plan::{Tls, WsConnect};

use super::{Connection, Event, codes};
use crate::http::wire::{HeadReader, ResponseHead};
use crate::http::{Field, Request, RequestParts, fill_headers, nonce};
use crate::{Context, tls, transport};

/// A connection to open, with its templates filled in.
#[derive(Clone)]
pub struct Handshake {
    /// `ws` or `wss`. A login in it is sent as Basic.
    pub url: Url,
    /// Those that the handshake itself needs are replaced.
    pub headers: Vec<Field>,
    /// By preference. If there are any, the server must choose one.
    pub protocols: Vec<String>,
    pub timeout: Time,
    pub tls: Tls,
}

impl Handshake {
    /// Fills in the fields in the order that seeded generators depend on.
    pub fn fill(plan: &WsConnect, filling: &mut Filling) -> Result<Self, Diagnostic> {
        Ok(Self {
            url: plan.url.fill(filling)?.into_owned(),
            headers: fill_headers(&plan.headers, filling)?,
            protocols: plan.protocols.clone(),
            timeout: plan.timeout,
            tls: plan.tls.clone(),
        })
    }

    /// Also those that were typed as a header.
    fn offered_protocols(&self) -> Vec<&str> {
        let typed = self.headers.iter().filter(|it| it.0 == header::SEC_WEBSOCKET_PROTOCOL);
        let typed = typed.filter_map(|it| it.1.to_str().ok()).flat_map(|list| list.split(','));
        let all = self.protocols.iter().map(String::as_str).chain(typed).map(str::trim);
        all.filter(|name| !name.is_empty()).collect()
    }

    fn request(&self, key: &str) -> Result<Request, Diagnostic> {
        let protocols = self.offered_protocols().join(", ");
        let own: [(HeaderName, &str); _] = [
            (header::CONNECTION, "Upgrade"),
            (header::UPGRADE, "websocket"),
            (header::SEC_WEBSOCKET_VERSION, "13"),
            (header::SEC_WEBSOCKET_KEY, key),
            (header::SEC_WEBSOCKET_PROTOCOL, &protocols),
            (header::SEC_WEBSOCKET_EXTENSIONS, ""),
            (header::TRANSFER_ENCODING, ""),
        ];
        let mut headers = self.headers.clone();
        headers.retain(|(name, _)| own.iter().all(|(own, _)| own != name));
        for (name, value) in own.into_iter().filter(|(_, value)| !value.is_empty()) {
            let value = HeaderValue::try_from(value).map_err(|error| {
                codes::ws_handshake_failed(self.url.origin().ascii_serialization())
                    .with_detail(error)
            })?;
            headers.push((name, value));
        }
        let bare = RequestParts::new(Method::GET, self.url.clone(), self.timeout);
        Request::new(RequestParts { headers, tls: self.tls.clone(), ..bare })
    }
}

/// Opens a connection. From then on a task reads it, answers its pings and tells `listener` of each
/// message and of its end.
pub async fn connect(
    context: &Context,
    handshake: &Handshake,
    listener: impl FnMut(Event) + 'static,
) -> Result<Connection, Diagnostic> {
    let host = &context.host;
    let start = host.now();
    let key = STANDARD.encode(nonce(host, &[]));
    let request = handshake.request(&key)?;
    let upgrade = upgrade(context, &request, &key, handshake.offered_protocols());
    let upgraded = host.in_time(handshake.timeout, upgrade).await.ok_or_else(|| {
        transport::codes::transport_timeout(&request.origin.destination)
            .with_detail(format!("no WebSocket in {} ms", handshake.timeout.as_millis()))
    })??;
    Ok(Connection::start(context, &request, upgraded, host.now() - start, listener).await)
}

pub(super) struct Upgraded {
    pub stream: tls::Stream,
    /// What came behind the server's head.
    pub first_frames: Vec<u8>,
    pub protocol: Option<String>,
}

async fn upgrade(
    context: &Context,
    request: &Request,
    key: &str,
    offered: Vec<&str>,
) -> Result<Upgraded, Diagnostic> {
    let (url, target) = (request.url(), &request.origin.destination);
    let broken = |error| transport::problem(&error, target);
    let secured = request.origin.tls.as_ref();
    let mut stream = tls::connect(&context.host, target, secured, &["http/1.1"]).await?;
    stream.write_all(request.start()).await.map_err(broken)?;
    stream.flush().await.map_err(broken)?;

    let mut reader = HeadReader::default();
    let mut take = |mut bytes: &[u8]| {
        if bytes.is_empty() {
            return Err(broken(ErrorKind::UnexpectedEof.into()));
        }
        let unreadable = |why| codes::ws_handshake_failed(url).with_detail(why);
        while let Some(head) = reader.response(&mut bytes, "GET").map_err(unreadable)? {
            if !head.is_interim() {
                return Ok(Some((accept(&head, url, key, &offered)?, bytes.to_vec())));
            }
        }
        Ok(None)
    };
    loop {
        let read = poll_fn(|context| stream.poll_read_with(context, &mut take)).await;
        if let Some((protocol, first_frames)) = read.map_err(broken)?? {
            return Ok(Upgraded { stream, first_frames, protocol });
        }
    }
}

/// Checks the server's answer, and gives the subprotocol that it chose.
fn accept(
    head: &ResponseHead,
    url: &Url,
    key: &str,
    offered: &[&str],
) -> Result<Option<String>, Diagnostic> {
    if head.status != 101 {
        return Err(codes::ws_handshake_status(url, head.status));
    }
    let fields = head.fields;
    let proof = derive_accept_key(key.as_bytes());
    let chosen = fields.get("sec-websocket-protocol").filter(|name| !name.is_empty());
    let fault = if !fields.has_token("upgrade", "websocket") {
        "it lacks `Upgrade: websocket`"
    } else if !fields.has_token("connection", "upgrade") {
        "it lacks `Connection: Upgrade`"
    } else if fields.get("sec-websocket-accept") != Some(proof.as_bytes()) {
        "its `Sec-WebSocket-Accept` does not fit the key that was sent"
    } else if fields.items("sec-websocket-extensions").next().is_some() {
        "it uses an extension that was not offered"
    } else if offered.is_empty() && chosen.is_some() {
        "it names a subprotocol, and none was offered"
    } else {
        return match offered.iter().find(|name| Some(name.as_bytes()) == chosen) {
            None if !offered.is_empty() => {
                Err(codes::ws_subprotocol_refused(url, offered.join(", ")))
            }
            agreed => Ok(agreed.map(|&name| name.to_owned())),
        };
    };
    Err(codes::ws_handshake_failed(url).with_detail(fault))
}
