//! Runs, sets, replay and the store of wiretrial.
