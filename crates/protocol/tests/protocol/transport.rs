//! Names, addresses and connections.

use wiretrial_protocol::transport::{connect, resolve};

use crate::peers::{free_port, on_this_machine};
use crate::rig::{Rig, at, destination, ms};

#[test]
fn ipv4_is_preferred_and_ipv6_is_tried_after_a_refusal() {
    Rig::default().run(async |a, b| {
        let server = destination("b", 80);
        assert!(resolve(&a.host, &server).await.unwrap().is_ipv4());
        let listener = b.host.listen(at("[::]:80"), None).unwrap();
        let _stream = connect(&a.host, &server).await.unwrap();
        assert_eq!(a.host.now(), ms(40), "a round trip for each address");
        assert!(listener.accept().await.unwrap().1.is_ipv6());
    });
}

#[test]
fn a_failure_names_its_cause_and_the_target_as_written() {
    Rig::default().run(async |a, _| {
        for (host, code) in [("b", "refused"), ("c", "dns"), ("192.0.2.1", "unreachable")] {
            let problem = connect(&a.host, &destination(host, 80)).await.err().unwrap();
            assert_eq!(problem.code, format!("transport.{code}"));
            assert_eq!(problem.params["target"], format!("{host}:80"));
        }
    });
}

#[test]
fn a_closed_port_of_localhost_is_a_refusal_with_or_without_ipv6() {
    on_this_machine(async |context| {
        let closed = destination("localhost", free_port(&context.host));
        assert_eq!(connect(&context.host, &closed).await.err().unwrap().code, "transport.refused");
    });
}
