use std::io::ErrorKind;
use std::net::SocketAddr;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use wiretrial_base::{Diagnostic, Time};
use wiretrial_host::{Host, TcpOptions, TcpStream};
use wiretrial_record::DoorRecord;
use wiretrial_workload::door::{self, Doors};

use crate::{WORKLOAD_LINE, on_loopback, plan};

async fn try_open(host: &Host, keys: &str) -> Result<Doors, Diagnostic> {
    door::open(host, |_| host.clone(), &plan(&format!("id: d, node: a, {keys}"), "")).await
}

/// A forward to `localhost`, on a port that is free.
async fn forward(host: &Host, protocol: &str, service: SocketAddr) -> (Doors, SocketAddr) {
    let to = service.port();
    for port in 21_000..22_000 {
        let keys =
            format!("kind: forward, protocol: {protocol}, port: {port}, to: 'localhost:{to}'");
        if let Ok(doors) = try_open(host, &keys).await {
            return (doors, ([127, 0, 0, 1], port).into());
        }
    }
    panic!("no port is free");
}

fn expose_keys(listen: u16, to: SocketAddr) -> String {
    format!("kind: expose, listen: {listen}, to: 'b:{}'", to.port())
}

/// Port 0 on each loopback address that this machine has.
fn loopbacks(host: &Host) -> Vec<SocketAddr> {
    let both = ["127.0.0.1:0", "[::1]:0"].map(|address| address.parse().unwrap());
    both.into_iter().filter(|&address| host.bind_udp(address).is_ok()).collect()
}

async fn connect(host: &Host, to: SocketAddr) -> std::io::Result<TcpStream> {
    host.connect(to, TcpOptions::default()).await
}

async fn counts(doors: Doors) -> [u64; 4] {
    let DoorRecord { connections, failed_connections, bytes_sent, bytes_received, .. } =
        doors.close().await.remove(0);
    [connections, failed_connections, bytes_sent, bytes_received]
}

#[test]
fn a_tcp_forward_finds_localhost_on_either_address() {
    on_loopback(async |host| {
        for address in loopbacks(host) {
            let service = host.listen(address, None).unwrap();
            let (doors, door) = forward(host, "tcp", service.address().unwrap()).await;
            let mut client = connect(host, door).await.unwrap();
            client.write_all(b"ping").await.unwrap();
            client.shutdown().await.unwrap();
            let (mut server, _) = service.accept().await.unwrap();
            let mut heard = String::new();
            server.read_to_string(&mut heard).await.unwrap();
            assert!(doors.is_busy());
            server.write_all(b" pong").await.unwrap();
            drop(server);
            client.read_to_string(&mut heard).await.unwrap();
            assert_eq!(heard, "ping pong");
            while doors.is_busy() {
                host.sleep(Time::from_millis(1)).await;
            }
            assert_eq!(counts(doors).await, [1, 0, 4, 5]);
        }
    });
}

#[test]
fn a_refusal_reaches_the_client_as_a_reset() {
    on_loopback(async |host| {
        // The port of a connected client stays taken, and nothing listens on it.
        let listener = host.listen(loopbacks(host)[0], None).unwrap();
        let _holder = connect(host, listener.address().unwrap()).await.unwrap();
        let (_held, closed) = listener.accept().await.unwrap();
        let doors = try_open(host, &expose_keys(0, closed)).await.unwrap();
        let door = doors.addresses().next().unwrap();
        let outcome = async { connect(host, door).await?.discard(1).await }.await;
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::ConnectionReset);
        let record = doors.close().await.remove(0);
        assert_eq!((record.connections, record.failed_connections), (1, 1));
        assert_eq!(record.listen, door.to_string());
        assert!(record.first_error.unwrap().contains("refused"));
    });
}

#[test]
fn closing_resets_what_is_open() {
    on_loopback(async |host| {
        let service = host.listen(loopbacks(host)[0], None).unwrap();
        let doors = try_open(host, &expose_keys(0, service.address().unwrap())).await.unwrap();
        let mut client = connect(host, doors.addresses().next().unwrap()).await.unwrap();
        client.write_all(b"x").await.unwrap();
        let (server, _) = service.accept().await.unwrap();
        server.discard(1).await.unwrap();
        assert_eq!(counts(doors).await, [1, 0, 1, 0]);
        assert_eq!(client.discard(1).await.unwrap_err().kind(), ErrorKind::ConnectionReset);
    });
}

#[test]
fn a_taken_port_is_refused_at_its_door() {
    on_loopback(async |host| {
        let holder = host.listen(loopbacks(host)[0], None).unwrap();
        let taken = holder.address().unwrap();
        let problem = try_open(host, &expose_keys(taken.port(), taken)).await.err().unwrap();
        assert_eq!(problem.code, "door.listen");
        assert_eq!(problem.location.unwrap().line, WORKLOAD_LINE);
    });
}

#[test]
fn each_udp_client_gets_its_own_answers_and_loses_nothing_to_the_wrong_localhost() {
    on_loopback(async |host| {
        for address in loopbacks(host) {
            let service = host.bind_udp(address).unwrap();
            let (doors, door) = forward(host, "udp", service.address().unwrap()).await;
            let clients = [0, 1].map(|number| (number, host.connect_udp(door).unwrap()));
            for (number, client) in &clients {
                for datagram in [&[*number][..], &[], &[*number; 1000]] {
                    client.send(datagram).await.unwrap();
                }
            }
            for _ in 0..6 {
                let (datagram, sender) = service.receive().await.unwrap();
                service.send_to(&datagram.repeat(2), sender).await.unwrap();
            }
            for (number, client) in &clients {
                for length in [2, 0, 2000] {
                    assert_eq!(client.receive().await.unwrap().0, vec![*number; length]);
                }
            }
            assert_eq!(counts(doors).await, [2, 0, 2002, 4004]);
        }
    });
}

#[test]
fn the_stalest_udp_client_gives_way() {
    on_loopback(async |host| {
        let service = host.bind_udp(loopbacks(host)[0]).unwrap();
        let (doors, door) = forward(host, "udp", service.address().unwrap()).await;
        let clients: Vec<_> = (0..1025).map(|_| host.connect_udp(door).unwrap()).collect();
        // The first speaks again before the last arrives, so the second is the one that goes.
        for number in (0..1024).chain([0, 1024, 0, 1]) {
            clients[number].send(b"x").await.unwrap();
            service.receive().await.unwrap();
        }
        assert_eq!(counts(doors).await, [1026, 0, 1028, 0]);
    });
}
