//! Answers a script's Python until that finishes or dies.

use std::collections::VecDeque;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use serde_json::json;
use wiretrial_base::{Diagnostic, Time};
use wiretrial_record::tree::{Kind, Node, Status};

use super::loading::{PATIENCE, broken, death, stem};
use super::printing::Printing;
use super::python::Heard;
use super::task::{Outcome, Task, with_traceback};
use super::wire::{End, Ended, Message, word};
use super::{Coverage, Script, ScriptKind, codes};
use crate::{Control, Error, Sequel, Stored};

const STOPPED: &str = "stopped before its end";

pub(super) struct Conversation<'a> {
    pub script: Script,
    control: &'a Control,
    coverage: &'a mut Coverage,
    pub printing: Printing<'a>,
    /// That of the next task.
    number: u64,
    tasks: Vec<Node>,
    /// What came during the wait before a retry.
    postponed: VecDeque<Heard>,
    pub troubles: Vec<Error>,
    pub is_stopping: bool,
    /// Python has said that it stops.
    has_heeded: bool,
    pub signal: Option<u8>,
}

impl<'a> Conversation<'a> {
    pub(super) fn new(
        script: Script,
        number: u64,
        control: &'a Control,
        coverage: &'a mut Coverage,
        printing: Printing<'a>,
    ) -> Self {
        Self {
            number: if script.kind == ScriptKind::Job { 1 } else { number },
            script,
            control,
            coverage,
            printing,
            tasks: Vec::new(),
            postponed: VecDeque::new(),
            troubles: Vec::new(),
            is_stopping: false,
            has_heeded: false,
            signal: None,
        }
    }

    /// Gives the tree of the script or job.
    pub(super) fn hold(&mut self) -> Node {
        let began = now();
        self.script.python.drain(&mut |bytes| self.script.output.push(bytes));
        for line in self.script.output.take_lines() {
            self.printing.push(format!("{line}\n").as_bytes());
        }
        let mut output = self.printing.take_lines();
        self.let_go(if self.script.task.is_some() { std::mem::take(&mut output) } else { vec![] });
        let cut = self.converse();
        let stop = self.is_stopping.then_some((Status::Aborted, STOPPED));
        let end = stop.or(cut.as_ref().map(|problem| (Status::Errored, problem.message.as_str())));
        self.close_task(end);
        output.extend(self.printing.take_lines());
        let mut tree = match self.script.kind {
            ScriptKind::Script if self.tasks.len() == 1 => self.tasks.remove(0),
            _ => Node {
                elapsed_ns: Time(now().saturating_sub(began)),
                ..Node::new(self.script.name(), Kind::Job, Status::Skipped)
                    .with_children(std::mem::take(&mut self.tasks))
            },
        };
        tree.output.extend(output);
        if let Some((result, reason)) = end {
            (tree.result, tree.reason) = (tree.result.max(result), Some(reason.to_owned()));
        } else if self.script.kind == ScriptKind::Job {
            self.check_coverage(&mut tree);
        }
        tree.diagnostics.extend(cut);
        tree
    }

    /// Gives what cut it short.
    fn converse(&mut self) -> Option<Diagnostic> {
        let last = loop {
            let heard = self.postponed.pop_front().unwrap_or_else(|| self.listen(PATIENCE));
            let fault = match heard {
                Heard::Nothing => continue,
                Heard::Gone => break None,
                Heard::Message(Message::Finish { error, traceback }) => {
                    let traceback = traceback.unwrap_or_default();
                    break Some(
                        error.map(|it| with_traceback(codes::script_cut_short(it), &traceback)),
                    );
                }
                Heard::Message(message) => match self.handle(message) {
                    Ok(()) => continue,
                    Err(fault) => fault,
                },
                Heard::Garbled(cause) => Error::Machine(codes::script_protocol(cause)),
            };
            let problem = fault.diagnostics().first().cloned();
            self.troubles.push(fault);
            break Some(problem);
        };
        let status = self.script.python.end(&mut |bytes| self.printing.push(bytes));
        if matches!(last, Some(None)) && !self.is_stopping {
            self.script.python.spare_offspring();
        }
        last.unwrap_or_else(|| Some(codes::script_cut_short(death(status))))
    }

    fn listen(&mut self, patience: Duration) -> Heard {
        // Python sleeps through a signal that comes just before it blocks, so one may not do.
        if self.control.is_stopped() && !self.has_heeded {
            self.is_stopping = true;
            self.script.python.interrupt();
        }
        match self.script.python.listen(patience, &mut |bytes| self.printing.push(bytes)) {
            Heard::Message(Message::Interrupted { signal }) => {
                (self.is_stopping, self.has_heeded) = (true, true);
                self.signal = signal.map(|number| number % 128).or(self.signal);
                Heard::Nothing
            }
            heard => heard,
        }
    }

    fn handle(&mut self, message: Message) -> Result<(), Error> {
        let Script { task, retry, python, seed: given, .. } = &mut self.script;
        match (message, task) {
            (Message::Open(open), None) => {
                self.script.open(open).unwrap_or_else(|problem| self.refuse_task(problem));
            }
            (Message::Outline { containers }, Some(_)) => match self.script.check(containers) {
                Ok(()) => {
                    self.coverage
                        .add_script(&self.script.containers, &self.script.options.selection);
                    let output = self.take_output();
                    self.let_go(output);
                }
                Err(problem) => self.refuse_task(problem),
            },
            (Message::Broken { path, message, traceback }, _) => {
                let problem = broken(&path, &message, traceback);
                self.script.task_path = path;
                self.give_up_task(problem);
            }
            (Message::Select { kind, uid, groups }, Some(task)) => {
                python.answer(&json!({ "selected": task.takes(kind, &uid, &groups) }));
            }
            (Message::Begin(begin), Some(task)) => task.begin(begin, now(), retry.as_ref())?,
            (Message::HasRetry, Some(task)) => {
                python.answer(&json!({ "has_retry": task.has_retry() }));
            }
            (Message::End(end), Some(_)) => self.end(end).ok_or_else(out_of_turn)?,
            (Message::Seed, Some(task)) => {
                let (ticket, seed) = task.ask_seed();
                python.answer(&json!({ "seed": seed.or(*given).map(|it| it.0), "ticket": ticket }));
            }
            (Message::Ran { ticket, path }, Some(task)) => add_run(task, ticket, &path),
            // A run that was left going may end after its script.
            (Message::Ran { .. }, None) => {}
            (Message::Close, Some(_)) => {
                let result =
                    self.close_task(self.is_stopping.then_some((Status::Aborted, STOPPED)));
                self.script.python.answer(&json!({ "result": result.map(word) }));
            }
            _ => return Err(out_of_turn()),
        }
        Ok(())
    }

    fn end(&mut self, mut end: End) -> Option<()> {
        let is_step = self.script.task.as_ref()?.is_in_step();
        let output = if is_step { Vec::new() } else { self.take_output() };
        end.ran &= !self.is_stopping;
        let Outcome { mut result, sequel } = self.script.task.as_mut()?.end(end, now(), output)?;
        if is_step {
            return Some(());
        }
        let mut again = None;
        if let Some((label, Sequel::Again { number, retries, wait })) = sequel {
            self.printing.announce_retry(&label, number, retries, wait);
            self.wait(wait.into());
            again = Some(number).filter(|_| !self.is_stopping);
            if self.is_stopping {
                result = Status::Aborted;
                self.script.task.as_mut()?.call_off_retry(result, Sequel::STOPPED);
            }
        }
        let block = self.script.task.as_ref()?.block();
        self.script.python.answer(&Ended {
            result: word(result),
            again,
            block,
            stop: self.is_stopping,
        });
        Some(())
    }

    /// Ends early if the script is stopped or its Python is gone.
    fn wait(&mut self, time: Duration) {
        let began = Instant::now();
        while began.elapsed() < time && !self.is_stopping {
            match self.listen(time.saturating_sub(began.elapsed()).min(PATIENCE)) {
                Heard::Nothing => {}
                Heard::Gone => return self.postponed.push_back(Heard::Gone),
                heard => self.postponed.push_back(heard),
            }
        }
    }

    /// Answers an outline, or a job that is ready.
    fn let_go(&mut self, output: Vec<String>) {
        if let Some(mut task) = self.script.task.take() {
            task.start(self.next_label(), now(), output);
            self.script.task = Some(task);
        }
        self.script.python.answer(&json!({}));
    }

    fn next_label(&mut self) -> String {
        self.number += 1;
        let id = self.script.task_id.take().unwrap_or_else(|| format!("Task-{}", self.number - 1));
        format!("{id}: {}", stem(&self.script.task_path))
    }

    fn refuse_task(&mut self, problem: Diagnostic) {
        self.script.python.answer(&json!({ "error": problem.to_string() }));
        self.give_up_task(problem);
    }

    fn give_up_task(&mut self, problem: Diagnostic) {
        self.script.task = None;
        let node = Node::errored(self.next_label(), vec![problem.clone()]);
        let output = self.take_output();
        self.tasks.push(Node { kind: Kind::Script, output, ..node });
        self.troubles.push(problem.into());
    }

    fn close_task(&mut self, cut: Option<(Status, &str)>) -> Option<Status> {
        let node = self.script.task.take()?.close(now(), self.take_output(), cut);
        self.tasks.push(node);
        self.tasks.last().map(|task| task.result)
    }

    fn check_coverage(&mut self, job: &mut Node) {
        self.coverage.jobs_left -= u64::from(self.troubles.is_empty());
        let Script { retry, options, .. } = &self.script;
        if let Err(problem) = self.coverage.check(retry.as_ref(), &options.selection) {
            (job.result, job.reason) = (job.result.max(Status::Errored), Some(problem.to_string()));
            self.troubles.push(problem.into());
        }
    }

    /// Python waits for an answer meanwhile, so nothing that it prints later can be among it.
    fn take_output(&mut self) -> Vec<String> {
        self.script.python.drain(&mut |bytes| self.printing.push(bytes));
        self.printing.take_lines()
    }
}

fn add_run(task: &mut Task, ticket: Option<usize>, path: &Path) {
    match Stored::at(path).and_then(|stored| stored.tree_and_seed()) {
        Ok((tree, seed)) => task.add_run(tree, ticket.zip(seed)),
        Err(error) => {
            task.add_run(
                Node::errored(path.display().to_string(), error.diagnostics().to_vec()),
                None,
            );
        }
    }
}

fn out_of_turn() -> Error {
    Error::Machine(codes::script_protocol("a message came out of turn"))
}

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| Time::from(since).0)
}
