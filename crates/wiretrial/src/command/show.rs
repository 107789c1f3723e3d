//! `wiretrial show`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde::Serialize;
use wiretrial_format::Plan;
use wiretrial_network::{Impairments, Link, ModelKind, Role, Side, Topology};
use wiretrial_record::Layout;
use wiretrial_report::{Table, Tone};
use wiretrial_runner::{WorkloadPath, layout, workload_paths};

use super::Outcome;
use crate::console::Console;
use crate::exit::Exit;
use crate::flags::loading::Loading;

#[derive(Args)]
pub(crate) struct Show {
    /// A scenario, in YAML or JSON
    file: PathBuf,

    #[command(flatten)]
    loading: Loading,

    /// Tables, a Graphviz graph, or one line of JSON
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Dot,
    Json,
}

#[derive(Serialize)]
struct Picture<'a> {
    name: &'a str,
    #[serde(flatten)]
    layout: Layout,
    links: Vec<LinkPicture<'a>>,
    workloads: Vec<WorkloadPath>,
}

#[derive(Serialize)]
struct LinkPicture<'a> {
    id: &'a str,
    between: [&'a str; 2],
    cost: u32,
    mtu: u16,
    forward: String,
    reverse: String,
}

impl Show {
    pub(crate) fn execute(&self, console: &Console) -> Outcome {
        let scenario = self.loading.load(&self.file, console)?;
        let picture = Picture::of(scenario.plan());
        match if console.json { Format::Json } else { self.format } {
            Format::Text => console.show(&picture.text(console.width)),
            Format::Dot => console.emit(&picture.dot()),
            Format::Json => console.emit_json(&picture),
        }
        Ok(Exit::Passed)
    }
}

impl<'a> Picture<'a> {
    fn of(plan: &'a Plan) -> Self {
        let links = plan
            .topology
            .links()
            .iter()
            .map(|link| LinkPicture::of(&plan.topology, link))
            .collect();
        Self { name: &plan.name, layout: layout(plan), links, workloads: workload_paths(plan) }
    }

    fn text(&self, width: usize) -> String {
        let mut nodes = Table::new(["node", "role", "address"]);
        for node in &self.layout.nodes {
            let addresses: Vec<_> =
                [node.address, node.address_v6].iter().flatten().map(ToString::to_string).collect();
            nodes.row([
                node.node.as_str(),
                if node.role == Role::Router { "router" } else { "host" },
                &addresses.join(", "),
            ]);
        }
        let mut links = Table::new(["link", "direction", "cost", "mtu", "values"]).numeric([2, 3]);
        for LinkPicture { id, between: [first, second], cost, mtu, forward, reverse } in &self.links
        {
            links.row([
                *id,
                &format!("{first} → {second}"),
                &cost.to_string(),
                &mtu.to_string(),
                forward,
            ]);
            links.row(["", &format!("{second} → {first}"), "", "", reverse]);
        }
        let mut routes = Table::new(["route of", "to", "over", "next hop", "metric", "weight", ""])
            .numeric([4, 5]);
        for route in &self.layout.routes {
            let listed = if route.given { "*" } else { "" };
            routes.row([
                &route.node,
                &route.to,
                &route.link,
                &route.next_hop,
                &route.metric.to_string(),
                &route.weight.to_string(),
                listed,
            ]);
        }
        let mut paths = Table::new(["workload", "path", "over"]);
        for WorkloadPath { id, path } in &self.workloads {
            let shared = if path.shared { " (one of several)" } else { "" };
            paths.row([id, &(path.nodes.join(" → ") + shared), &path.links.join(", ")]);
        }
        let key = if self.layout.routes.iter().any(|route| route.given) {
            Tone::Faint.paint("* listed in the scenario") + "\n"
        } else {
            String::new()
        };
        let title = Tone::Strong.paint(self.name) + "\n";
        [
            title,
            nodes.render(width),
            links.render(width),
            routes.render(width) + &key,
            paths.render(width),
        ]
        .join("\n")
    }

    /// Names hold no quote or backslash, so they need no escaping.
    fn dot(&self) -> String {
        let nodes = self.layout.nodes.iter().map(|node| {
            let shape = if node.role == Role::Router { "ellipse" } else { "box" };
            format!("  \"{}\" [shape={shape}];\n", node.node)
        });
        let links = self.links.iter().map(
            |LinkPicture { id, between: [first, second], forward, reverse, .. }| {
                let values = if forward == reverse {
                    forward.clone()
                } else {
                    format!("to {second}: {forward}\\nto {first}: {reverse}")
                };
                format!("  \"{first}\" -- \"{second}\" [label=\"{id}\\n{values}\"];\n")
            },
        );
        format!(
            "graph \"{}\" {{\n  rankdir=LR;\n{}}}\n",
            self.name,
            nodes.chain(links).collect::<String>()
        )
    }
}

impl<'a> LinkPicture<'a> {
    fn of(topology: &'a Topology, link: &'a Link) -> Self {
        let [forward, reverse] = Side::BOTH.map(|side| {
            let settings = Impairments::default().changes_to(&link.impairments[side.index()]);
            let queue =
                link.queues[side.index()].map(|queue| format!("queue {}", queue.discipline.name()));
            let model = link.model.as_ref().and_then(|model| match &model.kind {
                ModelKind::Periodic { .. } => Some("periodic model"),
                ModelKind::Markov { .. } => Some("markov model"),
                ModelKind::Trace { traces, .. } => traces[side.index()].as_ref().map(|_| "trace"),
            });
            let values: Vec<_> = settings
                .iter()
                .map(ToString::to_string)
                .chain(queue)
                .chain(model.map(str::to_owned))
                .collect();
            if values.is_empty() { "unimpaired".to_owned() } else { values.join(", ") }
        });
        Self {
            id: &link.name,
            between: link.ends.map(|end| topology.node(end).name.as_str()),
            cost: link.cost,
            mtu: link.mtu,
            forward,
            reverse,
        }
    }
}
