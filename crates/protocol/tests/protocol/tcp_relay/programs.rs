//! Programs that we did not write, through a relay.

use super::*;
use crate::peers::{Peer, free_port, on_this_machine, program};

fn before(context: &Context, port: u16, profile: RelayProfile) -> (Relay, String) {
    let relay = open(context, "127.0.0.1:0", ([127, 0, 0, 1], port).into(), profile);
    let port = relay.address().port().to_string();
    (relay, port)
}

#[test]
fn iperf3_gets_no_more_than_the_rate() {
    let (Some(mut server), Some(mut client)) = (program("iperf3"), program("iperf3")) else {
        return;
    };
    on_this_machine(async |context| {
        let (host, port) = (&context.host, free_port(&context.host));
        server.args(["-s", "-1", "--forceflush", "-B", "127.0.0.1", "-p", &port.to_string()]);
        let mut server = Peer::start(host, &mut server);
        server.printed("listening").await;
        let (relay, port) =
            before(&context, port, RelayProfile { latency: ms(5), ..rate(40_000_000) });
        client.args(["-c", "127.0.0.1", "-p", &port, "-R", "-n", "2M", "-J"]);
        let start = host.now();
        let report = Peer::start(host, &mut client).finish().await.unwrap();
        let report: serde_json::Value = serde_json::from_str(&report).unwrap();
        let bytes = report["end"]["sum_received"]["bytes"].as_u64().unwrap();
        assert!((2 << 20..=relay.counts().bytes).contains(&bytes), "{report}");
        assert!(host.now() - start >= Time(bytes * 200), "a byte takes 200 ns");
    });
}

#[test]
fn curl_gets_a_whole_answer_or_knows_that_it_was_cut() {
    let Some(mut curl) = program("curl") else { return };
    on_this_machine(async |context| {
        let path = Path::new(&context, latency(20));
        curl.args(["-sS", "--noproxy", "*", &format!("http://{}/", path.relay.address())]);
        let body = hex::encode(noise(1_000_000));
        for is_cut in [false, true] {
            let curl = Peer::start(&path.host, &mut curl);
            let (mut server, _) = path.target.accept().await.unwrap();
            let mut request = Vec::new();
            while !request.ends_with(b"\r\n\r\n") {
                request.push(server.read_u8().await.unwrap());
            }
            // Only the end of the stream ends this body.
            server.write_all(format!("HTTP/1.0 200 OK\r\n\r\n{body}").as_bytes()).await.unwrap();
            if is_cut {
                path.set(down(Down::Reset));
            }
            drop(server);
            assert!(curl.finish().await.ok() == (!is_cut).then(|| body.clone()));
        }
    });
}

#[test]
fn mosquitto_delivers_a_message_across_a_pause() {
    let programs = ["mosquitto", "mosquitto_pub", "mosquitto_sub"].map(program);
    let [Some(mut broker), Some(mut publish), Some(mut subscribe)] = programs else { return };
    on_this_machine(async |context| {
        let (host, port) = (&context.host, free_port(&context.host));
        let _broker = Peer::serving(host, broker.args(["-p", &port.to_string()]), port).await;
        let (relay, port) = before(&context, port, down(Down::Pause));
        let place = ["-h", "127.0.0.1", "-p", &port, "-t", "door", "-q", "2"];
        let publisher = Peer::start(host, publish.args(place).args(["-r", "-m", "open"]));
        while relay.counts().connections == 0 {
            host.sleep(ms(5)).await;
        }
        relay.set_profile(RelayProfile { jitter: ms(10), ..latency(5) }).unwrap();
        publisher.finish().await.unwrap();
        let subscriber = Peer::start(host, subscribe.args(place).args(["-C", "1"]));
        assert_eq!(subscriber.finish().await.unwrap(), "open\n");
        assert_eq!(relay.counts().connections, 2);
    });
}
