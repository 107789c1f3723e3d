//! The keeper: the process that owns a lab's namespaces.
//!
//! The engine starts its own binary with [`ARGUMENT`] and a socket as standard input. That process
//! enters new user, mount, network and PID namespaces and forks; the child is the lab's PID 1. It
//! builds the nodes and serves requests until the socket closes. When PID 1 ends Linux kills the
//! lab's other processes, and the namespaces go with them: there is nothing to clean up.

pub(crate) mod channel;
mod files;
mod messages;
mod netlink;
mod network;
mod ports;
mod programs;
pub(crate) mod protocol;
mod server;
mod settings;
pub(crate) mod sys;

use std::fs::File;
use std::io;
use std::os::fd::AsFd;

use rustix::process::{WaitOptions, getuid, waitpid};
use rustix::thread::{self, CapabilitySet, UnshareFlags};

use self::channel::Channel;
use self::network::Network;
pub(crate) use self::network::outer_index;
use self::programs::Programs;
use self::protocol::{Context, Failure, Setup};
use self::server::Server;

pub(crate) const ARGUMENT: &str = "--keep-lab";

pub(crate) fn run() -> ! {
    sys::close_inherited_descriptors();
    sys::hold_all_signals();
    thread::set_name(c"wiretrial").ok();
    let kept = io::stdin().as_fd().try_clone_to_owned().and_then(|socket| {
        let channel = Channel::from(socket);
        match build(&channel) {
            Ok(server) => channel.answer(Ok(()), &[]).and_then(|()| server.serve(&channel)),
            Err(failure) => channel.answer::<()>(Err(failure), &[]),
        }
    });
    std::process::exit(kept.is_err().into())
}

/// Returns in the lab's PID 1.
fn build(channel: &Channel) -> Result<Server, Failure> {
    let withheld = withheld_capabilities().context("read capabilities")?;
    let has_cubic = settings::has_cubic();
    channel.receive::<()>().context("hear from the engine")?;
    sys::unshare(UnshareFlags::NEWUSER).context("create a user namespace")?;
    // Only a process outside the namespace may map more ids than its own.
    let folder = File::open("/proc/self").context("open /proc")?;
    channel.answer(Ok(()), &[folder.as_fd()]).context("answer the engine")?;
    let (Setup { spec, descriptor_limit }, _) =
        channel.receive().context("hear from the engine")?;

    sys::unshare(UnshareFlags::NEWNS | UnshareFlags::NEWNET | UnshareFlags::NEWPID)
        .context("create namespaces")?;
    if let Some(init) = sys::fork().context("start the lab's first process")? {
        let ended = waitpid(Some(init), WaitOptions::empty());
        std::process::exit(ended.is_err().into());
    }
    // The bounding set limits what `exec` grants, and leaves the keeper's own rights alone.
    (withheld.into_iter().try_for_each(thread::remove_capability_from_bounding_set))
        .context("limit capabilities")?;
    files::mount_own(&spec.names)?;
    Ok(Server {
        network: Network::build(&spec.nodes, has_cubic)?,
        programs: Programs::new(descriptor_limit).context("watch for programs' ends")?,
    })
}

/// What a program could not gain outside. A new user namespace would grant it all.
fn withheld_capabilities() -> io::Result<Vec<CapabilitySet>> {
    let permitted = thread::capabilities(None)?.permitted;
    let is_root = getuid().is_root();
    let all = (0..u64::BITS).map(|bit| CapabilitySet::from_bits_retain(1 << bit));
    // Asking about a capability that this kernel does not have is an error.
    let known = all.map_while(|it| Some((it, thread::capability_is_in_bounding_set(it).ok()?)));
    Ok(known
        .filter(|&(it, obtainable)| !obtainable || (is_root && !permitted.contains(it)))
        .map(|(it, _)| it)
        .collect())
}
