//! The text of single fields.

use wiretrial_format::experiment::fields::*;
use wiretrial_format::experiment::plan::OscValue::*;

#[test]
fn a_destination_is_a_host_and_a_port() {
    for text in ["127.0.0.1:1", "[::1]:65535", "Stage_left.local:9000"] {
        assert_eq!(destination(&format!(" {text} ")).unwrap().to_string(), text);
    }
    assert_eq!(destination("bücher.test:1").unwrap().host, "xn--bcher-kva.test");
    let wrong =
        ["h", "h:", ":1", "h:0", "h:65536", "::1:1", "[h]:1", "1.2.3:1", "a b:1", "udp://h:1"];
    for text in wrong {
        assert_eq!(destination(text).unwrap_err().code, "node.target_invalid", "{text}");
    }
    assert_eq!(destinations("a:1, b:2;c:3\r\nd:4,").unwrap().len(), 4);
    assert_eq!(destinations(" , ").unwrap_err().code, "node.required");
}

#[test]
fn a_message_has_all_of_a_value_or_none_so_that_a_secret_can_be_masked() {
    for length in [10, 290, 310, 5000] {
        let secret = format!("p\"\\,{}", "s".repeat(length));
        for problem in [destinations(&secret).unwrap_err(), http_url(&secret).unwrap_err()] {
            assert!(!problem.message.replace(&secret, "").contains("sss"));
        }
    }
}

#[test]
fn no_value_breaks_out_of_its_header() {
    let (name, value) = header_line("X-Room:  Bühne: 2 ").unwrap();
    assert_eq!((name.as_str(), value.as_bytes()), ("x-room", "Bühne: 2".as_bytes()));
    for text in ["A: b\r\nC: d", "A: b\n", "A: \0", "A B: c", "A"] {
        assert_eq!(header_line(text).unwrap_err().code, "node.header_invalid", "{text:?}");
    }
    assert!(bearer_token("a\nb").is_err());
}

#[test]
fn only_a_standard_method_is_put_in_capitals() {
    assert_eq!([method("get").unwrap(), method("Purge").unwrap()], ["GET", "Purge"]);
}

#[test]
fn an_osc_argument_has_its_tag_or_the_first_type_that_holds_it() {
    let text = |text: &str| Str(text.to_owned());
    let cases = [
        ("-7", Int(-7)),
        ("2147483648", Long(1 << 31)),
        ("1.0", Float(1.0)),
        ("nan", text("nan")),
        ("", text("")),
        ("12:30", text("12:30")),
        ("s:7", text("7")),
        ("f:7", Float(7.0)),
        ("d:0.1", Double(0.1)),
        ("h:9007199254740993", Long(9_007_199_254_740_993)),
        ("b:0a ff", Blob(vec![10, 255])),
        ("T", Bool(true)),
        ("F", Bool(false)),
        ("N", Nil),
    ];
    for (written, value) in cases {
        assert_eq!(osc_argument(written).unwrap(), value);
    }
    assert_eq!(osc_argument("i:1.5").unwrap_err().code, "node.arg_invalid");
}

#[test]
fn empty_text_is_an_osc_types_zero() {
    let zeros = [OscType::Int, OscType::Bool, OscType::Blob].map(|it| osc_value(it, "").unwrap());
    assert_eq!(zeros, [Int(0), Bool(false), Blob(Vec::new())]);
    assert_eq!(osc_value(OscType::Bool, "On").unwrap(), Bool(true));
}
