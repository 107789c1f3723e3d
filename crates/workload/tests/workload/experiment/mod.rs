//! Experiments, nearly all in virtual time, against our emulators and scripted peers.

mod actions;
mod checks;
mod counting;
mod examples;
mod flow;
mod lateness;
mod load;
mod measures;
mod relays;
mod retry;
mod rig;
mod secrets;
mod waits;
mod websocket;
