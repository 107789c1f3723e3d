//! What is kept on disk: that it outlasts kills and full disks, and that later releases open it.

#[path = "../server/client.rs"]
#[allow(dead_code, reason = "the tests of the server use the rest")]
mod client;
#[cfg(target_os = "linux")]
mod knocks;
#[path = "../cli/needs.rs"]
#[allow(dead_code, reason = "the tests of the command line use the rest")]
mod needs;
#[path = "../cli/rig.rs"]
#[allow(dead_code, reason = "the tests of the command line use the rest")]
mod rig;
mod samples;
