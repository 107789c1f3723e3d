//! Send now and Listen now.

use wiretrial_runner::Error;

use super::wire::{SendNode, SentNode};
use crate::Workbench;

pub(crate) fn send(_: &Workbench, asked: SendNode) -> Result<SentNode, Error> {
    let SendNode { document, path, node_id, vars } = asked;
    drop((document, path, node_id, vars));
    Err(crate::command::codes::command_unknown("experiment_send_node").into())
}
