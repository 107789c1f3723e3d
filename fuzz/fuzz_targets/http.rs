//! A stream of HTTP/1.1 holds the same messages wherever it is cut, with the fields that httparse
//! finds in them.

#![no_main]

// By its path, since the rest of its crate takes minutes to build.
#[allow(dead_code, unused_imports)]
#[path = "../../crates/protocol/src/http/wire/mod.rs"]
mod wire;

use wire::{BodyReader, Fields, Framing, HeadReader};

#[derive(Debug, PartialEq)]
struct Message {
    head: Vec<u8>,
    body: Vec<u8>,
    is_whole: bool,
}

fn assert_fields_are(fields: Fields, expected: &[httparse::Header]) {
    let expected = expected.iter().map(|it| (it.name.as_bytes(), it.value.trim_ascii()));
    assert_eq!(Vec::from_iter(fields.iter()), Vec::from_iter(expected));
}

type Head = Result<Option<(Vec<u8>, Framing)>, wire::Malformed>;

fn request(reader: &mut HeadReader, piece: &mut &[u8]) -> Head {
    Ok(reader.request(piece)?.map(|head| {
        let mut room = [httparse::EMPTY_HEADER; 256];
        let mut parsed = httparse::Request::new(&mut room);
        parsed.parse(head.bytes).unwrap();
        assert_fields_are(head.fields, parsed.headers);
        (head.bytes.to_vec(), head.framing)
    }))
}

fn response(reader: &mut HeadReader, piece: &mut &[u8]) -> Head {
    Ok(reader.response(piece, "GET")?.map(|head| {
        let unfolded = head.fields.to_headers();
        assert!(unfolded.fields().iter().map(|it| it.0).eq(head.fields.iter().map(|it| it.0)));
        assert!(unfolded.fields().iter().all(|(_, value)| !value.contains(&b'\n')));
        (head.bytes.to_vec(), head.framing)
    }))
}

/// Up to the first fault.
fn messages(
    stream: &[u8],
    size: usize,
    head: fn(&mut HeadReader, &mut &[u8]) -> Head,
) -> Vec<Message> {
    let (mut heads, mut body, mut all) = (HeadReader::default(), None, Vec::new());
    for mut piece in stream.chunks(size) {
        while !piece.is_empty() {
            if body.is_none() {
                let Ok(found) = head(&mut heads, &mut piece) else { return all };
                let Some((head, framing)) = found else { continue };
                all.push(Message { head, body: Vec::new(), is_whole: false });
                body = Some(BodyReader::new(framing));
            }
            let (reader, last) = (body.as_mut().unwrap(), all.last_mut().unwrap());
            match reader.read(&mut piece, |content| last.body.extend(content)) {
                Ok(true) => (body, last.is_whole) = (None, true),
                Ok(false) => {}
                Err(_) => return all,
            }
        }
    }
    all
}

libfuzzer_sys::fuzz_target!(|stream: &[u8]| {
    for head in [request, response] {
        let whole = messages(stream, usize::MAX, head);
        for size in [1, 2, 7] {
            assert_eq!(messages(stream, size, head), whole, "in pieces of {size}");
        }
    }
});
