//! The paths of an HTTP emulator's routes.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

use crate::{Result, codes, is_identifier};

#[derive(Clone, Debug)]
pub struct RoutePath {
    text: String,
    /// The bytes of `text` before the first segment that a request might spell otherwise.
    plain_start: usize,
    segments: Vec<Segment>,
    /// It ends in `*`.
    takes_rest: bool,
}

#[derive(Clone, Debug, PartialEq)]
enum Segment {
    Exact(String),
    Captured(String),
}

impl RoutePath {
    pub fn parse(text: &str) -> Result<Self> {
        if !text.starts_with('/') {
            return Err(codes::emulator_path_slash());
        }
        if text.contains('?') {
            return Err(codes::emulator_path_query());
        }
        let (mut segments, mut takes_rest) = (Vec::new(), false);
        for segment in segments_of(text) {
            match segment.strip_prefix(':') {
                _ if takes_rest => return Err(codes::emulator_path_rest()),
                None if segment == "*" => takes_rest = true,
                None => segments.push(Segment::Exact(decode(segment).into_owned())),
                Some(name) => {
                    let captured = Segment::Captured(name.to_owned());
                    if !is_identifier(name) || segments.contains(&captured) {
                        return Err(codes::emulator_path_param(name));
                    }
                    segments.push(captured);
                }
            }
        }
        let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '/' | '-' | '_' | '.');
        let plain = &text[..text.find(|c| !is_plain(c)).unwrap_or(text.len())];
        let plain_start = plain.trim_end_matches('/').len();
        Ok(Self { text: text.to_owned(), plain_start, segments, takes_rest })
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// `path` is as a request has it, without its query.
    #[inline]
    pub fn matches(&self, path: &str) -> bool {
        // A request passes most routes, so this one comparison is all that they cost.
        path.as_bytes().starts_with(&self.text.as_bytes()[..self.plain_start])
            && self.matches_segments(path)
    }

    fn matches_segments(&self, path: &str) -> bool {
        let mut found = segments_of(path);
        let fits = |segment: &Segment| match (segment, found.next()) {
            (Segment::Exact(wanted), Some(found)) => wanted == found || *wanted == decode(found),
            (Segment::Captured(_), Some(found)) => !found.is_empty(),
            (_, None) => false,
        };
        self.segments.iter().all(fits) && (self.takes_rest || found.next().is_none())
    }

    /// The names and decoded values of the `:name` parts, in a `path` that matches.
    pub fn captures<'a>(&'a self, path: &'a str) -> impl Iterator<Item = (&'a str, Cow<'a, str>)> {
        self.segments.iter().zip(segments_of(path)).filter_map(|(segment, found)| match segment {
            Segment::Captured(name) => Some((name.as_str(), decode(found))),
            Segment::Exact(_) => None,
        })
    }
}

/// One trailing slash does not count.
fn segments_of(path: &str) -> impl Iterator<Item = &str> {
    path.strip_suffix('/').unwrap_or(path).split('/').skip(1)
}

fn decode(segment: &str) -> Cow<'_, str> {
    percent_decode_str(segment).decode_utf8_lossy()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_matches_segment_by_segment() {
        for (route, path, matches) in [
            ("/", "/", true),
            ("/", "/a", false),
            ("/a/", "/a", true),
            ("/a", "/a/", true),
            ("/a", "/a//", false),
            ("/a", "/A", false),
            ("/a", "/ab", false),
            ("/*", "/", true),
            ("/a/*", "/a", true),
            ("/a/*", "/a/b/c", true),
            ("/a/:id", "/a/", false),
            ("/café au", "/caf%C3%A9%20au", true),
            ("/a%20b", "/a%20b", true),
        ] {
            assert_eq!(RoutePath::parse(route).unwrap().matches(path), matches, "{route} {path}");
        }
        let route = RoutePath::parse("/:a/x/:b").unwrap();
        assert_eq!(
            Vec::from_iter(route.captures("/1/x/a%2Fb")),
            [("a", "1".into()), ("b", "a/b".into())]
        );
    }

    #[test]
    fn each_mistake_has_its_code() {
        for (route, code) in [
            ("a", "slash"),
            ("/a?b", "query"),
            ("/*/a", "rest"),
            ("/:1", "param"),
            ("/:a/:a", "param"),
        ] {
            assert_eq!(RoutePath::parse(route).unwrap_err().code, format!("emulator.path_{code}"));
        }
    }
}
