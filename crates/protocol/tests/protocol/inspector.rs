//! What the Inspector keeps, passes over and hides.

use std::sync::{Arc, mpsc};

use wiretrial_expr::Secrets;
use wiretrial_protocol::inspector::{Export, Sampler, Traffic};
use wiretrial_protocol::{Context, Inspector};
use wiretrial_record::experiment::{Frame, Publish};

use crate::rig::{Rig, ms};

fn watched(test: impl AsyncFnOnce(Context, Inspector) + 'static) {
    Rig::default().run(async |context, _| {
        let inspector = Inspector::default();
        inspector.set_enabled(true);
        test(Context { inspector: Some(inspector.clone()), ..context }, inspector).await;
    });
}

fn traffic(bytes: &[u8]) -> Traffic<'_> {
    Traffic { bytes: bytes.into(), ..Traffic::default() }
}

fn numbers(inspector: &Inspector, limit: usize) -> Vec<u64> {
    inspector.snapshot(limit).iter().map(|captured| captured.frame().seq).collect()
}

fn export(inspector: &Inspector, format: Export) -> String {
    let mut out = Vec::new();
    inspector.export(format, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

#[test]
fn nothing_is_described_while_capture_is_off() {
    watched(async |context, inspector| {
        inspector.set_enabled(false);
        assert_eq!(context.capture(|| unreachable!()), None);
        assert_eq!(inspector.stats().total, 0);
    });
}

#[test]
fn the_oldest_frames_make_room_and_numbers_are_never_used_twice() {
    watched(async |context, inspector| {
        for _ in 0..8200 {
            context.capture(|| traffic(b"abc"));
        }
        let stats = inspector.stats();
        assert_eq!((stats.total, stats.buffered, stats.held), (8200, 8192, 3 * 8192));
        assert_eq!(numbers(&inspector, 2), [8199, 8200]);
        let found = [8, 9, 8200, 8201].map(|seq| Some(inspector.find(seq)?.frame().seq));
        assert_eq!(found, [None, Some(9), Some(8200), None]);

        inspector.clear();
        assert_eq!(context.capture(|| traffic(b"")), Some(8201));
        let mebibyte = vec![0; 1 << 20];
        for _ in 0..300 {
            context.capture(|| traffic(&mebibyte));
        }
        let stats = inspector.stats();
        assert_eq!((stats.bytes, stats.buffered, stats.held), (300 << 20, 256, 64 << 20));
        let frame = inspector.snapshot(1)[0].frame();
        assert_eq!((frame.bytes, frame.kept), (1 << 20, 256 << 10));
        assert_eq!(frame.hex.unwrap().lines().count(), 1024 / 16);
    });
}

#[test]
fn a_busy_producer_says_how_many_frames_are_not_shown() {
    watched(async |context, inspector| {
        let sampler = Sampler::new(1, ms(10));
        for _ in 0..=10 {
            let passed = || Traffic { verdict: Some("passed".into()), ..Traffic::default() };
            context.capture_sampled(&sampler, passed);
            context.host.sleep(ms(1)).await;
        }
        let frames = inspector.snapshot(9);
        let verdicts: Vec<_> = frames.iter().filter_map(|it| it.frame().verdict).collect();
        assert_eq!(verdicts, ["passed", "passed · +9 not shown"]);
        assert_eq!(inspector.stats().skipped, 9);
    });
}

#[test]
fn no_part_of_a_secret_is_left_by_a_cut() {
    watched(async |context, inspector| {
        let secrets = Secrets::new([("key".to_owned(), "QZQZQZQZQZQZ".to_owned())]);
        let context = Context { secrets: Arc::new(secrets), ..context };
        for cut in [0, 200, 1024, 16_000, 256 << 10] {
            let text = "-".repeat(cut.max(6) - 6) + "QZQZQZQZQZQZ";
            let publish =
                Publish { topic: text.clone(), text: Some(text.clone()), ..Publish::default() };
            context.capture(|| Traffic {
                remote: text.clone(),
                summary: text.clone(),
                detail: Some(text.clone()),
                publish: Some(publish),
                ..traffic(text.as_bytes())
            });
        }
        assert_eq!(inspector.find(1).unwrap().bytes(), b"************");
        assert!(!export(&inspector, Export::Text).contains("QZ"));
        assert!(!export(&inspector, Export::JsonLines).contains("QZ"));
    });
}

#[test]
fn exports_hold_the_bytes() {
    watched(async |context, inspector| {
        let summary = "\x1b[2J".to_owned();
        context.capture(|| Traffic { summary, ..traffic(b"0123456789abcdef\0A") });
        let frame: Frame = serde_json::from_str(&export(&inspector, Export::JsonLines)).unwrap();
        assert_eq!((frame.ts, &*frame.source), (1_735_689_600_000, "test"));
        assert_eq!(frame.data.unwrap(), "MDEyMzQ1Njc4OWFiY2RlZgBB");
        let dump = "0000  30 31 32 33 34 35 36 37 38 39 61 62 63 64 65 66  0123456789abcdef\n\
                    0010  00 41                                            .A\n";
        assert_eq!(frame.hex.unwrap(), dump);
        assert!(export(&inspector, Export::Text).ends_with(&format!("\n·[2J\n{dump}\n")));
    });
}

#[test]
fn a_sink_gets_more_frames_than_the_buffer_would_hold() {
    Rig::default().run(async |context, _| {
        let (sender, seen) = mpsc::channel();
        let inspector = Inspector::streaming(move |it| sender.send(it.frame().seq).unwrap());
        let context = Context { inspector: Some(inspector.clone()), ..context };
        for _ in 0..9000 {
            context.capture(|| traffic(b"x"));
        }
        assert!(seen.try_iter().eq(1..=9000));
        assert_eq!(inspector.stats().held, 0);
    });
}
