//! The virtual-time backend of wiretrial.
