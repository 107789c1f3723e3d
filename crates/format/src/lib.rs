//! Reads the files of wiretrial into checked plans.
