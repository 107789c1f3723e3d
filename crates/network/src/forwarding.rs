//! Remembers each node's next hop for each target, until a link goes down or up.

use crate::{Choice, DirectionId, LinkId, NodeId, Topology};

#[derive(Clone, Debug)]
pub(crate) struct Forwarding<'a> {
    topology: &'a Topology,
    /// By node, then by target. Plain numbers, so that a new table is untouched zeroed memory.
    entries: Vec<u32>,
    /// The entries that are not `UNKNOWN`.
    known: Vec<usize>,
    /// Where there is not exactly one route.
    choices: Vec<Choice>,
}

const UNKNOWN: u32 = 0;
/// Entries below this are one more than a direction; the others count on into `choices`.
const FIRST_CHOICE: u32 = 1 << 16;

impl<'a> Forwarding<'a> {
    pub(crate) fn new(topology: &'a Topology) -> Self {
        Self {
            topology,
            entries: vec![UNKNOWN; topology.nodes().len().pow(2)],
            known: Vec::new(),
            choices: Vec::new(),
        }
    }

    #[inline]
    pub(crate) fn next_hop(
        &mut self,
        node: NodeId,
        to: NodeId,
        flow: u32,
        is_up: impl Fn(LinkId) -> bool,
    ) -> Option<DirectionId> {
        let index = node.index() * self.topology.nodes().len() + to.index();
        if self.entries[index] == UNKNOWN {
            self.learn(index, self.topology.choice(node, to, is_up));
        }
        match self.entries[index] {
            entry @ ..FIRST_CHOICE => Some(DirectionId(entry as u16 - 1)),
            entry => self.choices[(entry - FIRST_CHOICE) as usize].pick(flow),
        }
    }

    pub(crate) fn forget(&mut self) {
        self.known.drain(..).for_each(|index| self.entries[index] = UNKNOWN);
        self.choices.clear();
    }

    #[cold]
    fn learn(&mut self, index: usize, choice: Choice) {
        self.known.push(index);
        if let [only] = choice.routes[..] {
            self.entries[index] = u32::from(only.via.0) + 1;
        } else {
            self.entries[index] = FIRST_CHOICE + self.choices.len() as u32;
            self.choices.push(choice);
        }
    }
}
