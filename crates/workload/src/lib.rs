//! TCP traffic and doors of wiretrial, written on Host.
