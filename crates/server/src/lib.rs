//! The HTTP API, and the editor that uses it.
