//! Compares two kept results.

use std::path::Path;

use wiretrial_record::experiment::Comparison;

use crate::{Error, Store, Stored, codes};

impl Store {
    /// The run before and the one after, each named as for [`find`](Self::find).
    pub fn compare(&self, names: [&Path; 2]) -> Result<Comparison, Error> {
        let [a, b] = names.map(|name| match self.find(name)? {
            Stored::Report(report) => Ok::<_, Error>((report.name(), report.record()?)),
            Stored::Folder(_) | Stored::Script(..) => {
                Err(codes::compare_not_report(name.display()).into())
            }
        });
        let (a, b) = (a?, b?);
        let comparison = Comparison::of([(&a.0, &a.1), (&b.0, &b.1)]);
        if comparison.steps.is_empty() {
            return Err(codes::compare_no_load(a.0, b.0).into());
        }
        Ok(comparison)
    }
}
