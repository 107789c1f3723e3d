//! A bound on how far aliases or templates may multiply a small file.

use wiretrial_base::Diagnostic;

const VALUES: usize = 1_000_000;
const TEXT_BYTES: usize = 4 << 20;

/// What has been produced so far by copying.
#[derive(Debug, Default)]
pub struct Budget {
    values: usize,
    text_bytes: usize,
}

impl Budget {
    /// Counts a copy before it is made.
    pub fn spend(&mut self, values: usize, text_bytes: usize) -> Result<(), Diagnostic> {
        self.values += values;
        self.text_bytes += text_bytes;
        let limit = match (self.values > VALUES, self.text_bytes > TEXT_BYTES) {
            (true, _) => "1,000,000 values",
            (_, true) => "4 MiB of text",
            _ => return Ok(()),
        };
        Err(Diagnostic::new("expand.too-large", format!("the file expands to more than {limit}"))
            .with_help("look for aliases, templates or params that repeat one another"))
    }
}
