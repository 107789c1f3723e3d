//! Emulators outside an experiment: one, a list, or a library.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value as Json;
use wiretrial_base::Diagnostic;
use wiretrial_expr::Params;

use super::document::{Emulator, Library};
use super::plan::EmulatorPlan;
use super::reading::{Reading, read_checked};
use super::{planner, text};
use crate::files::File;
use crate::section::{Field, List, Written};
use crate::source::Sources;
use crate::tree::{Node, Value};

#[derive(Clone, Debug)]
pub struct ListedEmulator {
    /// Its id, if it is in a library.
    pub id: Option<String>,
    pub plan: Arc<EmulatorPlan>,
}

/// The emulators in the file at `path`, in file order.
pub fn load_emulators(
    path: &Path,
    params: &Params,
) -> Result<Vec<ListedEmulator>, Vec<Diagnostic>> {
    let (_, file) = text::open(path, false)?;
    EmulatorFile::from_file(&file)?.plan(params)
}

/// Emulators whose structure is sound, and whose parameters have no values yet.
#[derive(Clone, Debug)]
pub struct EmulatorFile {
    content: Content,
    reading: Reading,
}

#[derive(Clone, Debug)]
enum Content {
    One(Box<Field<Emulator>>),
    List(List<Emulator>),
    Library(Library),
}

impl EmulatorFile {
    pub fn from_file(file: &File) -> Result<Self, Vec<Diagnostic>> {
        let (root, sources) = text::parse(file)?;
        Self::from_tree(root, sources)
    }

    /// Loads `root`, which may be a part of another document in `sources`.
    pub fn from_tree(root: Node, sources: Arc<Sources>) -> Result<Self, Vec<Diagnostic>> {
        let (reading, content) = Reading::of(root, sources, |root, findings| match root.value {
            Value::List(_) => read_checked(root, findings).map(Content::List),
            _ if root.get("emulators").is_some() => {
                read_checked(root, findings).map(Content::Library)
            }
            _ => read_checked(root, findings)
                .map(|emulator| Content::One(Field::at(emulator, Some(root.span)).into())),
        })?;
        Ok(Self { content, reading })
    }

    /// The content with its defaults written out.
    pub fn to_json(&self) -> Json {
        match &self.content {
            Content::One(emulator) => emulator.given().write(),
            Content::List(emulators) => emulators.write(),
            Content::Library(library) => library.write(),
        }
    }

    /// Each emulator by itself, with its defaults written out.
    pub(crate) fn each_to_json(&self) -> Vec<Json> {
        self.listed().1.into_iter().map(|emulator| emulator.given().write()).collect()
    }

    fn listed(&self) -> (Vec<Option<String>>, Vec<&Field<Emulator>>) {
        match &self.content {
            Content::One(emulator) => (vec![None], vec![&**emulator]),
            Content::List(emulators) => emulators.iter().map(|it| (None, it)).unzip(),
            Content::Library(library) => {
                library.emulators.items().map(|it| (it.id.get().cloned(), &it.emulator)).unzip()
            }
        }
    }

    pub fn plan(&self, params: &Params) -> Result<Vec<ListedEmulator>, Vec<Diagnostic>> {
        let (ids, emulators) = self.listed();
        let plans = self.reading.plan(|sources, findings| {
            planner::plan_emulators(&emulators, params, sources, findings)
        })?;
        Ok(ids.into_iter().zip(plans).map(|(id, plan)| ListedEmulator { id, plan }).collect())
    }
}
