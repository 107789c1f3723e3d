//! Reading a TCP stream in search of an answer, in bounded memory.

use std::io::{self, ErrorKind};

use tokio::io::AsyncReadExt;
use wiretrial_expr::{Matcher, Secrets};
use wiretrial_host::TcpStream;

/// A stream has no messages, so all that has come is searched as one.
pub struct Hearing<'a> {
    pub stream: TcpStream,
    /// What has been read and not yet taken away.
    pub heard: Vec<u8>,
    secrets: &'a Secrets,
}

impl<'a> Hearing<'a> {
    /// An answer is looked for in no more than this.
    pub const WINDOW: usize = 64 << 10;

    pub fn new(stream: TcpStream, secrets: &'a Secrets) -> Self {
        Self { stream, heard: Vec::new(), secrets }
    }

    /// Reads until what it has heard matches.
    pub async fn read_match(&mut self, matcher: &Matcher) -> io::Result<()> {
        loop {
            self.read_more().await?;
            if matcher.find(&self.heard).is_some() {
                return Ok(());
            }
            if self.heard.len() >= Self::WINDOW {
                self.heard.drain(..self.half_of(&self.heard));
            }
        }
    }

    /// Where to cut a full window, so that no secret is cut in two.
    pub fn half_of(&self, window: &[u8]) -> usize {
        self.secrets.safe_cut(window, Self::WINDOW / 2).max(1)
    }

    /// Reads into the rest of the window. The end of the stream is an error.
    pub async fn read_more(&mut self) -> io::Result<()> {
        match self.read(Self::WINDOW - self.heard.len()).await? {
            0 => Err(io::Error::new(ErrorKind::UnexpectedEof, "the peer closed the connection")),
            _ => Ok(()),
        }
    }

    pub async fn read(&mut self, most: usize) -> io::Result<usize> {
        self.heard.reserve(most);
        (&mut self.stream).take(most as u64).read_buf(&mut self.heard).await
    }
}
