//! The clock, tasks and sockets that wiretrial's workloads run on.
