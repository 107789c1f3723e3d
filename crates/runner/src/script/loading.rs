//! Takes a script as far as it goes before its first section: imported, and checked.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Map, Value as Json};
use wiretrial_base::{Diagnostic, Seed};
use wiretrial_format::retry::{Retry, RetrySettings};

use super::document::typed;
use super::output::Output;
use super::python::{Heard, NO_PACKAGE, Python};
use super::task::{Task, with_traceback};
use super::wire::{Container, Message, Open, Opened};
use super::{Coverage, ScriptKind, ScriptOptions, Selection, codes, datafile};
use crate::{Combination, Error, Request};

/// How often a silent Python is looked at, and the flag that stops the job.
pub(super) const PATIENCE: Duration = Duration::from_millis(50);
/// Of a Python that dies, so many of the last lines are quoted.
const LAST_LINES: usize = 40;

/// A script or job whose Python waits for its turn. Dropping it ends that Python.
pub struct Script {
    pub(super) kind: ScriptKind,
    pub(super) path: PathBuf,
    pub(super) name: String,
    pub(super) python: Python,
    /// What it prints before its turn.
    pub(super) output: Output,
    pub(super) options: ScriptOptions,
    pub(super) retry: Option<RetrySettings>,
    pub(super) seed: Option<Seed>,
    parameters: Map<String, Json>,
    /// The one that is open.
    pub(super) task: Option<Task>,
    pub(super) task_id: Option<String>,
    pub(super) task_path: PathBuf,
    /// Of the latest task.
    pub(super) containers: Vec<Container>,
}

impl Script {
    pub(crate) fn load(
        kind: ScriptKind,
        path: &Path,
        params: &Combination,
        request: &Request,
    ) -> Result<Self, Error> {
        // A job may run long before it comes to a script that needs it.
        datafile::read(request.scripts.datafile.as_deref())?;
        let python = match (request.scripts.attach, kind) {
            (Some(output), _) => Python::attach(output),
            (None, ScriptKind::Script) => Python::start("script", path),
            (None, ScriptKind::Job) => Python::start("job", path),
        }?;
        let mut script = Self {
            kind,
            path: path.to_owned(),
            name: stem(path),
            python,
            output: Output::default(),
            options: request.scripts.clone(),
            retry: request.retry.clone(),
            seed: request.options.seed,
            parameters: params.iter().map(|(name, text)| (name.clone(), typed(text))).collect(),
            task: None,
            task_id: None,
            task_path: path.to_owned(),
            containers: Vec::new(),
        };
        script.hear_outline().map(|()| script)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// How many containers and methods it has, unless it is a job.
    pub fn size(&self) -> Option<(usize, usize)> {
        let methods = self.containers.iter().map(|it| it.sections.len()).sum();
        (self.kind == ScriptKind::Script).then_some((self.containers.len(), methods))
    }

    pub(crate) fn cover(&self, coverage: &mut Coverage) {
        match self.kind {
            ScriptKind::Script => coverage.add_script(&self.containers, &self.options.selection),
            ScriptKind::Job => coverage.jobs_left += 1,
        }
    }

    fn hear_outline(&mut self) -> Result<(), Error> {
        loop {
            let message = match self.python.listen(PATIENCE, &mut |bytes| self.output.push(bytes)) {
                Heard::Message(message) => message,
                Heard::Nothing => continue,
                Heard::Garbled(cause) => return Err(Error::Machine(codes::script_protocol(cause))),
                Heard::Gone => return Err(self.death_in_loading()),
            };
            return match message {
                Message::Job => Ok(()),
                Message::Open(open) => {
                    self.open(open)?;
                    continue;
                }
                Message::Outline { containers } => Ok(self.check(containers)?),
                Message::Broken { path, message, traceback } => {
                    Err(broken(&path, &message, traceback).into())
                }
                Message::Finish { error, traceback } => {
                    let cause = error.as_deref().unwrap_or("it ended before its first section");
                    Err(broken(&self.path, cause, traceback).into())
                }
                _ => continue,
            };
        }
    }

    /// Answers, unless the task's options are wrong.
    pub(super) fn open(&mut self, open: Open) -> Result<(), Diagnostic> {
        let Open { path, task_id, datafile, uids, groups, max_failures } = open;
        (self.task_id, self.task_path) = (task_id, path);
        let selection = self.options.selection.or(Selection::new(&uids, &groups)?);
        self.python.answer(&Opened {
            datafile: datafile::read(self.options.datafile.as_deref().or(datafile.as_deref()))?,
            parameters: self.parameters.clone(),
            selects: selection.is_given(),
            data_dir: self.options.data_dir.as_ref().map(|it| it.display().to_string()),
            backend: self.options.backend.clone(),
            mark: self.python.mark().to_owned(),
        });
        let max_failures = self.options.max_failures.or(max_failures.and_then(NonZeroU32::new));
        self.task = Some(Task::new(selection, max_failures));
        Ok(())
    }

    /// Refuses a decorator with wrong values, and a task's own selection that finds nothing.
    pub(super) fn check(&mut self, containers: Vec<Container>) -> Result<(), Diagnostic> {
        self.containers = containers;
        for Container { name, retry, sections, .. } in &self.containers {
            let methods = sections.iter().map(|it| (Some(&it.name), &it.retry));
            for (method, retry) in methods.chain([(None, retry)]) {
                retry.as_ref().map(Retry::of_decorator).transpose().map_err(|problem| {
                    let method = method.map(|method| format!(".{method}")).unwrap_or_default();
                    let cause = format!("in the retry of {name}{method}, {problem}");
                    broken(&self.task_path, &cause, None)
                })?;
            }
        }
        let own = self.task.as_ref().filter(|_| !self.options.selection.is_given());
        match own.map(|task| &task.selection) {
            Some(own) if !own.finds_any(&self.containers) => Err(own.found_nothing()),
            _ => Ok(()),
        }
    }

    fn death_in_loading(&mut self) -> Error {
        let status = self.python.end(&mut |bytes| self.output.push(bytes));
        if status.is_some_and(|status| status.code() == Some(NO_PACKAGE)) {
            return Error::Machine(codes::script_package(self.python.name()));
        }
        let mut lines = self.output.take_lines();
        let quoted = lines.split_off(lines.len().saturating_sub(LAST_LINES));
        Diagnostic { quoted, ..broken(&self.path, &death(status), None) }.into()
    }
}

pub(super) fn broken(path: &Path, cause: &str, traceback: Option<String>) -> Diagnostic {
    with_traceback(codes::script_broken(path.display(), cause), &traceback.unwrap_or_default())
}

pub(super) fn death(status: Option<std::process::ExitStatus>) -> String {
    status.map_or("its Python is gone".to_owned(), |status| format!("its Python died ({status})"))
}

pub(super) fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().display().to_string()
}
