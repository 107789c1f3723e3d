//! Reaching a destination, and naming what went wrong on the way.

use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::net::SocketAddr;

use wiretrial_base::{Diagnostic, Time};
use wiretrial_format::experiment::plan::Destination;
use wiretrial_host::{Host, Outside, TcpOptions, TcpStream, is_shortage};

const LOOK_UP_LIMIT: Time = Time::from_secs(5);
/// To one emulator or relay.
pub(crate) const MOST_CONNECTIONS: usize = 50_000;
/// A socket that fails may fail again at once, for as long as the cause lasts.
pub(crate) const PAUSE_AFTER_ERROR: Time = Time::from_millis(10);

pub mod codes {
    wiretrial_base::codes! {
        transport_refused(target) = "transport.refused",
            "{target} refused the connection",
            "check that something listens on that port";
        transport_timeout(target) = "transport.timeout",
            "{target} did not answer in time",
            "check the address and any firewall on the way, or allow more time";
        transport_dns(target) = "transport.dns",
            "the name in {target} could not be resolved",
            "check its spelling, or give an IP address";
        transport_unreachable(target) = "transport.unreachable",
            "there is no route to {target}",
            "check the address, and that this host is on a network that reaches it";
        transport_reset(target) = "transport.reset",
            "the connection to {target} broke off",
            "the peer closed it early or reset it: its log may say why";
        transport_tls(target) = "transport.tls",
            "no TLS connection could be made with {target}",
            "check that the port speaks TLS; for a private certificate, name its authority in `ca`";
        transport_denied(target) = "transport.denied",
            "this machine does not permit the use of {target}",
            "a port below 1024 may need rights, and a firewall may forbid the traffic";
        transport_address_in_use(target) = "transport.address_in_use",
            "{target} is already in use",
            "stop the program that holds the port, or choose another";
        transport_address_unavailable(target) = "transport.address_unavailable",
            "this host has no address for {target}",
            "use an address of one of its interfaces, of an IP version that it has";
        transport_target_invalid(target) = "transport.target_invalid",
            "{target} cannot be sent to",
            "give `host:port`, `IP:port` or `[IPv6]:port`, of the sending socket's IP version";
        transport_exhausted(target) = "transport.exhausted",
            "this machine ran out of sockets, ports or memory for {target}",
            "open fewer connections at once, or raise the limit on open files (`ulimit -n`)";
        transport_outside(target) = "transport.outside",
            "{target} is not part of the experiment, so it cannot be reached in virtual time",
            "use `--backend kernel`, or give the experiment an emulator at that address";
        transport_failed(target) = "transport.failed",
            "the exchange with {target} failed",
            "the detail gives the cause";
    }
}

/// The addresses of `destination`: at least one, with those of IPv4 first.
pub async fn resolve_all(
    host: &Host,
    destination: &Destination,
) -> Result<Vec<SocketAddr>, Diagnostic> {
    let found = host.timeout(LOOK_UP_LIMIT, host.look_up(&destination.host)).await;
    let mut found = match found {
        Some(Ok(found)) => found,
        Some(Err(error)) if is_shortage(&error) || is_outside(&error) => {
            return Err(problem(&error, destination));
        }
        Some(Err(error)) => return Err(codes::transport_dns(destination).with_detail(error)),
        None => return Err(codes::transport_dns(destination).with_detail("no answer in 5 s")),
    };
    found.sort_by_key(|address| address.is_ipv6());
    Ok(found.into_iter().map(|address| SocketAddr::new(address, destination.port)).collect())
}

/// The best address of `destination`.
pub async fn resolve(host: &Host, destination: &Destination) -> Result<SocketAddr, Diagnostic> {
    Ok(resolve_all(host, destination).await?[0])
}

/// Tries the addresses of `destination` in turn. If all fail, the problem is that of the first.
/// The caller sets the time limit.
pub async fn connect(host: &Host, destination: &Destination) -> Result<TcpStream, Diagnostic> {
    connect_to(host, &resolve_all(host, destination).await?, TcpOptions::default(), destination)
        .await
}

/// [`connect`], for a destination whose `addresses` are known.
pub(crate) async fn connect_to(
    host: &Host,
    addresses: &[SocketAddr],
    options: TcpOptions<'_>,
    destination: &Destination,
) -> Result<TcpStream, Diagnostic> {
    let mut first_problem = None;
    for &address in addresses {
        let error = match host.connect(address, options).await {
            Ok(stream) => return Ok(stream),
            Err(error) => error,
        };
        // Every host has an IPv4 address, so what is not available is a port to send from.
        let lacks_ports = error.kind() == ErrorKind::AddrNotAvailable && address.is_ipv4();
        if lacks_ports || is_shortage(&error) {
            return Err(codes::transport_exhausted(destination).with_detail(error));
        }
        first_problem.get_or_insert_with(|| problem(&error, destination));
    }
    Err(first_problem.unwrap_or_else(|| codes::transport_dns(destination)))
}

/// What `error` means for an exchange with `target`, or for a socket on it.
#[cold]
pub fn problem(error: &io::Error, target: impl Display) -> Diagnostic {
    let code = match error.kind() {
        _ if is_shortage(error) => codes::transport_exhausted,
        _ if error.get_ref().is_some_and(|it| it.is::<rustls::Error>()) => codes::transport_tls,
        _ if is_outside(error) => return codes::transport_outside(target),
        ErrorKind::ConnectionRefused => codes::transport_refused,
        ErrorKind::TimedOut => codes::transport_timeout,
        ErrorKind::HostUnreachable | ErrorKind::NetworkUnreachable | ErrorKind::NetworkDown => {
            codes::transport_unreachable
        }
        ErrorKind::ConnectionReset
        | ErrorKind::ConnectionAborted
        | ErrorKind::BrokenPipe
        | ErrorKind::NotConnected
        | ErrorKind::UnexpectedEof
        | ErrorKind::WriteZero => codes::transport_reset,
        ErrorKind::PermissionDenied => codes::transport_denied,
        ErrorKind::AddrInUse => codes::transport_address_in_use,
        ErrorKind::AddrNotAvailable => codes::transport_address_unavailable,
        ErrorKind::InvalidInput => codes::transport_target_invalid,
        _ => codes::transport_failed,
    };
    code(target).with_detail(error)
}

fn is_outside(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|it| it.is::<Outside>())
}

/// Whether it only says that something cannot be done in virtual time.
pub fn needs_real_time(problem: &Diagnostic) -> bool {
    matches!(problem.code.as_str(), "transport.outside" | "tls.simulated")
}

/// Whether this machine is at fault, so that `problem` says nothing about the peer.
pub fn is_local(problem: &Diagnostic) -> bool {
    needs_real_time(problem)
        || matches!(
            problem.code.strip_prefix("transport."),
            Some("exhausted" | "denied" | "address_in_use" | "address_unavailable")
        )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_error_has_its_code_and_its_culprit() {
        let cases: [(io::Error, _, _); _] = [
            (ErrorKind::ConnectionRefused.into(), "refused", false),
            (ErrorKind::TimedOut.into(), "timeout", false),
            (ErrorKind::NetworkUnreachable.into(), "unreachable", false),
            (ErrorKind::BrokenPipe.into(), "reset", false),
            (io::Error::new(ErrorKind::InvalidData, rustls::Error::DecryptError), "tls", false),
            (ErrorKind::InvalidInput.into(), "target_invalid", false),
            (ErrorKind::Unsupported.into(), "failed", false),
            (ErrorKind::PermissionDenied.into(), "denied", true),
            (ErrorKind::AddrInUse.into(), "address_in_use", true),
            (ErrorKind::AddrNotAvailable.into(), "address_unavailable", true),
            (ErrorKind::OutOfMemory.into(), "exhausted", true),
        ];
        for (error, code, is_ours) in cases {
            let problem = problem(&error, "b:80");
            assert_eq!(problem.code, format!("transport.{code}"));
            assert_eq!(is_local(&problem), is_ours, "{code}");
            assert_eq!(problem.params["target"], "b:80");
            assert_eq!(problem.detail, Some(error.to_string()));
        }
    }
}
