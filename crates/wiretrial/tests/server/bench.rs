//! What the tests of jobs have in common.

use std::net::UdpSocket;
use std::time::Duration;

use serde_json::{Value, json};

use crate::client::Server;

/// `nodes` in a row, between a start and an end.
pub(crate) fn document(nodes: Value) -> Value {
    let [start, end] = ["start", "end"].map(|it| json!({ "id": it, "type": it }));
    let nodes = [&[start], &nodes.as_array().unwrap()[..], &[end]].concat();
    json!({ "version": 9, "name": "posted", "nodes": nodes })
}

/// A socket that plays a device, and its address.
pub(crate) fn device() -> (UdpSocket, String) {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    let address = socket.local_addr().unwrap().to_string();
    (socket, address)
}

pub(crate) fn heard(device: &UdpSocket) -> String {
    let mut bytes = [0; 2048];
    let length = device.recv(&mut bytes).unwrap();
    String::from_utf8_lossy(&bytes[..length]).into_owned()
}

/// Free for UDP and TCP. It is below the ports that the system hands out, and no other test's.
pub(crate) fn free_address() -> String {
    use std::sync::atomic::{AtomicU32, Ordering};
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    loop {
        let offset = std::process::id().wrapping_mul(64) + TAKEN.fetch_add(1, Ordering::Relaxed);
        let address = format!("127.0.0.1:{}", 20_000 + offset % 12_000);
        if UdpSocket::bind(&address).is_ok() && std::net::TcpListener::bind(&address).is_ok() {
            return address;
        }
    }
}

impl Server {
    /// Starts an emulator, and gives its job's number and its address.
    pub(crate) fn emulate(&self, mut emulator: Value) -> (Value, String) {
        let address = free_address();
        (emulator["name"], emulator["bind"]) = ("peer".into(), address.as_str().into());
        let job = self.invoke("emulator_start", json!({ "emulator": emulator }));
        assert_eq!(job["params"]["local"], address);
        (job["id"].clone(), address)
    }

    pub(crate) fn job_ids(&self) -> Vec<Value> {
        let jobs = self.invoke("jobs_list", json!({}));
        jobs.as_array().unwrap().iter().map(|job| job["id"].clone()).collect()
    }
}
