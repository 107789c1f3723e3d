//! The types of node.

use super::*;
use crate::experiment::plan::Port::{self, *};
use crate::section::{Tagged, variants};

pub(crate) type Node = Tagged<NodeKeys, Action>;

impl Node {
    pub(crate) fn id(&self) -> &str {
        self.common.id.given()
    }
}

keys! {
    /// What every node has.
    struct NodeKeys {
        /// What edges, other nodes and reports call it.
        id: String => required().within(0, 256)
            .else_raise(|it| codes::doc_node_id_too_long(it.max)),
        /// Its distance from the left of the editor's canvas.
        x: f64 => at_least(0.0).else_raise(|_| codes::doc_position_invalid()),
        /// Its distance from the top of the editor's canvas.
        y: f64 => at_least(0.0).else_raise(|_| codes::doc_position_invalid()),
        /// Tries an action or a wait again when it fails.
        retry: Retry,
        /// Sends again and again.
        repeat: Repeat,
        /// Sends an HTTP request at a set rate, and measures the answers.
        load: Load,
    }
}

/// What is known of a type of node besides its keys.
pub(crate) struct About {
    pub(crate) label: &'static str,
    pub(crate) group: &'static str,
    /// Nodes that run in the order written leave by the first.
    pub(crate) outputs: &'static [Port],
    pub(crate) role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// Sends, and gets a response.
    Request,
    Send,
    Connect,
    Wait,
    Other,
}

impl Role {
    pub(crate) fn takes_retry(self) -> bool {
        self != Self::Other
    }

    pub(crate) fn takes_repeat(self) -> bool {
        matches!(self, Self::Request | Self::Send)
    }
}

const fn node(group: &'static str, label: &'static str) -> About {
    About { label, group, outputs: &[Next], role: Role::Other }
}

const fn action(label: &'static str, role: Role) -> About {
    About { role, ..node("actions", label) }
}

const fn wait(label: &'static str) -> About {
    About { outputs: &[Matched, Timeout], role: Role::Wait, ..node("waits", label) }
}

const fn flow(label: &'static str, outputs: &'static [Port]) -> About {
    About { outputs, ..node("flow", label) }
}

variants! {
    /// One step of an experiment.
    pub(crate) enum Action by "type" about About {
        /// Sends an HTTP request. Any complete response passes, and is what later checks read.
        Http(Http) = "http" => action("HTTP request", Role::Request),
        /// Connects, writes text and closes. With `reply`, it first waits for an answer.
        Tcp(Tcp) = "tcp" => action("TCP message", Role::Send),
        /// Sends a datagram of text to each target.
        Udp(Udp) = "udp" => action("UDP datagram", Role::Send),
        /// Sends an OSC message to each target, over UDP.
        Osc(Osc) = "osc" => action("OSC message", Role::Send),
        /// Connects to a broker, publishes one message and disconnects.
        Mqtt(Mqtt) = "mqtt" => action("MQTT publish", Role::Send),
        /// Opens a WebSocket connection, which other nodes name by this node's id.
        WsConnect(WsConnect) = "ws_connect" => action("WebSocket connect", Role::Connect),
        /// Sends a message on an open WebSocket connection.
        WsSend(WsSend) = "ws_send" => action("WebSocket send", Role::Send),
        /// Closes a WebSocket connection. It also passes if the peer has closed it.
        WsClose(WsClose) = "ws_close" => action("WebSocket close", Role::Other),

        /// Waits for an OSC message that came after the branch's last action began.
        WaitOsc(WaitOsc) = "wait_osc" => wait("Wait for OSC"),
        /// Waits for a datagram that came after the branch's last action began.
        WaitUdp(WaitUdp) = "wait_udp" => wait("Wait for UDP"),
        /// Waits for a message on a subscription that is made before the first step.
        WaitMqtt(WaitMqtt) = "wait_mqtt" => wait("Wait for MQTT"),
        /// Waits for a message on a WebSocket connection.
        WaitWs(WaitWs) = "wait_ws" => wait("Wait for WebSocket"),
        /// Waits for an HTTP request. An emulator on the same address answers it; else it gets 204.
        WaitHttp(WaitHttp) = "wait_http" => wait("Wait for HTTP request"),

        /// Plays a device or a service, from before the first step until the run ends.
        Emulator(EmulatorNode) = "emulator" => node("emulation", "Emulator"),

        /// Takes an emulator down, slows it, or hands it back to its schedule.
        EmulatorState(EmulatorState) = "emulator_state" => node("faults", "Emulator state"),
        /// Relays traffic and impairs it, from before the first step until the run ends.
        Impairment(Impairment) = "impairment" => node("faults", "Impairment"),
        /// Replaces a relay's whole profile, and so begins a new phase.
        ImpairmentChange(ImpairmentChange) = "impairment_change"
            => node("faults", "Change impairment"),

        /// Stores a part of the last response in a variable.
        Extract(Extract) = "extract" => node("data", "Extract value"),
        /// Writes a line in the timeline.
        Log(Log) = "log" => node("data", "Log"),

        /// Fails unless the last response has this status.
        AssertStatus(Status) = "assert_status" => node("checks", "Check status"),
        /// Fails unless the body of the last response holds this text.
        AssertBody(AssertBody) = "assert_body" => node("checks", "Check body"),
        /// Fails unless a header of the last response holds this text.
        AssertHeader(AssertHeader) = "assert_header" => node("checks", "Check header"),
        /// Fails if the last response took longer than this.
        AssertLatency(AssertLatency) = "assert_latency" => node("checks", "Check latency"),
        /// Fails unless a comparison holds.
        AssertValue(Test) = "assert_value" => node("checks", "Check value"),

        /// Where the run begins. There is exactly one.
        Start(NoKeys) = "start" => flow("Start", &[Next]),
        /// What a run must reach to pass. There is exactly one.
        End(NoKeys) = "end" => flow("End", &[]),
        /// Pauses its branch.
        Delay(Delay) = "delay" => flow("Delay", &[Next]),
        /// Leaves by `yes` if the last response has this status, else by `no`.
        BranchStatus(Status) = "branch_status" => flow("Branch on status", &[Yes, No]),
        /// Leaves by `yes` if a comparison holds, else by `no`.
        BranchValue(Test) = "branch_value" => flow("Branch on value", &[Yes, No]),
        /// Goes on in two branches at once.
        Fork(NoKeys) = "fork" => flow("Fork", &[Branch1, Branch2]),
        /// Waits for a branch on each of its edges, and goes on as one.
        Join(NoKeys) = "join" => flow("Join", &[Next]),
        /// Runs its body, which leads back to it, until a comparison holds or `max` times.
        Loop(Loop) = "loop" => flow("Loop", &[Body, Done, Limit]),
    }
}
