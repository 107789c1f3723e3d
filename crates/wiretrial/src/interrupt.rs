//! Ctrl-C and SIGTERM: the first stops the job, which keeps what is finished; a second quits.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use wiretrial_base::codes::machine_signals;
use wiretrial_runner::{Control, Error};

use crate::console::Console;
use crate::exit::Exit;

pub(crate) struct Interrupt {
    pub control: Control,
    signal: Arc<AtomicUsize>,
}

impl Interrupt {
    /// In an engine it is the caller who stops the job, and signals end the process.
    pub(crate) fn listen(console: &Console) -> Result<Self, Error> {
        if let Some(caller) = &console.caller {
            return Ok(Self { control: caller.control.clone(), signal: Arc::default() });
        }
        let interrupt = Self { control: Control::default(), signal: Arc::default() };
        let listen = |signal| {
            // Handlers run in this order, so the first signal finds the flag still unset.
            flag::register_conditional_shutdown(
                signal,
                128 + signal,
                interrupt.control.stop_flag(),
            )?;
            flag::register_usize(signal, interrupt.signal.clone(), signal as usize)?;
            flag::register(signal, interrupt.control.stop_flag()).map(drop)
        };
        let cannot = |error| Error::Machine(machine_signals(error));
        [SIGINT, SIGTERM].into_iter().try_for_each(listen).map_err(cannot)?;
        Ok(interrupt)
    }

    /// `exit`, unless a signal came.
    pub(crate) fn or(&self, exit: Exit) -> Exit {
        match self.signal.load(Ordering::SeqCst) {
            0 => exit,
            signal => Exit::Signal(signal as u8),
        }
    }
}
