//! Generated traffic, users' programs, doors, experiments and emulators.

use wiretrial_base::{BitRate, Size, Time};
use wiretrial_network::Family;

use super::{Content, Loopback, PacketTrace, Target};
use crate::plan::Protocol;
use crate::section::{List, Name, Section, Table, choice, section, words};

choice! {
    /// What a workload is.
    pub enum WorkloadKind {
        UdpCbr = "udp-cbr",
        UdpPoisson = "udp-poisson",
        UdpOnOff = "udp-onoff",
        UdpBursty = "udp-bursty",
        TraceReplay = "trace-replay",
        TcpBulk = "tcp-bulk",
        RequestResponse = "request-response",
        Command = "command",
        Forward = "forward",
        Expose = "expose",
        Experiment = "experiment",
        Emulator = "emulator",
    }
    refusing &[("container", "there are no containers; run the program with `kind: command`")];
}

use WorkloadKind::*;

const RATED: &[WorkloadKind] = &[UdpCbr, UdpPoisson, UdpOnOff];
const SIZED: &[WorkloadKind] = &[UdpCbr, UdpPoisson, UdpOnOff, UdpBursty];
const UDP: &[WorkloadKind] = &[UdpCbr, UdpPoisson, UdpOnOff, UdpBursty, TraceReplay];
const TCP: &[WorkloadKind] = &[TcpBulk, RequestResponse];
const GENERATED: &[WorkloadKind] =
    &[UdpCbr, UdpPoisson, UdpOnOff, UdpBursty, TraceReplay, TcpBulk, RequestResponse];
const DOORS: &[WorkloadKind] = &[Forward, Expose];
const HOSTED: &[WorkloadKind] = &[Experiment, Emulator];

const LARGEST_MESSAGE: Size = Size(1 << 30);

section! {
    /// Traffic from one node to another, something that runs on a node, or a door to this machine.
    pub struct Workload by kind {
        /// The workload's name, with which the paths of its metrics begin.
        id: Name => required(),
        /// What the workload is.
        kind: WorkloadKind => required(),
        /// The node that sends, or connects.
        from: Name => only(GENERATED).required(),
        /// The node that receives, or listens. For `forward`, a `host:port` outside the lab; for
        /// `expose`, a `node:port` in it.
        to: Target => only(GENERATED).only(DOORS).required(),
        /// The node that it runs on, or that has the door.
        node: Name => only(&[Command]).only(DOORS).only(HOSTED).required(),
        /// The node's port at which the service answers.
        port: u64 => only(&[Forward]).required().within(1, 65_535),
        /// The port, or loopback `address:port`, at which this machine's clients come in.
        listen: Loopback => only(&[Expose]).required(),
        /// What the door carries.
        protocol: Protocol => only(DOORS).or(Protocol::Tcp),
        /// When the workload starts.
        start: Time => only(GENERATED).only(&[Command, Experiment]).or_for(GENERATED, Time::ZERO)
            .or_for(&[Experiment], Time::ZERO),
        /// When the workload stops; if absent, at the end of the run.
        stop: Time => only(GENERATED).only(&[Command]),
        /// The IP version; if absent, 4 where the network has it.
        ip: Family => only(GENERATED),
        /// The rate of payload, without headers; for `udp-onoff`, while it is on.
        rate: BitRate => only(RATED).required().positive(),
        /// The payload of each packet.
        packet_size: Size => only(SIZED).required(),
        /// How long the sender is on.
        on: Time => only(&[UdpOnOff]).required().positive(),
        /// How long the sender is off.
        off: Time => only(&[UdpOnOff]).required().positive(),
        /// The packets in a burst.
        burst_packets: u64 => only(&[UdpBursty]).required().within(1, 100_000),
        /// The time between the packets of a burst.
        gap: Time => only(&[UdpBursty]).required(),
        /// The time from the last packet of a burst to the first of the next.
        pause: Time => only(&[UdpBursty]).required().positive(),
        /// Whether `on` and `off`, or `pause`, are exact or means.
        distribution: Spread => only(&[UdpOnOff, UdpBursty]).or(Spread::Fixed),
        /// The file with the packets' times and sizes.
        trace: PacketTrace => only(&[TraceReplay]).required(),
        /// With `false`, a damaged payload arrives and counts as `corrupted`. IPv4 only.
        udp_checksum: bool => only(UDP).or(true),
        /// Whether a packet too big for the first link is refused instead of split.
        dont_fragment: bool => only(UDP).or(false),
        /// Whether the receiver returns each packet, which gives round-trip metrics.
        echo: bool => only(UDP).or(false),
        /// How many connections are opened at the start.
        connections: u64 => only(TCP).within(1, 1024).or(1),
        /// The congestion control, such as `cubic`, `reno` or `bbr`.
        cc: Name => only(TCP).or(Name::unchecked("cubic")),
        /// How much each connection sends; if absent, it sends until `stop`.
        bytes: Size => only(&[TcpBulk]).positive(),
        /// The size of a request.
        request: Size => only(&[RequestResponse]).required().positive_up_to(LARGEST_MESSAGE),
        /// The size of a response.
        response: Size => only(&[RequestResponse]).required().positive_up_to(LARGEST_MESSAGE),
        /// The time between requests; if absent, a connection asks again once it is answered.
        interval: Time => only(&[RequestResponse]).at_least(Time::from_millis(1)),
        /// How long a request waits for its answer.
        timeout: Time => only(&[RequestResponse]).positive().or(Time::from_secs(30)),
        /// The program and its arguments, without a shell. `{<node>.addr}` is a node's address.
        run: List<String> => only(&[Command]).required().within(1, 256),
        /// Environment variables for the program.
        env: Table<String> => only(&[Command]).within(0, 64),
        /// How to tell that the program is ready. The measured phase waits for it.
        ready: Ready => only(&[Command]),
        /// Whether the run fails if the program ends badly by itself.
        on_exit: OnExit => only(&[Command]).or(OnExit::Fail),
        /// How the program is asked to end.
        shutdown: Shutdown => only(&[Command]).or(Shutdown::default()),
        /// The file with the experiment or the emulator, relative to the file that names it.
        file: String => only(HOSTED).at_least(1),
        /// Values for its params. `{<node>.addr}` is a node's address.
        params: Table<String> => only(HOSTED).within(0, 64),
        /// The experiment's profile that applies, instead of its active one; empty for none.
        profile: String => only(&[Experiment]),
        /// The `IP:port`, or only the IP, to listen on instead of the emulator's own.
        bind: String => only(&[Emulator]),
        /// Whether `params` and inline content are taken as written, with nothing filled in.
        verbatim: bool => only(HOSTED).or(false),
        /// The experiment itself, instead of `file`. It needs no `version` or `name`.
        experiment: Content => only(&[Experiment]),
        /// The emulator itself, instead of `file`. It needs no `name`.
        emulator: Content => only(&[Emulator]),
    }
}

impl Section for Workload {}

impl Workload {
    /// A payload carries a sequence number and a send time, and without the UDP checksum a CRC.
    pub(crate) fn least_packet_size(&self) -> u16 {
        if self.udp_checksum.copied() == Some(false) { 20 } else { 16 }
    }
}

words!(Family { V4 = "v4", V6 = "v6", });
words!(Protocol { Tcp = "tcp", Udp = "udp", });

choice! {
    /// Whether a length of time is exact, or the mean of draws.
    pub enum Spread {
        Fixed = "fixed",
        Exponential = "exponential",
    }
}

section! {
    /// One sign that a program is ready.
    pub struct Ready {
        /// It has bound this UDP port.
        udp_port: u64 => within(1, 65_535),
        /// It listens on this TCP port.
        tcp_port: u64 => within(1, 65_535),
        /// It has printed a line with this text in it.
        stdout_line: String => at_least(1),
        /// This file exists, relative to its working directory.
        file: String => at_least(1),
        /// This much time has passed.
        delay: Time => positive(),
        /// How long to wait for the sign.
        within: Time => positive(),
    }
}

impl Section for Ready {}

choice! {
    /// What follows when a program ends badly by itself.
    pub enum OnExit {
        Continue = "continue",
        Fail = "fail",
    }
}

section! {
    /// How a program's process group is asked to end.
    pub struct Shutdown {
        /// The signal that asks.
        signal: Signal => or(Signal::Term),
        /// How long the program has before it is killed.
        within: Time => positive().or(Time::from_secs(5)),
    }
}

impl Section for Shutdown {}

choice! {
    /// A signal that asks a program to end.
    pub enum Signal {
        Term = "TERM",
        Int = "INT",
        Hup = "HUP",
        Quit = "QUIT",
        Usr1 = "USR1",
        Usr2 = "USR2",
    }
}
