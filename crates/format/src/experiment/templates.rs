//! The experiments that come with the tool.

use std::path::Path;

use super::Experiment;

#[derive(Clone, Copy, Debug)]
pub struct BundledTemplate {
    pub name: &'static str,
    pub description: &'static str,
    /// Whether it passes with nothing else running.
    pub is_self_contained: bool,
    /// The file, in JSON.
    pub text: &'static str,
}

impl BundledTemplate {
    /// `name` may end in `.json`.
    pub fn find(name: &str) -> Option<&'static Self> {
        let name = name.strip_suffix(".json").unwrap_or(name);
        TEMPLATES.iter().find(|template| template.name == name)
    }

    pub fn experiment(&self) -> Experiment {
        Experiment::from_text(self.text, self.name, Path::new(""), false)
            .expect("a bundled template is valid")
    }
}

macro_rules! templates {
    ($($name:literal, $is_self_contained:literal, $description:literal;)+) => {
        pub const TEMPLATES: &[BundledTemplate] = &[$(BundledTemplate {
            name: $name,
            description: $description,
            is_self_contained: $is_self_contained,
            text: include_str!(concat!("../../templates/", $name, ".json")),
        },)+];
    };
}

templates! {
    "empty", true, "Start and End, to build on";
    "http-check", false, "Asks a service on port 8080, which must answer 200";
    "status-branch", false, "Sends OSC `/ready` to port 9000 if the service on 8080 answers 200";
    "parallel-flows", false, "Asks the service on port 8080 while another branch logs";
    "osc-ping-reply", false, "Sends OSC `/ping` to port 9000, and needs its `/pong` on 9001";
    "poll-until-ready", false, "Asks a device on port 9000 for `/status` until it says `ready`";
    "flaky-api", true, "Asks an emulated API that fails twice, until it answers 200";
    "fault-phases", true, "Sends datagrams through a relay that is clean, lossy, offline and clean";
    "dependency-outage", true, "Takes an emulated API down, and asks until it is back";
    "websocket-echo", false, "Sends JSON to a WebSocket on port 9001, and checks the echo";
}
