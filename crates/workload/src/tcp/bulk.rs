//! `tcp-bulk`: the client sends as fast as it can, and the server reads.

use std::cell::Cell;
use std::io;
use std::rc::Rc;

use wiretrial_base::Size;
use wiretrial_host::Signal;

use super::Workload;
use super::connection::{Connection, read, with_connection, write};

/// Sends `bytes` over one connection, or what it can until sending ends.
pub(super) async fn transfer(workload: Rc<Workload>, bytes: Option<Size>) {
    let wanted = bytes.map_or(u64::MAX, |size| size.0);
    let sent = Cell::new(0);
    with_connection(&workload, async |connection| {
        carry(&workload, connection, wanted, &sent).await
    })
    .await;
    if bytes.is_some() && sent.get() < wanted && workload.stopped.is_raised() {
        workload.meter.borrow_mut().cut_short();
    }
}

/// Ends with the last byte, so that a lost FIN does not lengthen the transfer.
async fn carry(
    workload: &Workload,
    connection: &Connection<'_>,
    wanted: u64,
    sent: &Cell<u64>,
) -> io::Result<()> {
    let all_sent = Signal::default();
    let send = async {
        let note = |bytes| {
            sent.set(sent.get() + bytes);
            connection.note_sent(bytes);
        };
        workload
            .stopped
            .unless_raised(write(&connection.client, wanted, note))
            .await
            .transpose()?;
        all_sent.raise();
        connection.client.finish()
    };
    let receive = async {
        let server = connection.server().await?;
        let received = Cell::new(0);
        let note = |bytes| {
            received.set(received.get() + bytes);
            connection.note_received(bytes);
        };
        // Only when sending has ended is it known how much there is to read.
        all_sent.unless_raised(read(server, wanted, note)).await.transpose()?;
        read(server, sent.get() - received.get(), note).await
    };
    tokio::try_join!(biased; receive, send).map(drop)
}
