//! Connections that are plain or secured by TLS, as a client.

mod trust;

use std::io::{self, ErrorKind};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use rustls::ClientConfig;
use rustls::client::Resumption;
use rustls::pki_types::ServerName;
use tokio::io::{AsyncBufRead, AsyncRead, AsyncWrite, ReadBuf};
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use wiretrial_base::Diagnostic;
use wiretrial_format::experiment::plan::{Destination, Tls};
use wiretrial_host::{Host, TcpStream};

use crate::transport;
use trust::Trust;

pub mod codes {
    wiretrial_base::codes! {
        tls_simulated(target) = "tls.simulated",
            "{target} needs TLS, which cannot run in virtual time",
            "use the `kernel` backend, or the same service without TLS";
    }
}

/// Connects to `destination`, with TLS if there is `tls`, offering the protocols of `alpn`. The
/// caller sets the time limit.
pub async fn connect(
    host: &Host,
    destination: &Destination,
    tls: Option<&Tls>,
    alpn: &[&str],
) -> Result<Stream, Diagnostic> {
    Connector::new(destination, tls, alpn)?.connect(host).await
}

/// What is worth preparing once for many connections to one destination.
pub(crate) struct Connector {
    destination: Destination,
    tls: Option<(TlsConnector, ServerName<'static>)>,
}

impl Connector {
    pub(crate) fn new(
        destination: &Destination,
        tls: Option<&Tls>,
        alpn: &[&str],
    ) -> Result<Self, Diagnostic> {
        let prepare = |tls| -> Result<_, Box<dyn std::error::Error>> {
            Ok((Arc::new(config(tls, alpn)?).into(), destination.host.clone().try_into()?))
        };
        let tls = tls.map(prepare).transpose();
        let tls =
            tls.map_err(|why| transport::codes::transport_tls(destination).with_detail(why))?;
        Ok(Self { destination: destination.clone(), tls })
    }

    pub(crate) async fn connect(&self, host: &Host) -> Result<Stream, Diagnostic> {
        let Self { destination, tls } = self;
        if tls.is_some() && host.is_simulated() {
            return Err(codes::tls_simulated(destination));
        }
        let stream = transport::connect(host, destination).await?;
        let Some((connector, name)) = tls else { return Ok(Stream(Form::Plain(stream))) };
        // Boxed, so that a plain connection does not pay for the handshake's kilobyte of state.
        match Box::pin(connector.connect(name.clone(), stream)).await {
            Ok(stream) => Ok(Stream(Form::Secure(Box::new(stream)))),
            Err(error) => Err(transport::problem(&error, destination)),
        }
    }
}

fn config(tls: &Tls, alpn: &[&str]) -> Result<ClientConfig, Box<dyn std::error::Error>> {
    #[allow(
        deprecated,
        reason = "it lacks post-quantum keys; the other provider is a large C build"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let trust = Trust::new(tls.ca.as_deref(), provider.signature_verification_algorithms)?;
    let mut config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(trust))
        .with_no_client_auth();
    config.alpn_protocols = alpn.iter().map(|name| name.as_bytes().to_vec()).collect();
    // Every connection shows its certificate, and costs the server what a new client would.
    config.resumption = Resumption::disabled();
    Ok(config)
}

/// What is written may wait in TLS's buffer until it is flushed.
pub struct Stream(Form);

enum Form {
    Plain(TcpStream),
    Secure(Box<TlsStream<TcpStream>>),
}

/// The same expression for both forms of a pinned stream.
macro_rules! on_either {
    ($pinned:expr, $stream:ident => $call:expr) => {
        match &mut $pinned.get_mut().0 {
            Form::Plain($stream) => $call,
            Form::Secure($stream) => $call,
        }
    };
}

impl Stream {
    /// The connection underneath.
    pub fn tcp(&self) -> &TcpStream {
        match &self.0 {
            Form::Plain(stream) => stream,
            Form::Secure(stream) => stream.get_ref().0,
        }
    }

    /// The protocol that the server chose from those offered.
    pub fn alpn(&self) -> Option<&[u8]> {
        match &self.0 {
            Form::Plain(_) => None,
            Form::Secure(stream) => stream.get_ref().1.alpn_protocol(),
        }
    }

    /// As [`TcpStream::is_silent`].
    pub(crate) fn is_silent(&self) -> bool {
        let holds_nothing = match &self.0 {
            Form::Plain(_) => true,
            Form::Secure(stream) => stream.get_ref().1.wants_read(),
        };
        holds_nothing && self.tcp().is_silent()
    }

    /// As [`TcpStream::poll_read_with`].
    pub(crate) fn poll_read_with<T>(
        &mut self,
        context: &mut Context,
        mut take: impl FnMut(&[u8]) -> T,
    ) -> Poll<io::Result<T>> {
        let stream = match &mut self.0 {
            Form::Plain(stream) => return stream.poll_read_with(context, take),
            Form::Secure(stream) => stream,
        };
        let (length, taken) = match ready!(Pin::new(&mut *stream).poll_fill_buf(context)) {
            Ok(bytes) => (bytes.len(), take(bytes)),
            // Many servers close without saying so in TLS first.
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => (0, take(&[])),
            Err(error) => return Poll::Ready(Err(error)),
        };
        Pin::new(stream).consume(length);
        Poll::Ready(Ok(taken))
    }
}

impl AsyncRead for Stream {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        on_either!(self, stream => Pin::new(stream).poll_read(context, buffer))
    }
}

impl AsyncWrite for Stream {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        on_either!(self, stream => Pin::new(stream).poll_write(context, bytes))
    }

    fn poll_flush(self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        on_either!(self, stream => Pin::new(stream).poll_flush(context))
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        on_either!(self, stream => Pin::new(stream).poll_shutdown(context))
    }
}
