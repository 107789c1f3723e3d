//! The keys of the nodes that wait, and of the patterns that replies and emulators share with them.

use wiretrial_expr::{Mode, Op};

use super::*;
use crate::section::choice;

choice! {
    /// A part of an HTTP request.
    pub(crate) enum On {
        Header = "header",
        Query = "query",
        Body = "body",
        Json = "json",
    }
}

keys! {
    /// How many messages a wait needs.
    struct Counting {
        /// Exactly so many must match by the timeout; with 0, silence passes. Without it, the first
        /// match ends the wait.
        count: u64 => within(0, MOST_SENDS),
        /// A JSON path into the stored value or a JSON payload, at which no two of the counted
        /// messages may be equal.
        distinct: String,
    }

    /// How long a wait lasts, and where its match goes.
    struct Waiting with counting: Counting {
        /// How long to wait.
        timeout_ms: u64 => or(2000).within(1, LONGEST_TIMEOUT_MS),
        /// The variable that gets the message.
        variable: String => or("reply".to_owned()),
    }

    /// A pattern on the bytes of a message.
    struct Matching {
        /// Takes `any` message, or one with `pattern` in it: as text, a regular expression or hex.
        mode: Mode => or(Mode::Any),
        /// What to find, in every mode but `any`.
        pattern: StepText => or("".into()),
    }

    /// A pattern on an OSC message.
    struct OscMatching {
        /// An OSC address pattern, which may have `*`, `?`, `[a-f]` and `{on,off}`.
        address: StepText => required().fresh(|| "/pong".into()),
        /// What must hold of the arguments.
        args: List<ArgumentRule> => or(Vec::new()).within(0, 16)
            .else_raise(|it| codes::node_rules_too_many(it.max)),
    }

    /// A comparison on one argument of an OSC message. It is false if there is no such argument.
    struct ArgumentRule {
        /// The argument's position, from 0.
        index: u64 => required().within(0, 63),
        /// How the argument, as text, is compared.
        op: Op => required(),
        /// What it is compared with.
        value: StepText => or("".into()),
    }

    /// A comparison on a part of an HTTP request. A part that is absent counts as empty.
    struct Condition {
        /// The part.
        on: On => required(),
        /// The header's name, the query's key or the JSON path.
        name: StepText => or("".into()),
        /// How the part is compared.
        op: Op => required(),
        /// What it is compared with.
        value: StepText => or("".into()),
    }

    /// A multicast group.
    struct Joining {
        /// A multicast address whose datagrams the socket also gets.
        group: String,
    }

    /// A socket that waits for datagrams.
    struct Listening with joining: Joining {
        /// The `IP:port` to listen on.
        bind: String => required().fresh(|| "127.0.0.1:9001".into()),
    }

    /// A wait for an OSC message.
    struct WaitOsc with socket: Listening, matching: OscMatching, waiting: Waiting {}

    /// A wait for a datagram.
    struct WaitUdp with socket: Listening, matching: Matching, waiting: Waiting {}

    /// A wait for a WebSocket message.
    struct WaitWs with on: OnConnection, matching: Matching, waiting: Waiting {}

    /// A wait for an MQTT message.
    struct WaitMqtt with session: MqttSession, matching: Matching, waiting: Waiting {
        /// The broker's name or IP address.
        host: ParamText => required().fresh(|| "127.0.0.1".into()),
        /// The topic filter, in which `+` is one level and `#` all the rest.
        topic: ParamText => required().fresh(|| "trial/state".into()),
        /// The quality of service of the subscription.
        qos: u64 => or(0).within(0, 2).written_out(false),
        /// The name to log in with.
        username: StartText,
        /// The password to log in with, best as `{{secret.NAME}}`.
        password: StartText,
    }

    /// A pattern on an HTTP request, but for its path.
    struct RequestMatching {
        /// The method, or `ANY`. `GET` also takes `HEAD`.
        method: String => or("ANY".to_owned()),
        /// What must hold of the request.
        when: List<Condition> => or(Vec::new()).within(0, 16)
            .else_raise(|it| codes::emulator_conditions_too_many(it.max)),
    }

    /// A wait for an HTTP request.
    struct WaitHttp with matching: RequestMatching, counting: Counting {
        /// The `IP:port` to listen on.
        bind: String => required().fresh(|| EMULATOR_BIND.into()),
        /// The path, in which `:name` takes one part and a last `*` all the rest.
        path: StepText => or("/*".into()),
        /// How long to wait.
        timeout_ms: u64 => or(2000).within(1, LONGEST_TIMEOUT_MS).fresh(|| 5000.into()),
        /// The variable that gets the request.
        variable: String => or("request".to_owned()),
    }
}
