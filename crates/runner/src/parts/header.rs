//! What a journal's runs belong to, so that those of different work are never mixed.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use wiretrial_base::{Seed, quoted};
use wiretrial_format::files::File;
use wiretrial_record::Shard;

use super::Key;
use crate::Error;
use crate::batch::label;
use crate::formats::JOURNAL;
use crate::set::{Outline, Sample, Subject};
use crate::store::unreadable;
use crate::sweep::point_name;
use crate::trial::ChosenSeed;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Header {
    format: String,
    version: u32,
    /// Of the scenario or the experiment.
    pub name: String,
    /// The name of the folder that the result is bound for, unless that is the history.
    pub out: Option<String>,
    /// Of the first point.
    pub seed: ChosenSeed,
    pub shard: Option<Shard>,
    pub is_sweep: bool,
    /// For each point, the place of its first run among all, and then their number.
    starts: Vec<u64>,
    /// The points whose file gives them another seed than the first.
    other_seeds: BTreeMap<u32, Seed>,
    /// All else that shapes the runs, the more telling first.
    traits: Vec<(String, String)>,
}

impl Header {
    /// `first` and `others` are its points.
    pub(super) fn new(first: &Outline, others: &[Outline]) -> Self {
        let Outline { plan, subject, checks, .. } = first;
        let Subject { facts, seed, experiment, .. } = subject;
        let sizes = [first].into_iter().chain(others).map(|point| point.plan.runs);
        let ends = sizes.scan(0, |sum, runs| {
            *sum += runs;
            Some(*sum)
        });
        let seeds = (1..).zip(others.iter().map(|point| point.subject.seed.value));
        let params = facts.params.iter().map(|(name, value)| format!("{name}={value}"));
        let matrix = [first]
            .into_iter()
            .chain(others)
            .filter_map(|point| Some(label(point.values.as_ref()?) + &point.subject.facts.hash));
        let matrix = format!("sha256:{}", File::new("", String::from_iter(matrix)).sha256());
        let conditions = experiment.as_ref();
        let header = Self {
            format: JOURNAL.name.to_owned(),
            version: JOURNAL.version,
            name: facts.name.clone(),
            out: None,
            seed: ChosenSeed { value: seed.value, drawn: seed.drawn },
            shard: plan.part.shard,
            is_sweep: first.values.is_some(),
            starts: [0].into_iter().chain(ends).collect(),
            other_seeds: seeds.filter(|(_, own)| *own != seed.value).collect(),
            traits: Vec::new(),
        };
        // A scenario's checks are in its file, and an experiment's one is a flag.
        let share = conditions.and(checks.first());
        share
            .into_iter()
            .fold(header, |header, check| header.with("`--share`", &check.bound.text))
            .with("the version of wiretrial", &subject.provenance.wiretrial)
            .with("the name", quoted(&facts.name))
            .with("the backend", subject.provenance.backend.name())
            .with("the choice of params", quoted(&Vec::from_iter(params).join(", ")))
            .with("the content of the file", &facts.hash)
            .with("the matrix", matrix)
            .with("the number of repetitions", plan.runs)
            .with("the end of the set", plan.looks.map_or("fixed", |_| "`auto`"))
            .with("the statistic", format!("{:?}", plan.confidence.statistic).to_lowercase())
            .with("the confidence level", plan.confidence.level)
            .with("`--keep`", format!("{:?}", plan.keep).to_lowercase())
            .with("`--settle`", or_none(subject.settle))
            .with("the time limit", or_none(conditions.map(|it| it.time_limit)))
            .with("the link", or_none(conditions.and_then(|it| it.link.as_ref())))
    }

    /// `name` begins a sentence, and `value` must hold no secret.
    fn with(mut self, name: &str, value: impl Display) -> Self {
        self.traits.push((name.to_owned(), value.to_string()));
        self
    }

    /// Of the journal at `path`.
    pub(super) fn parse(path: &Path, json: &[u8]) -> Result<Self, Error> {
        let header: Self = JOURNAL.parse(path, json)?;
        let is_sound = header.shard.is_none_or(Shard::is_valid)
            && header.starts.len() > 1
            && header.starts.is_sorted();
        is_sound.then_some(header).ok_or_else(|| unreadable(path, "it is damaged"))
    }

    pub(super) fn part(&self) -> Shard {
        self.shard.unwrap_or(Shard::WHOLE)
    }

    pub(super) fn points(&self) -> usize {
        self.starts.len() - 1
    }

    /// Of all shards, at all points.
    pub(super) fn runs(&self) -> u64 {
        self.starts[self.points()]
    }

    pub(super) fn own_runs(&self) -> u64 {
        self.part().share_of(self.runs())
    }

    /// The place among all of the first run at `point`.
    pub(super) fn start_of(&self, point: u32) -> u64 {
        self.starts[point as usize]
    }

    /// Where the runs at `point` keep their files, in a result's `folder`.
    pub(super) fn folder_of(&self, point: u32, folder: &Path) -> PathBuf {
        if self.is_sweep {
            folder.join(point_name(point, self.points()))
        } else {
            folder.to_owned()
        }
    }

    pub(super) fn seed_at(&self, point: u32) -> Seed {
        self.other_seeds.get(&point).copied().unwrap_or(self.seed.value)
    }

    pub(super) fn owns(&self, (point, index): Key) -> bool {
        let Some(&[start, end, ..]) = self.starts.get(point as usize..) else { return false };
        index < end - start && self.part().has(start + index)
    }

    /// A shard may come from elsewhere, and must name no file outside its folder.
    pub(super) fn admits(&self, key: Key, sample: &Sample) -> bool {
        let is_inside = |name: &String| {
            let is_name = |part| matches!(part, Component::Normal(_));
            !name.is_empty() && Path::new(name).components().all(is_name)
        };
        self.owns(key) && sample.kept_as.iter().all(is_inside)
    }

    /// Equal for the shards of one set.
    pub(super) fn family(&self) -> impl Ord + use<'_> {
        (&self.traits, self.seed.value, self.part().of, &self.starts)
    }

    /// The first thing in which this differs from `usual`, apart from the number of its shard.
    pub(super) fn difference(&self, usual: &Self) -> Option<String> {
        let all = |header: &Self| {
            let own = header.clone().with("the seed", header.seed.value);
            own.with("the number of shards", header.part().of)
                .with("the number of points", header.points())
                .with("the number of runs", header.runs())
                .traits
        };
        let (own, usual) = (all(self), all(usual));
        let mut pairs = own.iter().zip(&usual);
        let ((name, own), (usual_name, usual)) = pairs.find(|(own, usual)| own != usual)?;
        Some(if name != usual_name {
            "it is another kind of work".to_owned()
        } else if [own, usual].iter().any(|value| value.starts_with("sha256:")) {
            format!("{name} is not the same")
        } else {
            format!("{name} is {own}, not {usual}")
        })
    }
}

fn or_none(value: Option<impl Display>) -> String {
    value.map_or("none".to_owned(), |value| value.to_string())
}
