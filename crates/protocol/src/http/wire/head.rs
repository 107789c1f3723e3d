//! The heads of requests and responses, and what they say about the body and the connection.

use std::mem::MaybeUninit;

use httparse::{ParserConfig, Status};

use super::fields::items;
use super::{Fields, Framing, Malformed};

pub const HEAD_LIMIT: usize = 128 << 10;
pub(super) const FIELD_LIMIT: usize = 256;

#[derive(Clone, Copy, Debug)]
pub struct RequestHead<'a> {
    /// The whole head, with the empty line that ends it.
    pub bytes: &'a [u8],
    pub method: &'a str,
    pub target: &'a str,
    pub is_http_10: bool,
    pub fields: Fields<'a>,
    /// Never `UntilClose`.
    pub framing: Framing,
    /// Whether another request may follow on the connection.
    pub keep_alive: bool,
    /// Whether the client waits for `100 Continue` before it sends the body.
    pub expects_continue: bool,
}

impl<'a> RequestHead<'a> {
    /// The head that `bytes` begin with, or `None` if it is not all there yet.
    pub fn parse(bytes: &'a [u8]) -> Result<Option<Self>, Malformed> {
        let mut room = [const { MaybeUninit::uninit() }; FIELD_LIMIT];
        let mut head = httparse::Request::new(&mut []);
        let outcome = head.parse_with_uninit_headers(within_limit(bytes), &mut room);
        let Some(bytes) = whole_head(bytes, outcome)? else { return Ok(None) };
        let is_http_10 = head.version == Some(0);
        let said = Said::by(head.headers);
        let framing = match said.is_chunked {
            None => Framing::Length(said.length?.unwrap_or(0)),
            // Two ways to find the end are how one request is smuggled inside another.
            Some(true) if !is_http_10 && said.length == Ok(None) => Framing::Chunked,
            Some(_) => return Err(Malformed::Coding),
        };
        Ok(Some(Self {
            bytes,
            method: head.method.unwrap_or_default(),
            target: head.path.unwrap_or_default(),
            is_http_10,
            fields: fields_of(bytes),
            framing,
            keep_alive: said.keeps_alive(is_http_10),
            expects_continue: said.expects_continue && !is_http_10,
        }))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ResponseHead<'a> {
    /// The whole head, with the empty line that ends it.
    pub bytes: &'a [u8],
    pub status: u16,
    pub fields: Fields<'a>,
    pub framing: Framing,
    /// Whether the connection can carry another exchange after this response.
    pub keep_alive: bool,
    pub sets_cookies: bool,
}

impl<'a> ResponseHead<'a> {
    /// The head that `bytes` begin with, or `None` if it is not all there yet. `method` is that of
    /// the request.
    pub fn parse(bytes: &'a [u8], method: &str) -> Result<Option<Self>, Malformed> {
        let mut room = [const { MaybeUninit::uninit() }; FIELD_LIMIT];
        let mut head = httparse::Response::new(&mut []);
        let outcome = ParserConfig::default()
            .allow_multiple_spaces_in_response_status_delimiters(true)
            .allow_spaces_after_header_name_in_responses(true)
            .allow_obsolete_multiline_headers_in_responses(true)
            .parse_response_with_uninit_headers(&mut head, within_limit(bytes), &mut room);
        let Some(bytes) = whole_head(bytes, outcome)? else { return Ok(None) };
        let status = head.code.filter(|&code| code >= 100);
        let status = status.ok_or(Malformed::Syntax(httparse::Error::Status))?;
        let is_http_10 = head.version == Some(0);
        let said = Said::by(head.headers);
        let is_tunnel = status == 101 || (method == "CONNECT" && status / 100 == 2);
        let has_no_body = is_tunnel || method == "HEAD" || matches!(status, ..200 | 204 | 304);
        let framing = match said.is_chunked {
            _ if has_no_body => Framing::Length(0),
            Some(true) => Framing::Chunked,
            Some(false) => Framing::UntilClose,
            None => said.length?.map_or(Framing::UntilClose, Framing::Length),
        };
        let is_doubtful = said.is_chunked.is_some() && (is_http_10 || said.length != Ok(None));
        let is_last = is_tunnel || is_doubtful || framing == Framing::UntilClose;
        Ok(Some(Self {
            bytes,
            status,
            fields: fields_of(bytes),
            framing,
            keep_alive: said.keeps_alive(is_http_10) && !is_last,
            sets_cookies: said.sets_cookies,
        }))
    }

    /// Whether the real response is still to come.
    pub fn is_interim(&self) -> bool {
        self.status < 200 && self.status != 101
    }
}

fn within_limit(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.len().min(HEAD_LIMIT)]
}

fn whole_head(bytes: &[u8], outcome: httparse::Result<usize>) -> Result<Option<&[u8]>, Malformed> {
    match outcome {
        Ok(Status::Complete(length)) => Ok(Some(&bytes[..length])),
        Ok(Status::Partial) if bytes.len() < HEAD_LIMIT => Ok(None),
        Ok(Status::Partial) | Err(httparse::Error::TooManyHeaders) => Err(Malformed::HeadTooLarge),
        Err(error) => Err(Malformed::Syntax(error)),
    }
}

fn fields_of(head: &[u8]) -> Fields<'_> {
    let head = head.trim_ascii_start();
    Fields(memchr::memchr(b'\n', head).map_or(&[], |end| &head[end + 1..]))
}

/// What the fields that every exchange needs say, gathered in one pass.
struct Said {
    length: Result<Option<u64>, Malformed>,
    /// Whether the last transfer coding is `chunked`, if there is any.
    is_chunked: Option<bool>,
    close: bool,
    keep_alive: bool,
    expects_continue: bool,
    sets_cookies: bool,
}

impl Said {
    fn by(fields: &[httparse::Header]) -> Self {
        let mut said = Self {
            length: Ok(None),
            is_chunked: None,
            close: false,
            keep_alive: false,
            expects_continue: false,
            sets_cookies: false,
        };
        for &httparse::Header { name, value } in fields {
            let holds = |token: &[u8]| items(value).any(|item| item.eq_ignore_ascii_case(token));
            if name.eq_ignore_ascii_case("content-length") {
                said.length = said.length.and_then(|earlier| length_in(value, earlier));
            } else if name.eq_ignore_ascii_case("connection") {
                said.close |= holds(b"close");
                said.keep_alive |= holds(b"keep-alive");
            } else if name.eq_ignore_ascii_case("transfer-encoding") {
                let last = items(value).last();
                said.is_chunked = Some(last.is_some_and(|it| it.eq_ignore_ascii_case(b"chunked")));
            } else if name.eq_ignore_ascii_case("expect") {
                said.expects_continue |= holds(b"100-continue");
            } else if name.eq_ignore_ascii_case("set-cookie") {
                said.sets_cookies = true;
            }
        }
        said
    }

    fn keeps_alive(&self, is_http_10: bool) -> bool {
        !self.close && (self.keep_alive || !is_http_10)
    }
}

/// A length may be repeated, but not contradicted.
fn length_in(value: &[u8], earlier: Option<u64>) -> Result<Option<u64>, Malformed> {
    value.split(|&byte| byte == b',').try_fold(earlier, |earlier, item| {
        let digits = Some(item.trim_ascii()).filter(|digits| !digits.is_empty());
        let length = digits.and_then(|digits| {
            digits.iter().try_fold(0_u64, |sum, &digit| {
                sum.checked_mul(10)?.checked_add(char::from(digit).to_digit(10)?.into())
            })
        });
        length.filter(|&it| earlier.unwrap_or(it) == it).map(Some).ok_or(Malformed::Length)
    })
}

/// Gathers heads that arrive in pieces, one after another.
#[derive(Debug, Default)]
pub struct HeadReader {
    held: Vec<u8>,
    /// Whether `held` is a head that has been given out.
    is_spent: bool,
}

impl HeadReader {
    /// Takes the head off `input`, or all of `input` if the head does not end in it.
    pub fn request<'head, 'input: 'head>(
        &'head mut self,
        input: &mut &'input [u8],
    ) -> Result<Option<RequestHead<'head>>, Malformed> {
        self.read(input, |bytes| Ok(RequestHead::parse(bytes)?.map(|it| (it, it.bytes.len()))))
    }

    /// As [`request`](Self::request), for the response to a request with `method`.
    pub fn response<'head, 'input: 'head>(
        &'head mut self,
        input: &mut &'input [u8],
        method: &str,
    ) -> Result<Option<ResponseHead<'head>>, Malformed> {
        let parse = |bytes| ResponseHead::parse(bytes, method);
        self.read(input, |bytes| Ok(parse(bytes)?.map(|it| (it, it.bytes.len()))))
    }

    /// Whether a part of a head has come.
    pub fn has_begun(&self) -> bool {
        !self.is_spent && !self.held.is_empty()
    }

    fn read<'head, 'input: 'head, Head>(
        &'head mut self,
        input: &mut &'input [u8],
        parse: impl FnOnce(&'head [u8]) -> Result<Option<(Head, usize)>, Malformed>,
    ) -> Result<Option<Head>, Malformed> {
        if std::mem::take(&mut self.is_spent) {
            self.held = Vec::new();
        }
        let mut piece = std::mem::take(input);
        let before = self.held.len();
        let parsed = if before == 0 {
            piece = &piece[piece.iter().take_while(|byte| b"\r\n".contains(byte)).count()..];
            let parsed = parse(piece)?;
            if parsed.is_none() {
                self.held = piece.to_vec();
            }
            parsed
        } else {
            self.held.extend_from_slice(&piece[..piece.len().min(HEAD_LIMIT - before)]);
            let parsed =
                if is_worth_parsing(&self.held, before) { parse(&self.held)? } else { None };
            self.is_spent = parsed.is_some();
            parsed
        };
        Ok(parsed.map(|(head, length)| {
            *input = &piece[length - before..];
            head
        }))
    }
}

/// Parsing after every piece would be quadratic. It is enough when the head may have ended, and,
/// to notice garbage and the limit, each time its length passes a power of two.
fn is_worth_parsing(held: &[u8], before: usize) -> bool {
    const _: () = assert!(HEAD_LIMIT.is_power_of_two());
    let fresh = &held[before.saturating_sub(2)..];
    let ends_head = |end: usize| matches!(fresh[end + 1..], [b'\n', ..] | [b'\r', b'\n', ..]);
    held.len().ilog2() > before.ilog2() || memchr::memchr_iter(b'\n', fresh).any(ends_head)
}

#[cfg(test)]
mod tests {
    use Framing::{Chunked, Length, UntilClose};

    use super::*;

    #[test]
    fn a_response_ends_where_rfc_9112_says() {
        let cases = [
            ("GET", "1.1 200 OK\r\nContent-Length: 5", Ok((Length(5), true))),
            ("GET", "1.1 200\r\nContent-Length: 5, 5\r\ncontent-length:5", Ok((Length(5), true))),
            ("GET", "1.1 200 OK\r\nContent-Length: 5\r\nContent-Length: 6", Err(Malformed::Length)),
            ("GET", "1.1 200 OK\r\nContent-Length: +5", Err(Malformed::Length)),
            ("GET", "1.1 200 OK\r\nContent-Length:", Err(Malformed::Length)),
            ("GET", "1.1 200 OK\r\nContent-Length: 18446744073709551616", Err(Malformed::Length)),
            ("GET", "1.1 200 OK", Ok((UntilClose, false))),
            ("GET", "1.1 200 OK\r\nTransfer-Encoding: gzip, Chunked", Ok((Chunked, true))),
            ("GET", "1.1 200 OK\r\nTransfer-Encoding: chunked, gzip", Ok((UntilClose, false))),
            ("GET", "1.1 200\nTransfer-Encoding: chunked\nContent-Length: x", Ok((Chunked, false))),
            ("GET", "1.1 200\nContent-Length: 1\nConnection: a, Close", Ok((Length(1), false))),
            ("GET", "1.0 200 OK\r\nContent-Length: 1", Ok((Length(1), false))),
            ("GET", "1.0 200\nContent-Length: 1\nConnection: keep-alive", Ok((Length(1), true))),
            ("HEAD", "1.1 200 OK\r\nContent-Length: 5", Ok((Length(0), true))),
            ("GET", "1.1 204 No Content", Ok((Length(0), true))),
            ("GET", "1.1 304 Not Modified\r\nTransfer-Encoding: chunked", Ok((Length(0), true))),
            ("GET", "1.1 101 Switching Protocols", Ok((Length(0), false))),
            ("CONNECT", "1.1 200 OK", Ok((Length(0), false))),
            ("GET", "1.1 099 Low", Err(Malformed::Syntax(httparse::Error::Status))),
        ];
        for (method, head, expected) in cases {
            let head = format!("HTTP/{head}\r\n\r\n");
            let parsed = ResponseHead::parse(head.as_bytes(), method).map(Option::unwrap);
            assert_eq!(parsed.map(|it| (it.framing, it.keep_alive)), expected, "{head}");
        }
    }

    #[test]
    fn a_request_must_leave_no_doubt_where_it_ends() {
        let cases = [
            ("1.1", Ok(Length(0))),
            ("1.1\r\nContent-Length: 7", Ok(Length(7))),
            ("1.1\r\nTransfer-Encoding: chunked", Ok(Chunked)),
            ("1.0\r\nTransfer-Encoding: chunked", Err(Malformed::Coding)),
            ("1.1\r\nTransfer-Encoding: gzip", Err(Malformed::Coding)),
            ("1.1\r\nTransfer-Encoding: chunked\r\nContent-Length: 7", Err(Malformed::Coding)),
            ("1.1\r\nContent-Length : 7", Err(Malformed::Syntax(httparse::Error::HeaderName))),
        ];
        for (head, expected) in cases {
            let head = format!("POST / HTTP/{head}\r\n\r\n");
            let parsed = RequestHead::parse(head.as_bytes());
            assert_eq!(parsed.map(|it| it.unwrap().framing), expected, "{head}");
        }
    }

    #[test]
    fn heads_are_the_same_wherever_they_are_cut() {
        let stream = b"\r\nGET /a?b HTTP/1.1\r\nHost: x\r\n\r\nPUT /c HTTP/1.0\nhost: y\n\n";
        for size in 1..=stream.len() {
            let (mut reader, mut seen) = (HeadReader::default(), Vec::new());
            for mut piece in stream.chunks(size) {
                while let Some(head) = reader.request(&mut piece).unwrap() {
                    let host = head.fields.get("HOST").unwrap().escape_ascii();
                    seen.push(format!("{} {} {host}", head.method, head.target));
                }
            }
            assert_eq!(seen, ["GET /a?b x", "PUT /c y"], "in pieces of {size}");
            assert!(!reader.has_begun());
        }
    }

    #[test]
    fn garbage_is_refused_at_once_and_an_endless_head_at_the_limit() {
        let read = |reader: &mut HeadReader, mut piece: &[u8]| {
            reader.response(&mut piece, "GET").map(|head| head.is_some())
        };
        let garbage = read(&mut HeadReader::default(), b"SSH-2.0");
        assert_eq!(garbage, Err(Malformed::Syntax(httparse::Error::Version)));

        let (mut reader, start) = (HeadReader::default(), b"HTTP/1.1 200 OK\r\nA: ");
        assert_eq!(read(&mut reader, start), Ok(false));
        for _ in start.len() + 1..HEAD_LIMIT {
            assert_eq!(read(&mut reader, b"a"), Ok(false));
        }
        assert_eq!(read(&mut reader, b"a"), Err(Malformed::HeadTooLarge));

        let crowded = format!("HTTP/1.1 200 OK\r\n{}\r\n", "a: b\r\n".repeat(FIELD_LIMIT + 1));
        let crowded = read(&mut HeadReader::default(), crowded.as_bytes());
        assert_eq!(crowded, Err(Malformed::HeadTooLarge));
    }
}
