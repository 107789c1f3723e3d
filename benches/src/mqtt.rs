//! This binary as an MQTT publisher and subscriber that cost far less than any broker.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use crate::Result;

const TOPIC: &[u8] = b"plant/line1/temperature";
const PAYLOAD: [u8; 64] = [b'x'; 64];
/// Two batches are under way at a time, which fits every broker's backlog.
const BATCH: usize = 400;
const DURATION: Duration = Duration::from_secs(3);

/// Prints how many thousands of QoS 0 messages a second came through whole.
pub(crate) fn press(port: u16) -> Result<()> {
    let (mut publisher, mut subscriber) = (connect(port, b"pub")?, connect(port, b"sub")?);
    subscriber.write_all(&packet(0x82, &[&[0, 1], &string(b"plant/+/temperature"), &[0]]))?;
    subscriber.read_exact(&mut [0; 5])?;

    let batch = packet(0x30, &[&string(TOPIC), &PAYLOAD]).repeat(BATCH);
    let (mut received, mut messages) = (batch.clone(), 0);
    let start = Instant::now();
    publisher.write_all(&batch)?;
    while start.elapsed() < DURATION {
        publisher.write_all(&batch)?;
        subscriber.read_exact(&mut received)?;
        if received != batch {
            return Err("the broker changed a message".into());
        }
        messages += BATCH;
    }
    println!("{}", messages as f64 / start.elapsed().as_secs_f64() / 1e3);
    Ok(())
}

fn connect(port: u16, id: &[u8]) -> Result<TcpStream> {
    let mut stream = TcpStream::connect(("127.0.0.1", port))?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(Duration::from_secs(2)))?;
    // Version 3.1.1, a clean session and no keep-alive.
    stream.write_all(&packet(0x10, &[&string(b"MQTT"), &[4, 2, 0, 0], &string(id)]))?;
    stream.read_exact(&mut [0; 4])?;
    Ok(stream)
}

/// Of under 128 bytes, so that its length takes one.
fn packet(kind: u8, parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [&[kind, body.len() as u8], &body[..]].concat()
}

fn string(text: &[u8]) -> Vec<u8> {
    [&[0, text.len() as u8], text].concat()
}
