//! Header fields, kept as the lines they came in and searched only when asked.

/// Field lines that are known to be well formed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fields<'a>(pub(super) &'a [u8]);

impl<'a> Fields<'a> {
    /// Names as they were written, and values without the space around them.
    pub fn iter(self) -> impl Iterator<Item = (&'a [u8], &'a [u8])> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let end = memchr::memchr_iter(b'\n', rest).find(|&end| !is_fold(rest, end))?;
            let line = rest.split_off(..=end)?;
            let colon = memchr::memchr(b':', line)?;
            Some((line[..colon].trim_ascii_end(), line[colon + 1..].trim_ascii()))
        })
    }

    /// The values of the fields called `name`, in any letter case.
    pub fn all(self, name: &str) -> impl Iterator<Item = &'a [u8]> {
        self.iter().filter(move |it| it.0.eq_ignore_ascii_case(name.as_bytes())).map(|it| it.1)
    }

    /// The first of [`all`](Self::all).
    pub fn get(self, name: &str) -> Option<&'a [u8]> {
        self.all(name).next()
    }

    /// The items of a field that is a list with commas, over all of its lines.
    pub fn items(self, name: &str) -> impl Iterator<Item = &'a [u8]> {
        self.all(name).flat_map(items)
    }

    /// Whether the list called `name` holds `token`, in any letter case.
    pub fn has_token(self, name: &str, token: &str) -> bool {
        self.items(name).any(|item| item.eq_ignore_ascii_case(token.as_bytes()))
    }

    /// A copy in which each folded value is one line.
    pub fn to_headers(self) -> Headers {
        let mut lines = Vec::with_capacity(self.0.len());
        let mut rest = self.0;
        while let Some(fold) = memchr::memchr_iter(b'\n', rest).find(|&end| is_fold(rest, end)) {
            lines.extend_from_slice(rest[..fold].trim_ascii_end());
            lines.push(b' ');
            let indent = rest[fold + 1..].iter().take_while(|byte| b" \t".contains(byte)).count();
            rest = &rest[fold + 1 + indent..];
        }
        lines.extend_from_slice(rest);
        Headers(lines)
    }
}

/// Whether the line that ends at `end` goes on in the next, as old servers may have it.
fn is_fold(lines: &[u8], end: usize) -> bool {
    matches!(lines.get(end + 1), Some(b' ' | b'\t'))
}

pub(crate) fn items(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    list.split(|&byte| byte == b',').map(<[u8]>::trim_ascii).filter(|item| !item.is_empty())
}

/// [`Fields`] that own their bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Headers(Vec<u8>);

impl Headers {
    pub fn fields(&self) -> Fields<'_> {
        Fields(&self.0)
    }
}

impl From<&::http::HeaderMap> for Headers {
    fn from(map: &::http::HeaderMap) -> Self {
        let mut lines = Vec::new();
        map.iter().for_each(|(name, value)| write_field(&mut lines, name, value));
        Self(lines)
    }
}

/// Appends one field's line. The caller has checked that neither part holds a line break.
pub fn write_field(out: &mut Vec<u8>, name: impl AsRef<[u8]>, value: impl AsRef<[u8]>) {
    for part in [name.as_ref(), b": ", value.as_ref(), b"\r\n"] {
        out.extend_from_slice(part);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_tokens_are_found_in_any_case_and_on_any_line() {
        let fields = Fields(b"A: 1\r\nconnection:\tx , Upgrade\nEmpty:\r\nCONNECTION: y\r\n\r\n");
        assert_eq!(fields.get("a"), Some(&b"1"[..]));
        assert_eq!(fields.get("empty"), Some(&b""[..]));
        assert_eq!(fields.get("b"), None);
        assert_eq!(fields.items("Connection").collect::<Vec<_>>(), [&b"x"[..], b"Upgrade", b"y"]);
        assert!(fields.has_token("connection", "upgrade"));
        assert!(!fields.has_token("connection", "up"));
    }

    #[test]
    fn a_fold_becomes_one_space() {
        let headers = Fields(b"A: one\r\n \t two: 2\r\n \r\nB: 3\r\n\r\n").to_headers();
        let fields: Vec<_> = headers.fields().iter().collect();
        assert_eq!(fields, [(&b"A"[..], &b"one two: 2"[..]), (b"B", b"3")]);
    }
}
