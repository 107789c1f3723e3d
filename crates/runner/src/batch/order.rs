//! What workers need in order to make the runs of a batch.

use std::path::Path;

use wiretrial_format::experiment::BundledTemplate;
use wiretrial_record::Backend;

use super::{Batch, Content, Unsaved, Work};
use crate::Error;
use crate::secrets::problem_masker;
use crate::spread::{Luggage, Order, codes, from_here};

impl Batch {
    /// It must be one set or sweep, valid at every point. `option` is the one that asks for workers.
    pub fn order(&mut self, option: &str) -> Result<Order, Error> {
        let Self { request, members, keyring, .. } = self;
        let [member] = &members[..] else { return Err(codes::spread_not_one_set(option).into()) };
        let (path, mut luggage) = (&member.source.path, Luggage::default());
        let mut is_real_time = false;
        for nth in 0..member.matrix.size() {
            let combination = member.matrix.combination(nth);
            let work = member.prepare(&combination, request, keyring).map_err(|error| {
                let choices = member.choices(&combination, request);
                let experiment = member.experiment().map(AsRef::as_ref);
                error.map(problem_masker(experiment, &choices, keyring.secrets()))
            })?;
            let backend = match work {
                Work::Scenario(job) if job.is_set() => job.pack(&mut luggage)?,
                Work::ExperimentSet(set) => set.job().backend(),
                _ => return Err(codes::spread_not_one_set(option).into()),
            };
            is_real_time |= backend != Backend::Sim;
        }

        let is_bundled = matches!(member.source.content, Content::Experiment(..))
            && !path.is_file()
            && BundledTemplate::find(&path.to_string_lossy()).is_some();
        let mut file = path.clone();
        if request.unsaved.is_none() && !is_bundled {
            file = from_here(path)?;
            luggage.add(&file);
        }
        if let Some(experiment) = member.experiment() {
            luggage.add_mentions(file.parent().unwrap_or(Path::new("")), experiment.mentions());
        }
        let unsaved = request.unsaved.as_ref().map(|unsaved| {
            let text = unsaved.text.clone();
            from_here(&unsaved.base_dir).map(|base_dir| Unsaved { text, base_dir })
        });
        Ok(Order {
            file,
            unsaved: unsaved.transpose()?,
            luggage,
            secrets: keyring.secrets().clone(),
            is_real_time,
            // A worker's thread stands for one core.
            jobs: request.options.jobs.map_or(1, |jobs| jobs.get() as u64),
        })
    }
}
