//! A frame with its bytes, and the forms in which it is shown.

use std::io::{self, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use wiretrial_record::experiment::Frame;

use super::Export;

const SHORT_DUMP_BYTES: usize = 1024;
const ROW_BYTES: usize = 16;

/// Secrets are already masked in it.
#[derive(Debug)]
pub struct Captured {
    /// Without the dump, which is five times the size of its bytes and so is made when asked for.
    pub(super) frame: Frame,
    pub(super) bytes: Vec<u8>,
}

impl Captured {
    pub fn seq(&self) -> u64 {
        self.frame.seq
    }

    pub fn frame(&self) -> Frame {
        let shown = &self.bytes[..self.bytes.len().min(SHORT_DUMP_BYTES)];
        Frame { hex: (!shown.is_empty()).then(|| dump(shown)), ..self.frame.clone() }
    }

    /// The bytes that were kept.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// All of them, in rows with their offset and their ASCII.
    pub fn dump(&self) -> String {
        dump(&self.bytes)
    }

    pub fn write(&self, format: Export, out: &mut dyn Write) -> io::Result<()> {
        match format {
            Export::JsonLines => {
                let data = (!self.bytes.is_empty()).then(|| STANDARD.encode(&self.bytes));
                serde_json::to_writer(&mut *out, &Frame { data, ..self.frame() })?;
            }
            Export::Text => self.write_text(out)?,
        }
        writeln!(out)
    }

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let Frame { seq, ts, proto, dir, source, local, remote, bytes, summary, .. } = &self.frame;
        let kind = format!("{proto:?} {dir:?}").to_lowercase();
        let head = format!("#{seq} {ts} {kind} {source} {local} ↔ {remote}, {bytes} bytes");
        let detail = self.frame.detail.iter().flat_map(|detail| detail.lines());
        for line in [&*head, summary].into_iter().chain(self.frame.verdict.as_deref()).chain(detail)
        {
            // A peer's text must not steer the terminal that shows the file.
            writeln!(out, "{}", line.replace(char::is_control, "·"))?;
        }
        out.write_all(self.dump().as_bytes())
    }

    /// What it takes of the buffer.
    pub(super) fn weight(&self) -> usize {
        let Frame { detail, publish, .. } = &self.frame;
        let published = publish.iter().flat_map(|it| it.text.iter().chain([&it.topic]));
        self.bytes.len() + detail.iter().chain(published).map(String::len).sum::<usize>()
    }
}

fn dump(bytes: &[u8]) -> String {
    let printable = |&byte: &u8| if matches!(byte, b' '..=b'~') { char::from(byte) } else { '.' };
    let row = |(index, row): (usize, &[u8])| {
        let (digits, text) = (wiretrial_expr::hex::show(row), row.iter().map(printable));
        format!("{:04x}  {digits:47}  {}\n", index * ROW_BYTES, String::from_iter(text))
    };
    bytes.chunks(ROW_BYTES).enumerate().map(row).collect()
}
