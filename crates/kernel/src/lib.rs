//! The real-time backend of wiretrial: namespaces, programs and the pump.
