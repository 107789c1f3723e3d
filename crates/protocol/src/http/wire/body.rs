//! Finds the content of a body, and its end.

use super::{HEAD_LIMIT, Malformed};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    Length(u64),
    Chunked,
    /// The body is all that comes until the peer closes the connection.
    UntilClose,
}

/// Reads one body. It holds no bytes: chunk extensions and trailers are passed over.
#[derive(Clone, Copy, Debug)]
pub struct BodyReader {
    state: State,
    /// Bytes of chunk framing since the last content, of which there may be a head's worth.
    overhead: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    /// With so many bytes left.
    Counted(u64),
    UntilClose,
    Size(Option<u64>),
    AfterSize(u64),
    Extension(u64),
    Chunk(u64),
    AfterChunk,
    TrailerStart,
    Trailer,
}

const DONE: State = State::Counted(0);

impl BodyReader {
    pub fn new(framing: Framing) -> Self {
        let state = match framing {
            Framing::Length(length) => State::Counted(length),
            Framing::Chunked => State::Size(None),
            Framing::UntilClose => State::UntilClose,
        };
        Self { state, overhead: 0 }
    }

    /// Takes what belongs to the body off `input`, gives the content in it to `content`, and says
    /// whether the body is done. An empty body is done even with an empty `input`.
    pub fn read(
        &mut self,
        input: &mut &[u8],
        mut content: impl FnMut(&[u8]),
    ) -> Result<bool, Malformed> {
        while self.state != DONE
            && let Some((&byte, rest)) = input.split_first()
        {
            let mut take = |most: u64| {
                let (piece, rest) = input.split_at(most.min(input.len() as u64) as usize);
                content(piece);
                *input = rest;
                most - piece.len() as u64
            };
            self.state = match self.state {
                State::Counted(left) => State::Counted(take(left)),
                State::UntilClose => {
                    take(u64::MAX);
                    State::UntilClose
                }
                State::Chunk(left) => {
                    self.overhead = 0;
                    match take(left) {
                        0 => State::AfterChunk,
                        left => State::Chunk(left),
                    }
                }
                framing => {
                    *input = rest;
                    self.overhead += 1;
                    let next = framing.after(byte).filter(|_| self.overhead as usize <= HEAD_LIMIT);
                    next.ok_or(Malformed::Chunk)?
                }
            };
        }
        Ok(self.state == DONE)
    }

    /// Whether the body is whole if the connection is closed now.
    pub fn may_end(&self) -> bool {
        matches!(self.state, DONE | State::UntilClose)
    }
}

impl State {
    /// The state after one byte of chunk framing, if that is allowed here.
    fn after(self, byte: u8) -> Option<Self> {
        Some(match (self, byte) {
            (Self::Size(size), _) if let Some(digit) = char::from(byte).to_digit(16) => {
                Self::Size(Some(size.unwrap_or(0).checked_mul(16)? + u64::from(digit)))
            }
            (Self::Size(Some(size)) | Self::AfterSize(size) | Self::Extension(size), b'\n') => {
                if size == 0 {
                    Self::TrailerStart
                } else {
                    Self::Chunk(size)
                }
            }
            (Self::Size(Some(size)) | Self::AfterSize(size), b' ' | b'\t' | b'\r') => {
                Self::AfterSize(size)
            }
            (Self::Size(Some(size)) | Self::AfterSize(size), b';') => Self::Extension(size),
            (Self::AfterChunk, b'\n') => Self::Size(None),
            (Self::TrailerStart, b'\n') => DONE,
            (Self::Trailer, b'\n') => Self::TrailerStart,
            (Self::AfterChunk | Self::TrailerStart, b'\r') | (Self::Extension(_), _) => self,
            (Self::TrailerStart | Self::Trailer, _) => Self::Trailer,
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The content, whether it is done, and what is left over.
    fn read(
        framing: Framing,
        stream: &str,
        size: usize,
    ) -> Result<(String, bool, String), Malformed> {
        let mut reader = BodyReader::new(framing);
        let (mut content, mut is_done, mut left) = (Vec::new(), false, Vec::new());
        for mut piece in stream.as_bytes().chunks(size) {
            is_done = reader.read(&mut piece, |bytes| content.extend_from_slice(bytes))?;
            left.extend_from_slice(piece);
        }
        Ok((String::from_utf8(content).unwrap(), is_done, String::from_utf8(left).unwrap()))
    }

    #[test]
    fn a_body_is_the_same_wherever_it_is_cut() {
        let chunks = "3\r\nabc\r\n00A ; x=\"y\"\r\n0123\r\n6789\r\n0\r\nSum: 1\r\nB: 2\r\n\r\nnext";
        let cases = [
            (Framing::Chunked, chunks, "abc0123\r\n6789", true, "next"),
            (Framing::Chunked, "1\r\na\r\n0\r\n", "a", false, ""),
            (Framing::Length(3), "abcnext", "abc", true, "next"),
            (Framing::Length(0), "next", "", true, "next"),
            (Framing::Length(9), "abc", "abc", false, ""),
            (Framing::UntilClose, "abc", "abc", false, ""),
        ];
        for (framing, stream, content, is_done, left) in cases {
            for size in 1..=stream.len() {
                let expected = (content.to_owned(), is_done, left.to_owned());
                assert_eq!(read(framing, stream, size), Ok(expected), "{stream:?} by {size}");
            }
        }
    }

    #[test]
    fn broken_and_endless_chunk_framing_is_refused() {
        let endless = |start: &str, more: &str| format!("{start}{}", more.repeat(HEAD_LIMIT));
        let short = ["\r\n", "x\r\n", "-1\r\n", "1 1\r\n", "1\r\nab\r\n", "10000000000000000\r\n"];
        let long = [endless("0", "0"), endless("1;", "x"), endless("0\r\n", "a: b\r\n")];
        for stream in short.into_iter().chain(long.iter().map(String::as_str)) {
            assert_eq!(read(Framing::Chunked, stream, 100), Err(Malformed::Chunk), "{stream:.20}");
        }
    }
}
