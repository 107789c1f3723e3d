//! OSC's bytes, against the examples of its specification and against python-osc.

use serde_json::json;
use wiretrial_expr::{Comparison, Op, OscPattern};
use wiretrial_format::experiment::plan::{MessagePattern, OscValue};
use wiretrial_protocol::osc::{Message, decode, encode};

use crate::peers::{Peer, on_this_machine, python};
use crate::rig::at;

pub(crate) fn bundle(elements: &[&[u8]]) -> Vec<u8> {
    let mut bytes = b"#bundle\0\0\0\0\0\0\0\0\x01".to_vec();
    for element in elements {
        bytes.extend((element.len() as u32).to_be_bytes());
        bytes.extend(*element);
    }
    bytes
}

fn with_tags(tags: &str, data: &[u8]) -> Vec<u8> {
    let mut bytes = format!("/a\0\0,{tags}\0").into_bytes();
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    [&bytes, data].concat()
}

fn every_type() -> Message {
    let args = [
        OscValue::Int(-7),
        OscValue::Float(0.1),
        OscValue::Long(9_007_199_254_740_993),
        OscValue::Double(1.0),
        OscValue::Str("é 7".into()),
        OscValue::Bool(true),
        OscValue::Bool(false),
        OscValue::Blob(vec![10, 255, 0, 1, 2]),
        OscValue::Nil,
    ];
    Message::new("/every/type", args)
}

#[test]
fn the_example_of_the_specification_comes_out_byte_for_byte() {
    let args = [
        OscValue::Int(1000),
        OscValue::Int(-1),
        OscValue::Str("hello".into()),
        OscValue::Float(1.234),
        OscValue::Float(5.678),
    ];
    let message = Message::new("/foo", args);
    let bytes = b"/foo\0\0\0\0,iisff\0\0\0\0\x03\xe8\xff\xff\xff\xffhello\0\0\0\
        \x3f\x9d\xf3\xb6\x40\xb5\xb2\x2d";
    assert_eq!(encode(&message), bytes);
    assert_eq!(decode(bytes).unwrap(), [message]);
}

#[test]
fn arguments_read_as_text_and_as_json() {
    let message = &decode(&encode(&every_type())).unwrap()[0];
    let texts = Vec::from_iter(message.args.iter().map(ToString::to_string));
    let blob = "0a ff 00 01 02";
    assert_eq!(texts, ["-7", "0.1", "9007199254740993", "1", "é 7", "true", "false", blob, ""]);
    let json = json!([-7, 0.1, 9_007_199_254_740_993_i64, 1.0, "é 7", true, false, blob, null]);
    assert_eq!(message.args_json(), json);
}

#[test]
fn tags_that_are_never_sent_are_still_read() {
    let data = b"\0\0\0\x01\0\0\0\x02\0\0\0x\x01\x02\x03\x04\0\x90\x3c\x7f\0\0\0\x05\x7f\xc0\0\0";
    let message = &decode(&with_tags("tcrmI[i[]]f", data)).unwrap()[0];
    let json = json!([(1_u64 << 32) + 2, "x", "01 02 03 04", "00 90 3c 7f", "inf", [5, []], "NaN"]);
    assert_eq!(message.args_json(), json);
    assert_eq!(message.args[5].to_string(), "[5,[]]");
}

#[test]
fn a_message_may_lack_its_type_tags() {
    for bytes in [&b"/old\0\0\0\0"[..], b"/old\0\0\0\0\0\0\0\x07"] {
        assert_eq!(decode(bytes).unwrap(), [Message::new("/old", [])]);
    }
}

#[test]
fn bundles_give_their_messages_in_order() {
    let [a, b, c] = ["/a", "/b", "/c"].map(|address| Message::new(address, []));
    let packet = bundle(&[&encode(&a), &bundle(&[&encode(&b), &bundle(&[])]), &encode(&c)]);
    assert_eq!(decode(&packet).unwrap(), [a, b, c]);
}

#[test]
fn nesting_has_a_limit() {
    let nested = |depth| (0..depth).fold(with_tags("", b""), |inner, _| bundle(&[&inner]));
    let arrays = |depth| with_tags(&("[".repeat(depth) + &"]".repeat(depth)), b"");
    assert!(decode(&nested(32)).is_some() && decode(&arrays(32)).is_some());
    for packet in [nested(33), nested(3000), arrays(33), arrays(30_000)] {
        assert_eq!(decode(&packet), None);
    }
}

#[test]
fn what_is_broken_anywhere_is_not_osc() {
    let whole = encode(&every_type());
    let broken = [
        b"".to_vec(),
        b"PING".to_vec(),
        b"/no end".to_vec(),
        with_tags("[i", b"\0\0\0\0"),
        with_tags("]", b""),
        with_tags("?", b""),
        with_tags("b", b"\xff\xff\xff\xff"),
        bundle(&[&whole, b"junk"]),
        [bundle(&[&whole]), b"\xff\xff\xff\xff".to_vec()].concat(),
    ];
    for packet in broken {
        assert_eq!(decode(&packet), None, "{packet:?}");
    }
    // The address alone, which is 12 bytes, is a message without type tags.
    let cuts = (0..whole.len()).filter(|&length| decode(&whole[..length]).is_some());
    assert_eq!(Vec::from_iter(cuts), [12]);
}

#[test]
fn every_rule_must_hold_on_an_argument_that_is_there() {
    let matches = |address, rules: &[(usize, Op, &str)]| {
        let args = rules.iter().map(|&(index, op, it)| (index, Comparison::new(op, it).unwrap()));
        let address = OscPattern::parse(address).unwrap();
        every_type().matches(&MessagePattern { address, args: args.collect() })
    };
    assert!(matches("/every/*", &[(1, Op::Eq, "0.1"), (0, Op::Lt, "0"), (8, Op::Empty, "")]));
    assert!(!matches("/other/*", &[]));
    assert!(!matches("/every/*", &[(1, Op::Eq, "0.1"), (2, Op::Eq, "9007199254740992")]));
    assert!(!matches("/every/*", &[(4, Op::Gt, "0")]));
    assert!(!matches("/every/*", &[(9, Op::Empty, "")]));
}

#[test]
fn the_server_of_python_osc_reads_what_we_send() {
    let Some(mut command) = python("emulator/osc_server.py") else { return };
    on_this_machine(async |context| {
        let socket = context.host.bind_udp(at("127.0.0.1:0")).unwrap();
        let port = socket.address().unwrap().port().to_string();
        let peer = Peer::start(&context.host, command.arg(port));
        let (ready, server) = socket.receive().await.unwrap();
        assert_eq!(decode(&ready).unwrap(), [Message::new("/ready", [])]);
        socket.send_to(&encode(&every_type()), server).await.unwrap();
        let heard = "/every/type (-7, 0.10000000149011612, 9007199254740993, 1.0, '\\xe9 7', \
            True, False, b'\\n\\xff\\x00\\x01\\x02', None)\n";
        assert_eq!(peer.finish().await.unwrap(), heard);
    });
}
