//! Runs scenarios from text to result, and holds the results against arithmetic and standards.

mod chance;
mod corpus;
mod experiments;
mod extremes;
mod measures;
mod models;
mod naive;
mod properties;
mod queues;
mod random;
mod recovery;
mod rig;
mod routes;
mod sets;
mod tcp;
mod timeline;
mod timing;
mod traces;
