//! The small languages inside an experiment.
