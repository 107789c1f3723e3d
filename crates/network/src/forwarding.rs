//! Remembers each node's next hop for each target, until a link goes down or up.

use rustc_hash::FxHashMap;

use crate::{Choice, DirectionId, LinkId, NodeId, Topology};

#[derive(Clone, Debug)]
pub(crate) struct Forwarding<'a> {
    topology: &'a Topology,
    /// By node and target. It is never walked, so its order reaches no result.
    known: FxHashMap<u32, Hop>,
}

#[derive(Clone, Debug)]
enum Hop {
    Only(DirectionId),
    ByFlow(Box<Choice>),
}

impl<'a> Forwarding<'a> {
    pub(crate) fn new(topology: &'a Topology) -> Self {
        Self { topology, known: FxHashMap::default() }
    }

    #[inline]
    pub(crate) fn next_hop(
        &mut self,
        node: NodeId,
        to: NodeId,
        flow: u32,
        is_up: impl Fn(LinkId) -> bool,
    ) -> Option<DirectionId> {
        let key = u32::from(node.0) << 16 | u32::from(to.0);
        match self.known.get(&key) {
            Some(Hop::Only(via)) => Some(*via),
            Some(Hop::ByFlow(choice)) => choice.pick(flow),
            None => self.learn(key, self.topology.choice(node, to, is_up), flow),
        }
    }

    pub(crate) fn forget(&mut self) {
        self.known.clear();
    }

    #[cold]
    fn learn(&mut self, key: u32, choice: Choice, flow: u32) -> Option<DirectionId> {
        let via = choice.pick(flow);
        let hop = if let [only] = choice.routes[..] {
            Hop::Only(only.via)
        } else {
            Hop::ByFlow(Box::new(choice))
        };
        self.known.insert(key, hop);
        via
    }
}
