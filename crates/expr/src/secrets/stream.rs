//! Masks bytes that come in pieces, any of which may end in the middle of a secret.

use super::Secrets;

/// Besides letters and digits, what Base64 and the escapes of URLs, JSON and HTML are made of.
const OF_ENCODINGS: &[u8] = br"+/=-_%\&#;";

/// Holds back only an end that may be the start of a secret, so that lines and prompts still show
/// when they are printed.
pub struct MaskedStream<'a> {
    secrets: &'a Secrets,
    held: Vec<u8>,
}

impl<'a> MaskedStream<'a> {
    pub fn new(secrets: &'a Secrets) -> Self {
        Self { secrets, held: Vec::new() }
    }

    /// What can be shown now that `piece` has come.
    pub fn push(&mut self, piece: &[u8]) -> Vec<u8> {
        self.held.extend(piece);
        let cut = self.secrets.safe_cut(&self.held, self.start_of_doubt());
        let rest = self.held.split_off(cut);
        let shown = self.flush();
        self.held = rest;
        shown
    }

    /// All that is held back.
    pub fn flush(&mut self) -> Vec<u8> {
        let mut shown = std::mem::take(&mut self.held);
        self.secrets.mask_bytes(&mut shown);
        shown
    }

    /// That of the last word, which may be a secret in any encoding, or of an unfinished secret of
    /// several words.
    fn start_of_doubt(&self) -> usize {
        let values = || self.secrets.values.values().map(|value| value.trim().as_bytes());
        let is_of_word = |byte: &u8| {
            byte.is_ascii_alphanumeric()
                || OF_ENCODINGS.contains(byte)
                || (!byte.is_ascii_whitespace() && values().any(|value| value.contains(byte)))
        };
        let word = self.held.iter().rev().take(self.secrets.reach());
        let word = word.take_while(|byte| is_of_word(byte)).count();
        let begun = values().filter_map(|value| {
            (1..value.len().min(self.held.len() + 1)).rev().find(|&length| {
                self.held[self.held.len() - length..].eq_ignore_ascii_case(&value[..length])
            })
        });
        self.held.len() - begun.fold(word, usize::max)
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
    fn only_what_may_begin_a_secret_waits() {
        let (secrets, none) = (secrets(), Secrets::default());
        let mut stream = MaskedStream::new(&secrets);
        assert_eq!(stream.push(b"Go on?"), b"Go on?");
        assert_eq!(stream.push(b" yes"), b" ");
        assert_eq!(stream.flush(), b"yes");
        assert_eq!(MaskedStream::new(&none).push(b"yes"), b"yes");
    }
}
