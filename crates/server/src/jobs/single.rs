//! Send now and Listen now.

use std::sync::{Arc, mpsc};

use wiretrial_base::{Diagnostic, quoted};
use wiretrial_expr::Secrets;
use wiretrial_format::experiment::plan::Step;
use wiretrial_protocol::http::Response;
use wiretrial_runner::{ChosenSeed, Error, on_this_machine};
use wiretrial_workload::experiment::{Rehearsal, Setup, Tried};

use super::codes;
use super::handle::{Ending, Handle};
use super::wire::{HttpResponse, JobKind, JobParams, SendNode, SentNode};
use crate::Workbench;
use crate::desk::codes::node_not_found;

pub(crate) fn send(bench: &Workbench, asked: SendNode) -> Result<SentNode, Error> {
    let SendNode { document, path, node_id, vars } = asked;
    let lone = bench.draft(&document, path.as_deref())?.lone_node(&node_id);
    let lone = lone.ok_or_else(|| node_not_found(quoted(&node_id)))?;
    let lone = lone.map_err(|problems| bench.unplaced(problems))?;
    let (plan, mut keyring) = (lone.plan.clone(), bench.full_keyring());
    keyring.require(&plan.secrets).map_err(|error| error.map(|it| it.at(None)))?;
    let (secrets, seed) = (keyring.secrets().clone(), ChosenSeed::or_drawn(plan.seed)?.value);

    let (inspector, (tell, told)) = (Some(bench.capture.inspector.clone()), mpsc::channel());
    let work = move |handle: &Arc<Handle>| {
        on_this_machine(async |host| {
            let (plan, emulator_host) = (lone.plan.clone(), host.clone());
            let setup = Setup { host, emulator_host, plan, seed, job_id: 0, secrets, inspector };
            let rehearsal = Rehearsal::open(setup, &lone, &vars).await?;
            handle.begin(|_| {});
            let Some(tried) = rehearsal.perform(&handle.stop).await else {
                return Ok(Ending::STOPPED);
            };
            let ending = Ending::judged_by(tried.as_ref().err().cloned());
            tell.send(tried).ok();
            Ok(ending)
        })?
    };
    let (node, profile) = (&plan.nodes[plan.end - 1], plan.profile.clone());
    let params = JobParams {
        seed: Some(seed),
        profile,
        path,
        node_id: Some(node_id),
        overridden: false,
        local: None,
    };
    bench.jobs.launch(JobKind::Node, node.label, params, work)?.wait_until_ended();

    match told.recv().map_err(|_| codes::job_stopped())? {
        Ok(Tried { detail, response, vars, problems, frame }) => {
            let response = response.map(|response| shown(&response, keyring.secrets()));
            Ok(SentNode { detail, response, vars, problems, frame })
        }
        Err(problem) if matches!(node.step, Step::Http(_)) => Ok(unanswered(problem)),
        Err(problem) => Err(problem.into()),
    }
}

fn shown(response: &Response, secrets: &Secrets) -> HttpResponse {
    let masked = |text: &str| secrets.mask(text).into_owned();
    HttpResponse {
        ok: (200..300).contains(&response.status),
        status: response.status,
        status_text: response.status_text(),
        latency_ms: response.latency.as_millis_f64(),
        headers: response.all_headers().map(|(name, it)| [masked(&name), masked(&it)]).collect(),
        body: masked(&response.body),
        body_bytes: response.body_bytes,
        truncated: response.truncated,
        error: None,
        cause: None,
    }
}

fn unanswered(Diagnostic { code, message, .. }: Diagnostic) -> SentNode {
    let (error, cause) = (Some(message.clone()), Some(code));
    let response = Some(HttpResponse { error, cause, ..HttpResponse::default() });
    SentNode { detail: message, response, ..SentNode::default() }
}
