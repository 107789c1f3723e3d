//! Masks bytes that come in pieces, any of which may end in the middle of a secret.

use super::Secrets;
use super::digits::Encoding;

/// Besides letters and digits, what Base64 and the escapes of URLs, JSON and HTML are made of.
const OF_ENCODINGS: &[u8] = br"+/=-_%\&#;";
/// A secret may begin in the middle of a group of digits, which is decoded from its start.
const CONTEXT: usize = 32;

/// Holds back only an end that may be the start of a secret, so that lines and prompts still show
/// when they are printed.
pub struct MaskedStream<'a> {
    secrets: &'a Secrets,
    held: Vec<u8>,
    /// So many of the first bytes have been shown, and are held only as context.
    shown: usize,
}

impl<'a> MaskedStream<'a> {
    pub fn new(secrets: &'a Secrets) -> Self {
        Self { secrets, held: Vec::new(), shown: 0 }
    }

    /// What can be shown now that `piece` has come.
    pub fn push(&mut self, piece: &[u8]) -> Vec<u8> {
        self.held.extend(piece);
        let cut = self.secrets.safe_cut(&self.held, self.start_of_doubt());
        self.show_until(cut.max(self.shown))
    }

    /// All that is held back.
    pub fn flush(&mut self) -> Vec<u8> {
        self.show_until(self.held.len())
    }

    fn show_until(&mut self, cut: usize) -> Vec<u8> {
        let mut masked = self.held[..cut].to_vec();
        self.secrets.mask_bytes(&mut masked);
        masked.drain(..self.shown);
        self.shown = cut.min(CONTEXT);
        self.held.drain(..cut - self.shown);
        masked
    }

    /// That of the last word, which may be a secret in any encoding, or of an unfinished secret:
    /// one of several words, or one in hex or Base64 with separators.
    fn start_of_doubt(&self) -> usize {
        let is_of_word = |byte: &u8| {
            byte.is_ascii_alphanumeric()
                || OF_ENCODINGS.contains(byte)
                || (!byte.is_ascii_whitespace() && self.values().any(|value| value.contains(byte)))
        };
        let (certain, end) =
            self.held.split_at(self.held.len().saturating_sub(self.secrets.reach()));
        let word = end.iter().rev().take_while(|byte| is_of_word(byte)).count();
        let plain = end.len() - word.max(self.begun(end));
        let encoded = [Encoding::Hex, Encoding::Base64]
            .map(|encoding| encoding.start_of_tail(end, |bytes| self.begun(bytes)));
        certain.len() + encoded.into_iter().fold(plain, usize::min)
    }

    /// How many of the last of `bytes` are the start of a secret.
    fn begun(&self, bytes: &[u8]) -> usize {
        let of_each = self.values().filter_map(|value| {
            (1..value.len().min(bytes.len() + 1)).rfind(|&length| {
                bytes[bytes.len() - length..].eq_ignore_ascii_case(&value[..length])
            })
        });
        of_each.max().unwrap_or(0)
    }

    fn values(&self) -> impl Iterator<Item = &[u8]> {
        self.secrets.values.values().map(|value| value.trim().as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use base64::Engine;
    use base64::engine::general_purpose::STANDARD;

    use super::*;

    const SECRET: &str = "p@ss word\nand more";

    fn secrets() -> Secrets {
        Secrets::new([("KEY".to_owned(), SECRET.to_owned())])
    }

    #[test]
    fn a_secret_is_masked_wherever_the_pieces_end() {
        let secrets = secrets();
        for disguise in [SECRET, "p%40ss+word%0Aand+more", &STANDARD.encode(SECRET)] {
            let text = format!("key: {disguise}\n");
            for size in 1..text.len() {
                let mut stream = MaskedStream::new(&secrets);
                let shown = text.as_bytes().chunks(size).flat_map(|piece| stream.push(piece));
                let shown = String::from_utf8(shown.collect()).unwrap();
                assert_eq!(shown, format!("key: {}\n", "*".repeat(disguise.len())), "{size}");
            }
        }
    }

    #[test]
    fn separated_digits_in_pieces_are_masked_as_they_are_whole() {
        let secrets = secrets();
        let separated = |digits: &str, width, separator| {
            let groups = digits.as_bytes().chunks(width).map(String::from_utf8_lossy);
            format!("({})\n", Vec::from_iter(groups).join(separator))
        };
        for before in 0..12 {
            let plain = "x".repeat(before) + SECRET + "xyz";
            let (hex, base64) = (hex::encode(&plain), STANDARD.encode(&plain));
            let bytes = [":", " ", ", "].map(|separator| separated(&hex, 2, separator));
            let lines = [separated(&hex, 16, "\n"), separated(&base64, 12, "\r\n")];
            for text in bytes.into_iter().chain(lines) {
                let mut whole = text.clone().into_bytes();
                secrets.mask_bytes(&mut whole);
                assert!(whole.iter().filter(|&&byte| byte == b'*').count() > SECRET.len());
                for size in 1..text.len() {
                    let mut stream = MaskedStream::new(&secrets);
                    let shown = text.as_bytes().chunks(size).flat_map(|piece| stream.push(piece));
                    let shown = [Vec::from_iter(shown), stream.flush()].concat();
                    assert_eq!(
                        str::from_utf8(&shown),
                        str::from_utf8(&whole),
                        "{text:?} by {size}"
                    );
                }
            }
        }
    }

    #[test]
    fn only_what_may_begin_a_secret_waits() {
        let (secrets, none) = (secrets(), Secrets::default());
        let mut stream = MaskedStream::new(&secrets);
        assert_eq!(stream.push(b"Waiting for 30\n"), b"Waiting for 30\n");
        assert_eq!(stream.push(b"Go on?"), b"Go on?");
        assert_eq!(stream.push(b" yes"), b" ");
        assert_eq!(stream.flush(), b"yes");
        assert_eq!(MaskedStream::new(&none).push(b"yes"), b"yes");
    }
}
