//! `--dask`, and the executor of an engine's caller.

use std::sync::Arc;

use clap::Args;
use wiretrial_base::Diagnostic;
use wiretrial_runner::{Batch, Call, Dispatch, Error, from_here};

use super::Run;
use crate::console::Console;

#[derive(Args)]
#[group(id = "spread", multiple = false, conflicts_with_all = ["shard", "retry", "frames", "live"])]
pub(super) struct SpreadFlags {
    /// Spread a set or sweep over the Dask cluster whose scheduler is at this address
    #[arg(long, value_name = "ADDRESS")]
    dask: Option<String>,

    /// The engine's caller carries the shards to its workers
    #[arg(long, hide = true)]
    executor: bool,
}

impl SpreadFlags {
    /// The name of the flag that was given.
    pub(super) fn given(&self) -> Option<&'static str> {
        self.dask.as_ref().map(|_| "--dask").or(self.executor.then_some("--executor"))
    }
}

impl Run {
    /// Who makes the runs, if not this process.
    pub(super) fn dispatch(
        &self,
        batch: &mut Batch,
        console: &Console,
    ) -> Result<Option<Arc<Dispatch>>, Error> {
        let Some(option) = self.spread.given() else { return Ok(None) };
        let mut order = batch.order(option)?;
        let mut flags = self.inputs.values(|file| order.send(file))?;
        for mut flag in self.shaping().chain(self.set.of_the_work()) {
            match (flag.name, &flag.value) {
                ("--jobs" | "--resume", _) => continue,
                ("--working-dir", Some(folder)) => {
                    flag.value = Some(from_here(folder.as_ref())?.display().to_string());
                }
                _ => {}
            }
            flags.push(Vec::from_iter(flag.words()).join("="));
        }
        let dispatch = match (&self.spread.dask, &console.caller) {
            (Some(address), _) => Dispatch::to_dask(order, flags, address)?,
            (None, Some(caller)) => {
                let (dispatch, calls) = Dispatch::to_caller(order, flags)?;
                caller.on_request(move |message, reply| {
                    let answer = Box::new(|value| reply.send(Ok(value)));
                    calls.send(Call { message, answer }).ok();
                });
                dispatch
            }
            (None, None) => {
                let problem = Diagnostic::new("option.invalid", "`--executor` is for Python");
                return Err(problem.with_help("use `--dask ADDRESS`").into());
            }
        };
        Ok(Some(Arc::new(dispatch)))
    }
}
