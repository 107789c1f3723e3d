//! The calls about processes and signals that have no safe form.

#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::os::fd::{FromRawFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{fs, io};

use libc::{c_int, sigset_t};
use rustix::process::Pid;
use rustix::thread::UnshareFlags;

fn checked(result: c_int) -> io::Result<c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// `namespaces` must name nothing but namespaces.
pub(super) fn unshare(namespaces: UnshareFlags) -> io::Result<()> {
    assert!(!namespaces.contains(UnshareFlags::FILES));
    // SAFETY: the one hazard is a thread with a descriptor table of its own, excluded above.
    Ok(unsafe { rustix::thread::unshare_unsafe(namespaces) }?)
}

/// Gives the child's id to the parent.
pub(super) fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: the keeper has one thread, or it could not have entered a user namespace.
    checked(unsafe { libc::fork() }).map(Pid::from_raw)
}

/// Runs `prepare` in the child, between `fork` and `exec`.
pub(super) fn before_exec(
    command: &mut Command,
    prepare: impl FnMut() -> io::Result<()> + Send + Sync + 'static,
) {
    // SAFETY: the keeper has one thread, so its child finds no lock held and may do anything.
    unsafe { command.pre_exec(prepare) };
}

/// Closes whatever the engine's own parent left open, other than the standard streams.
pub(super) fn close_inherited_descriptors() {
    let entries = fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let open: Vec<RawFd> = entries.filter_map(|it| it.file_name().to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|&it| it > libc::STDERR_FILENO) {
        // SAFETY: this runs first in `main`, when nothing owns a descriptor. The listing's own is
        // closed by now, and closing it again only fails.
        unsafe { libc::close(descriptor) };
    }
}

fn signal_set(signals: impl IntoIterator<Item = c_int>) -> sigset_t {
    let mut set = MaybeUninit::zeroed();
    // SAFETY: a set is plain integers, valid when zeroed, and both calls write only within it.
    unsafe {
        libc::sigemptyset(set.as_mut_ptr());
        for signal in signals {
            libc::sigaddset(set.as_mut_ptr(), signal);
        }
        set.assume_init()
    }
}

/// Changes this thread's mask, and gives the one before.
fn change_mask(how: c_int, set: &sigset_t) -> sigset_t {
    let mut before = signal_set([]);
    // SAFETY: both pointers come from references.
    unsafe { libc::pthread_sigmask(how, set, &mut before) };
    before
}

/// Blocks every signal, and undoes any "ignore", which programs would inherit.
pub(super) fn hold_all_signals() {
    let all = 1..=libc::SIGRTMAX();
    change_mask(libc::SIG_SETMASK, &signal_set(all.clone()));
    for signal in all {
        // SAFETY: the default action runs no code of ours.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
}

pub(super) fn release_all_signals() {
    change_mask(libc::SIG_SETMASK, &signal_set([]));
}

pub(crate) fn with_signal_blocked<T>(signal: c_int, work: impl FnOnce() -> T) -> T {
    let before = change_mask(libc::SIG_BLOCK, &signal_set([signal]));
    let result = work();
    change_mask(libc::SIG_SETMASK, &before);
    result
}

/// Readable once a child has ended or stopped. `SIGCHLD` must be blocked.
pub(super) fn child_signals() -> io::Result<OwnedFd> {
    let set = signal_set([libc::SIGCHLD]);
    // SAFETY: the set outlives the call, and nobody else owns the new descriptor.
    unsafe { Ok(OwnedFd::from_raw_fd(checked(libc::signalfd(-1, &set, libc::SFD_CLOEXEC))?)) }
}

pub(super) fn signal_group(group: i32, signal: c_int) -> io::Result<()> {
    // SAFETY: the call takes no pointer, and the keeper has no handler that it could run.
    checked(unsafe { libc::killpg(group, signal) }).map(drop)
}

/// Stops this process's group, as Ctrl-Z would, and returns when it is continued.
pub(crate) fn stop_own_job() {
    // Another thread may take the group's signal while this one runs on. One raised for this
    // thread stops it on unblocking, unless `SIGCONT` has discarded it by then.
    with_signal_blocked(libc::SIGTSTP, || {
        // SAFETY: neither call takes a pointer.
        unsafe {
            libc::raise(libc::SIGTSTP);
            libc::killpg(0, libc::SIGTSTP);
        }
    });
}
