//! Events, results and the metric catalogue of wiretrial.
