//! Static routes. A node uses its route of lowest metric whose link is up; equal metrics share
//! flows by weight. Nothing is recomputed when a link goes down.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};
use std::sync::OnceLock;

use wiretrial_base::{hash_name, mix};

use crate::{DirectionId, Link, LinkId, NodeId, Role, Side, Topology};

/// How routes are found.
#[derive(Clone, Debug, Default)]
pub struct RoutingRules {
    /// Use only `listed`.
    pub manual: bool,
    /// Keep every route of least cost, not only the one over the link listed first.
    pub ecmp: bool,
    pub listed: Vec<ListedRoute>,
}

/// A route that the user gave. It replaces the automatic ones of its (`node`, `to`).
#[derive(Clone, Copy, Debug)]
pub struct ListedRoute {
    pub node: NodeId,
    /// `None` is the default route, used when no other is.
    pub to: Option<NodeId>,
    /// A link that touches `node`.
    pub via: LinkId,
    pub metric: u32,
    pub weight: u16,
}

/// One way out of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Route {
    pub via: DirectionId,
    pub metric: u32,
    pub weight: u16,
    pub listed: bool,
}

impl Route {
    /// The metric of automatic routes, and of listed ones that name none.
    pub const DEFAULT_METRIC: u32 = 100;
}

/// The usable routes of lowest metric, from one node to one target.
#[derive(Clone, Debug)]
pub struct Choice {
    pub routes: Vec<Route>,
    salt: u64,
}

impl Choice {
    /// The direction that every packet of `flow` takes.
    pub fn pick(&self, flow: u32) -> Option<DirectionId> {
        let total: u64 = self.routes.iter().map(|route| u64::from(route.weight)).sum();
        let ticket = mix(self.salt ^ u64::from(flow)).checked_rem(total)?;
        let mut passed = 0;
        let chosen = self.routes.iter().find(|route| {
            passed += u64::from(route.weight);
            ticket < passed
        });
        chosen.map(|route| route.via)
    }
}

/// Why traffic cannot get from one node to another while every link is up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathError {
    NoRoute(NodeId),
    /// The path leads through this host, which does not forward.
    CrossesHost(NodeId),
    /// The path comes back to this node.
    Loops(NodeId),
}

#[derive(Clone, Debug)]
pub(crate) struct Routing {
    manual: bool,
    ecmp: bool,
    listed: BTreeMap<(NodeId, Option<NodeId>), Vec<Route>>,
    /// By node, in the order of the links.
    exits: Vec<Vec<DirectionId>>,
    /// By target, then by node: the least cost. Filled when a target is first asked for.
    costs: Vec<OnceLock<Box<[u32]>>>,
}

impl Routing {
    pub(crate) fn new(nodes: usize, links: &[Link], rules: RoutingRules) -> Self {
        let mut exits = vec![Vec::new(); nodes];
        for (id, link) in (0..).map(LinkId).zip(links) {
            for side in Side::BOTH {
                exits[link.ends[side.index()].index()].push(id.direction(side));
            }
        }
        let mut listed = BTreeMap::<_, Vec<_>>::new();
        for ListedRoute { node, to, via, metric, weight } in rules.listed {
            let side =
                if links[via.index()].ends[0] == node { Side::Forward } else { Side::Reverse };
            listed.entry((node, to)).or_default().push(Route {
                via: via.direction(side),
                metric,
                weight,
                listed: true,
            });
        }
        Self {
            manual: rules.manual,
            ecmp: rules.ecmp,
            listed,
            exits,
            costs: vec![OnceLock::new(); nodes],
        }
    }
}

impl Topology {
    /// The directions that `node` sends into.
    pub fn exits(&self, node: NodeId) -> &[DirectionId] {
        &self.routing.exits[node.index()]
    }

    /// The routes of `node` for exactly `to`, where `None` asks for its default routes.
    pub fn routes(&self, node: NodeId, to: Option<NodeId>) -> Vec<Route> {
        match (self.routing.listed.get(&(node, to)), to) {
            (Some(listed), _) => listed.clone(),
            (None, Some(to)) if !self.routing.manual && to != node => {
                self.least_cost_routes(node, to)
            }
            _ => Vec::new(),
        }
    }

    /// The routes among which `node` shares its flows for `to`, given which links are up.
    pub fn choice(&self, node: NodeId, to: NodeId, is_up: impl Fn(LinkId) -> bool) -> Choice {
        // The node's name enters the hash, or every router would split flows the same way.
        Choice {
            routes: self.routes_in_use(node, to, is_up),
            salt: hash_name(&self.node(node).name),
        }
    }

    /// The path of one flow while every link is up.
    pub fn path(&self, from: NodeId, to: NodeId, flow: u32) -> Result<Vec<DirectionId>, PathError> {
        let mut path = Vec::new();
        let mut node = from;
        while node != to {
            let hop = self.choice(node, to, |_| true).pick(flow).ok_or(PathError::NoRoute(node))?;
            path.push(hop);
            node = self.far_end(hop);
            if !self.passes(node, to) {
                return Err(PathError::CrossesHost(node));
            }
            if path.len() > self.nodes().len() {
                return Err(PathError::Loops(node));
            }
        }
        Ok(path)
    }

    /// Checks the path of every possible flow while every link is up, and gives all the
    /// directions on them.
    pub fn all_paths(&self, from: NodeId, to: NodeId) -> Result<BTreeSet<DirectionId>, PathError> {
        let mut found = BTreeSet::new();
        self.walk(from, to, &mut BTreeMap::new(), &mut found)?;
        Ok(found)
    }

    /// Every direction that traffic might take, backup routes included.
    pub fn reachable(&self, from: NodeId, to: NodeId) -> BTreeSet<DirectionId> {
        self.reachable_from_any([from], to)
    }

    /// The same for several senders together, which asks each router on their way only once.
    pub fn reachable_from_any(
        &self,
        senders: impl IntoIterator<Item = NodeId>,
        to: NodeId,
    ) -> BTreeSet<DirectionId> {
        let mut found = Vec::new();
        let mut waiting = Vec::from_iter(senders);
        let mut seen = BTreeSet::from_iter(waiting.iter().copied().chain([to]));
        while let Some(node) = waiting.pop() {
            for route in [Some(to), None].into_iter().flat_map(|to| self.routes(node, to)) {
                found.push(route.via);
                let next = self.far_end(route.via);
                if self.passes(next, to) && seen.insert(next) {
                    waiting.push(next);
                }
            }
        }
        BTreeSet::from_iter(found)
    }

    /// Depth first; `finished` is false for the nodes on the way to the current one.
    fn walk(
        &self,
        node: NodeId,
        to: NodeId,
        finished: &mut BTreeMap<NodeId, bool>,
        found: &mut BTreeSet<DirectionId>,
    ) -> Result<(), PathError> {
        match finished.get(&node) {
            Some(false) => return Err(PathError::Loops(node)),
            None if node != to => finished.insert(node, false),
            _ => return Ok(()),
        };
        let routes = self.routes_in_use(node, to, |_| true);
        if routes.is_empty() {
            return Err(PathError::NoRoute(node));
        }
        for route in routes {
            found.insert(route.via);
            let next = self.far_end(route.via);
            if !self.passes(next, to) && !finished.contains_key(&next) {
                return Err(PathError::CrossesHost(next));
            }
            self.walk(next, to, finished, found)?;
        }
        finished.insert(node, true);
        Ok(())
    }

    /// Whether a packet for `to` may enter `node`.
    fn passes(&self, node: NodeId, to: NodeId) -> bool {
        node == to || self.node(node).role == Role::Router
    }

    fn routes_in_use(
        &self,
        node: NodeId,
        to: NodeId,
        is_up: impl Fn(LinkId) -> bool,
    ) -> Vec<Route> {
        for to in [Some(to), None] {
            let mut routes = self.routes(node, to);
            routes.retain(|route| is_up(route.via.link()));
            if let Some(lowest) = routes.iter().map(|route| route.metric).min() {
                routes.retain(|route| route.metric == lowest);
                return routes;
            }
        }
        Vec::new()
    }

    fn least_cost_routes(&self, node: NodeId, to: NodeId) -> Vec<Route> {
        let costs = self.routing.costs[to.index()].get_or_init(|| self.costs_to(to));
        let is_shortest = |via: &&DirectionId| {
            let next = self.far_end(**via);
            costs[next.index()].checked_add(self.link(via.link()).cost) == Some(costs[node.index()])
                && self.passes(next, to)
        };
        let shortest = self.exits(node).iter().filter(is_shortest);
        let kept = shortest.take(if self.routing.ecmp { usize::MAX } else { 1 });
        kept.map(|&via| Route { via, metric: Route::DEFAULT_METRIC, weight: 1, listed: false })
            .collect()
    }

    /// Dijkstra's algorithm from the target, passing only routers.
    fn costs_to(&self, to: NodeId) -> Box<[u32]> {
        let mut costs = vec![u32::MAX; self.nodes().len()];
        costs[to.index()] = 0;
        let mut frontier = BinaryHeap::from([Reverse((0, to))]);
        while let Some(Reverse((cost, node))) = frontier.pop() {
            if cost > costs[node.index()] {
                continue;
            }
            for &exit in self.exits(node) {
                let (next, cost) = (self.far_end(exit), cost + self.link(exit.link()).cost);
                if cost < costs[next.index()] {
                    costs[next.index()] = cost;
                    if self.passes(next, to) {
                        frontier.push(Reverse((cost, next)));
                    }
                }
            }
        }
        costs.into()
    }
}
