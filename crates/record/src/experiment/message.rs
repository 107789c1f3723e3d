//! What a step event says: a key with its params, for any language, and the English made of them.

use std::borrow::Cow;
use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value as Json;

/// The default says nothing, as `running` and `failed` events do.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Message {
    pub key: Option<&'static str>,
    pub params: Params,
    pub detail: String,
}

impl Message {
    /// Words without a key: those of `log`, of `assert_status` and of a send that awaits no reply.
    pub fn plain(detail: impl Into<String>) -> Self {
        Self { detail: detail.into(), ..Self::default() }
    }
}

/// A message's values by name. They are stored as an object, or as null if there are none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Params(pub Vec<(Cow<'static, str>, Json)>);

impl Serialize for Params {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.is_empty() {
            return serializer.serialize_none();
        }
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

impl<'de> Deserialize<'de> for Params {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let params = Option::<IndexMap<Cow<'static, str>, Json>>::deserialize(deserializer)?;
        Ok(Self(params.into_iter().flatten().collect()))
    }
}

/// A param inside a sentence, where text has no quotes and a figure without data is a dash.
struct Bare<'a>(&'a Json);

impl fmt::Display for Bare<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Json::String(text) => f.write_str(text),
            Json::Null => f.write_str("–"),
            other => other.fmt(f),
        }
    }
}

/// Declares a function for each key. The compiler sees to it that the English names every param.
macro_rules! messages {
    ($($function:ident($($param:ident),*) = $key:literal, $english:literal;)+) => {$(
        #[doc = concat!("`exp.step.", $key, "`: `", $english, "`")]
        pub fn $function($($param: impl Into<Json>),*) -> Message {
            $(let $param: Json = $param.into();)*
            Message {
                key: Some(concat!("exp.step.", $key)),
                detail: format!($english, $($param = Bare(&$param)),*),
                params: Params(vec![$((Cow::Borrowed(stringify!($param)), $param)),*]),
            }
        }
    )+};
}

messages! {
    started(seed) = "started", "seed {seed}";
    complete() = "complete", "every branch has finished";
    forked() = "forked", "both branches begin";
    joined(count) = "joined", "branches joined: {count}";
    waited(ms) = "waited", "waited {ms} ms";
    yes(status) = "yes", "yes: status {status}";
    no(status) = "no", "no: status {status}";
    value_yes(value, op, expected) = "valueYes", "yes: {value} {op} {expected}";
    value_no(value, op, expected) = "valueNo", "no: {value} {op} {expected}";
    loop_iteration(n, max) = "loopIteration", "iteration {n} of at most {max}";
    loop_done(n) = "loopDone", "the condition holds after iteration {n}";
    loop_finished(n) = "loopFinished", "finished after iteration {n}";
    loop_limit(max) = "loopLimit", "the condition still does not hold after iteration {max}";

    checked() = "checked", "the check holds";
    compared(value, op, expected) = "compared", "{value} {op} {expected}";
    extracted(name, value) = "extracted", "{name} = {value}";
    matched(summary, from, ms) = "matched", "{summary} ← {from} · {ms} ms";
    replied(summary, from, ms) = "replied", "reply {summary} ← {from} · {ms} ms";
    timed_out(ms, unmatched) = "timedOut", "no match in {ms} ms · other messages: {unmatched}";

    retrying(attempt, attempts, ms) = "retrying",
        "attempt {attempt} of {attempts} failed, again in {ms} ms";
    repeating_count(n, count) = "repeatingCount", "sent {n} of {count}";
    repeating_for(n, s, total) = "repeatingFor", "sent {n} in {s} of {total} s";
    repeated(n, ms) = "repeated", "sent {n} in {ms} ms";
    loading(s, sent, rps, p95, failed) = "loading",
        "{s} s · sent {sent} · {rps}/s · p95 {p95} ms · failed {failed}";
    loaded(sent, rps, p95, errors) = "loaded",
        "sent {sent} · {rps}/s · p95 {p95} ms · errors {errors}%";

    emulating(name, local) = "emulating", "{name} serves on {local}";
    emulator_down(name) = "emulatorDown", "{name} is down";
    emulator_up(name) = "emulatorUp", "{name} is up";
    impairing(listen, target, profile) = "impairing", "{listen} → {target} · {profile}";
    impaired(profile) = "impaired", "now {profile}";

    ws_connected(url, ms) = "wsConnected", "connected to {url} · {ms} ms";
    ws_connected_as(url, ms, protocol) = "wsConnectedAs",
        "connected to {url} as {protocol} · {ms} ms";
    ws_sent(bytes) = "wsSent", "sent {bytes} B";
    ws_closed(by, code) = "wsClosed", "closed by {by} with code {code}";
}
