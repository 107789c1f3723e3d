//! The workbench over HTTP.

mod answer;
pub(crate) mod codes;
mod connections;
mod editor;
mod events;
mod files;
mod guard;
mod limits;
mod openapi;
mod routes;
mod run;
mod sessions;
mod sign_in;
mod token;

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::State;
use serde::Serialize;
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::{self, Runtime};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use wiretrial_base::codes::machine_host;
use wiretrial_runner::{Control, Error};

pub use self::limits::Limits;
pub use self::openapi::openapi;
use self::sessions::Sessions;
pub use self::token::Token;
use crate::Workbench;
use crate::workbench::{STACK_BYTES, locked};

/// How much of a long answer is handed on at a time.
const PIECE: usize = 64 << 10;
/// How often the stop flag is looked at. A signal handler can set it, but wake nobody.
const GLANCE: Duration = Duration::from_millis(50);
/// Room for a crowd that connects at once.
const BACKLOG: u32 = 1024;

/// Where a server listens, and whom it lets in.
pub struct Entrance {
    pub address: SocketAddr,
    pub token: Token,
    /// Names by which it may be reached beside `localhost`, in lower case.
    pub allowed_hosts: Vec<String>,
    /// Whether browsers send the cookie only over TLS.
    pub secure_cookie: bool,
    pub limits: Limits,
}

/// What is worth a line in the log.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum News {
    SignIn { client: SocketAddr, accepted: bool },
    Job { client: SocketAddr, command: String },
}

/// It listens, but answers nobody until it [serves](Self::serve).
pub struct Server {
    site: Arc<Site>,
    address: SocketAddr,
    listener: TcpListener,
    runtime: Runtime,
}

/// What all requests share.
struct Site {
    bench: Workbench,
    token: Token,
    ticket: Mutex<Option<Token>>,
    sessions: Sessions,
    allowed_hosts: Vec<String>,
    limits: Limits,
    sockets: Arc<Semaphore>,
    log: Box<dyn Fn(News) + Send + Sync>,
}

type Shared = State<Arc<Site>>;

impl Server {
    pub fn bind(
        bench: Workbench,
        Entrance { address, token, allowed_hosts, secure_cookie, limits }: Entrance,
        log: impl Fn(News) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        // A command may block for long, so each connection can have a thread.
        let runtime = (runtime::Builder::new_multi_thread().enable_all())
            .max_blocking_threads(2 * limits.connections as usize)
            .thread_stack_size(STACK_BYTES)
            .build()
            .map_err(|error| Error::Machine(machine_host(error)))?;
        let (address, listener) = (runtime.block_on(listen(address)))
            .map_err(|error| Error::Machine(codes::serve_listen(address, error)))?;
        let site = Site {
            bench,
            sessions: Sessions::new(&token, secure_cookie),
            token,
            ticket: Mutex::default(),
            allowed_hosts,
            limits,
            sockets: Arc::new(Semaphore::new(limits.sockets)),
            log: Box::new(log),
        };
        Ok(Self { site: Arc::new(site), address, listener, runtime })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// For a client on this machine.
    pub fn url(&self) -> String {
        let mut address = self.address;
        match address {
            _ if !address.ip().is_unspecified() => {}
            SocketAddr::V4(_) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
            SocketAddr::V6(_) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
        }
        format!("http://{address}")
    }

    /// Signs a browser in. It holds the token.
    pub fn link(&self) -> String {
        let token = percent_encoding::utf8_percent_encode(
            self.site.token.reveal(),
            percent_encoding::NON_ALPHANUMERIC,
        );
        format!("{}/login?token={token}", self.url())
    }

    /// Signs one browser in, once. It is for a command line, which other users can read.
    pub fn single_use_link(&self) -> io::Result<String> {
        let ticket = Token::draw()?;
        let link = format!("{}/login?ticket={}", self.url(), ticket.reveal());
        *locked(&self.site.ticket) = Some(ticket);
        Ok(link)
    }

    /// Returns after `control` is stopped, when every job has ended and its caller has been told.
    pub fn serve(self, control: &Control) {
        let Self { site, listener, runtime, .. } = self;
        let closing = CancellationToken::new();
        let router = routes::router(site.clone());
        let serving =
            runtime.spawn(connections::serve(listener, router, site.limits, closing.clone()));
        while !control.is_stopped() {
            std::thread::sleep(GLANCE);
        }
        site.bench.close();
        closing.cancel();
        runtime.block_on(serving).ok();
        runtime.shutdown_background();
    }
}

async fn listen(address: SocketAddr) -> io::Result<(SocketAddr, TcpListener)> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows it would let two servers share the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    Ok((socket.local_addr()?, socket.listen(BACKLOG)?))
}
