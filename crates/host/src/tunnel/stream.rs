//! TCP through a tunnel.

use std::io;
use std::net::SocketAddr;
use std::rc::Rc;

use wiretrial_base::Time;

use super::register::meant_by;
use super::{Berth, Kind, Mouth, Shared};
use crate::{TcpListener, TcpOptions, TcpStream, is_shortage};

/// No berth or door has it, since theirs are ephemeral.
const CLOSED_PORT: u16 = 1;
const PAUSE_AFTER_ERROR: Time = Time::from_millis(10);
/// A connection that is given up half made must not look like one that was closed.
const ONWARD: TcpOptions = TcpOptions { congestion: None, source_port: 0, abort_on_drop: true };

impl Mouth {
    pub(crate) fn listen(
        &self,
        written: SocketAddr,
        congestion: Option<&str>,
    ) -> io::Result<(TcpListener, Berth)> {
        let shared = &self.shared;
        let twin = shared.outside.as_ref().map(|it| it.listen(written, None)).transpose()?;
        let written = twin.as_ref().map_or(Ok(written), TcpListener::address)?;
        let listener = self.end.host.listen(self.end.any_port(), congestion)?;
        let real = listener.address()?;
        let _twin = twin.map(|twin| shared.far.host.spawn(shared.clone().lead_in(twin, real)));
        Ok((listener, self.berth(Kind::Listener { _twin }, written, real)?))
    }

    pub(crate) async fn connect(
        &self,
        to: SocketAddr,
        options: TcpOptions<'_>,
    ) -> io::Result<TcpStream> {
        let (shared, node, to) = (&self.shared, &self.end.host, meant_by(to));
        let real = shared.listeners.borrow().real(to);
        if let Some(real) = real {
            return node.connect(real, options).await;
        }
        let is_other_localhost = shared.outside.is_none()
            && to.ip().is_loopback()
            && shared.listeners.borrow().has_localhost(to.port());
        // The target is asked first: once a door has accepted, a refusal could only be a reset.
        let answer = match is_other_localhost {
            true => Err(io::ErrorKind::ConnectionRefused.into()),
            false => shared.outside(to)?.connect(to, ONWARD).await,
        };
        match answer {
            Ok(target) => self.connect_through_door(target, options).await,
            Err(error) if is_shortage(&error) => Err(error),
            Err(error) => {
                // Bad news has to cross the link too.
                let closed = SocketAddr::new(shared.far.address, CLOSED_PORT);
                let _ = node.connect(closed, options).await;
                Err(error)
            }
        }
    }

    /// The door takes only this one connection, so it needs to be told nothing.
    async fn connect_through_door(
        &self,
        target: TcpStream,
        options: TcpOptions<'_>,
    ) -> io::Result<TcpStream> {
        let far = self.shared.far.clone();
        let door = far.host.listen(far.any_port(), None)?;
        let stream = self.end.host.connect(door.address()?, options).await?;
        self.shared.carry(async move {
            let (client, _) = door.accept().await?;
            drop(door);
            far.host.forward(client, target, |_, _| {}).await
        });
        Ok(stream)
    }
}

impl Shared {
    /// Leads those who connect to `twin` across the link to `berth`.
    async fn lead_in(self: Rc<Self>, twin: TcpListener, berth: SocketAddr) {
        loop {
            let far = self.far.host.clone();
            let Ok((client, _)) = twin.accept().await else {
                far.sleep(PAUSE_AFTER_ERROR).await;
                continue;
            };
            client.set_abort_on_drop(true);
            self.carry(async move {
                far.forward(client, far.connect(berth, ONWARD).await?, |_, _| {}).await
            });
        }
    }

    /// If `work` fails it resets both ends, which is how they learn of it.
    fn carry(self: &Rc<Self>, work: impl Future<Output = io::Result<()>> + 'static) {
        let number = self.carriers_made.replace(self.carriers_made.get() + 1);
        let shared = self.clone();
        let task = self.far.host.spawn(async move {
            let _ = work.await;
            shared.carriers.borrow_mut().remove(&number);
        });
        self.carriers.borrow_mut().insert(number, task);
    }
}
