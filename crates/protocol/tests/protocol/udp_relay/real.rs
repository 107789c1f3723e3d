//! Batches on real sockets, and another program's traffic.

use super::*;
use crate::peers::{Peer, free_port, on_this_machine, program};
use crate::rig::ms;

#[test]
fn batches_keep_each_datagram_whole_and_in_order_both_ways() {
    on_this_machine(async |context| {
        for latency in [0, 2] {
            let (host, profile) = (&context.host, RelayProfile { latency: ms(latency), ..clean() });
            let (client, target) = (socket(host), socket(host));
            let relay = open(&context, "127.0.0.1:0", target.address().unwrap(), profile);
            // Runs of like and unlike lengths, too many or too long for one send.
            let runs = [(70, 100), (3, 0), (1, 9), (1, 10), (2, 9), (3, 30_000), (2, 1472)];
            let lengths = runs.into_iter().flat_map(|(count, length)| vec![length; count]);
            let sent: Vec<_> =
                (0..).zip(lengths).map(|(it, length)| numbered(it, length)).collect();
            let mut to = relay.address();
            for (sender, receiver) in [(&client, &target), (&target, &client)] {
                for datagram in &sent {
                    assert_eq!(sender.try_send_some(&[datagram], Some(to)).unwrap(), 1);
                }
                for datagram in &sent {
                    let received;
                    (received, to) = receiver.receive().await.unwrap();
                    assert_eq!(&received, datagram);
                }
            }
            assert_eq!(relay.counts().forwarded, 2 * 82);
        }
    });
}

#[test]
fn iperf3_gets_what_the_relay_forwarded_and_misses_what_it_dropped() {
    let (Some(mut server), Some(mut client)) = (program("iperf3"), program("iperf3")) else {
        return;
    };
    let (report, counts) = on_this_machine(async |context| {
        let (host, port) = (&context.host, free_port(&context.host));
        server.args(["-s", "-1", "--forceflush", "-B", "127.0.0.1", "-p", &port.to_string()]);
        let mut server = Peer::start(host, &mut server);
        server.printed("listening").await;
        let target = at(&format!("127.0.0.1:{port}"));
        let control =
            RelayPlan { transport: Transport::Tcp, ..plan("127.0.0.1:0", target, clean()) };
        let control = start(&context, &control, Seed(1));
        let relay = open(&context, &control.address().to_string(), target, clean());

        client.args(["-c", "127.0.0.1", "-p", &relay.address().port().to_string()]);
        let client = Peer::start(host, client.args(["-uJ", "-b2M", "-l1000", "-t1"]));
        // Its first datagram each way is a greeting, which it does not repeat.
        while relay.counts().forwarded < 2 {
            host.sleep(ms(1)).await;
        }
        let loss = wiretrial_base::Probability::from_percent(20);
        relay.set_profile(RelayProfile { loss, ..clean() }).unwrap();
        (client.finish().await.unwrap(), relay.counts())
    });
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    let sum = |key: &str| report["end"]["sum"][key].as_u64().unwrap();
    assert_eq!(sum("packets") + 2, counts.received);
    // It cannot miss those at the very end.
    assert!((counts.dropped / 2..=counts.dropped).contains(&sum("lost_packets")), "{counts:?}");
    assert!(counts.dropped > 0);
}
