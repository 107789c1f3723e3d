//! The network model of wiretrial, free of I/O and clocks.
