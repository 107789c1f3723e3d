//! Which socket of one protocol stands for which written address.

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::ops::RangeInclusive;

/// Linux's range. They are handed out in turn, where Linux draws them.
const EPHEMERAL: RangeInclusive<u16> = 32_768..=60_999;

#[derive(Default)]
pub(super) struct Register {
    /// By written port: each written address with the real one.
    real: BTreeMap<u16, Vec<(IpAddr, SocketAddr)>>,
    /// By real address. It outlives a socket, whose datagrams may still be on their way.
    written: BTreeMap<SocketAddr, SocketAddr>,
    ports_tried: usize,
}

impl Register {
    /// Gives `written`, with a port of its own if that is 0.
    pub(super) fn enter(
        &mut self,
        mut written: SocketAddr,
        real: SocketAddr,
    ) -> io::Result<SocketAddr> {
        if written.port() == 0 {
            written.set_port(self.free_port().ok_or(io::ErrorKind::AddrInUse)?);
        }
        let ip = written.ip();
        if self.on(written.port()).any(|&(other, _)| covers(other, ip) || covers(ip, other)) {
            return Err(io::ErrorKind::AddrInUse.into());
        }
        self.real.entry(written.port()).or_default().push((ip, real));
        self.written.insert(real, meant_by(written));
        Ok(written)
    }

    pub(super) fn release(&mut self, written: SocketAddr) {
        if let Some(sockets) = self.real.get_mut(&written.port()) {
            sockets.retain(|&(ip, _)| ip != written.ip());
        }
    }

    /// The socket that hears what is sent to `written`.
    pub(super) fn real(&self, written: SocketAddr) -> Option<SocketAddr> {
        let mut sockets = self.on(written.port());
        sockets.find(|&&(bound, _)| covers(bound, written.ip())).map(|&(_, real)| real)
    }

    pub(super) fn written(&self, real: SocketAddr) -> Option<SocketAddr> {
        self.written.get(&real).copied()
    }

    /// Whether `localhost` at this port is some socket, in either IP version.
    pub(super) fn has_localhost(&self, port: u16) -> bool {
        self.on(port).any(|(bound, _)| bound.is_loopback() || bound.is_unspecified())
    }

    fn on(&self, port: u16) -> impl Iterator<Item = &(IpAddr, SocketAddr)> {
        self.real.get(&port).into_iter().flatten()
    }

    fn free_port(&mut self) -> Option<u16> {
        let nth = |place: usize| EPHEMERAL.start() + (place % EPHEMERAL.len()) as u16;
        let mut places = self.ports_tried..self.ports_tried + EPHEMERAL.len();
        let place = places.find(|&place| self.on(nth(place)).next().is_none())?;
        self.ports_tried = place + 1;
        Some(nth(place))
    }
}

/// The unspecified address covers only the loopback: any other may be a device with the same port.
fn covers(bound: IpAddr, address: IpAddr) -> bool {
    bound == address
        || (bound.is_unspecified() && address.is_loopback() && bound.is_ipv4() == address.is_ipv4())
}

/// As on Linux, the unspecified address means the loopback.
pub(super) fn meant_by(mut address: SocketAddr) -> SocketAddr {
    address.set_ip(match address.ip().to_canonical() {
        IpAddr::V4(any) if any.is_unspecified() => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(any) if any.is_unspecified() => Ipv6Addr::LOCALHOST.into(),
        ip => ip,
    });
    address
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(text: &str) -> SocketAddr {
        text.parse().unwrap()
    }

    #[test]
    fn any_address_is_not_that_of_a_device_with_the_same_port() {
        let (mut register, real) = (Register::default(), at("10.0.0.1:40000"));
        register.enter(at("0.0.0.0:9000"), real).unwrap();
        assert_eq!(register.real(at("127.0.0.2:9000")), Some(real));
        assert_eq!(register.real(at("192.0.2.7:9000")), None);
        assert_eq!(register.real(at("[::1]:9000")), None);
        assert_eq!(register.written(real), Some(at("127.0.0.1:9000")));
    }

    #[test]
    fn a_port_is_taken_until_it_is_released() {
        let (mut register, real) = (Register::default(), at("10.0.0.1:40000"));
        register.enter(at("127.0.0.1:32768"), real).unwrap();
        assert_eq!(register.enter(at("127.0.0.1:0"), real).unwrap().port(), 32_769);
        let error = register.enter(at("0.0.0.0:32768"), real).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::AddrInUse);
        register.release(at("127.0.0.1:32768"));
        register.enter(at("0.0.0.0:32768"), real).unwrap();
    }
}
