//! A scenario's long form as JSON, and the things in it that can be taken out.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value as Json, json};
use wiretrial_base::Diagnostic;
use wiretrial_format::{LoadOptions, Scenario};
use wiretrial_record::{DropList, Extent, Side};

const LINKS: &str = "/topology/links";
pub(super) const SIDES: [(Side, &str); 2] =
    [(Side::Forward, "forward"), (Side::Reverse, "reverse")];
/// The impairments that treat every frame alike.
pub(super) const STEADY: [&str; 3] = ["rate", "queue", "delay"];
/// Keys that say nothing once they are empty.
const HOLDERS: [&str; 7] = ["forward", "reverse", "both", "drop", "set", "timeline", "routes"];

/// It need not be valid. No link has `both`, so that its directions can go apart.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Draft(pub Json);

/// One thing to take out: the JSON pointers of all that must go together.
pub(super) type Thing = Vec<String>;

impl Draft {
    pub(super) fn of(scenario: &Scenario) -> Self {
        let mut draft = Self(json!(scenario.document()));
        for link in draft.links_mut() {
            if let Some(both) = take(link, "both") {
                SIDES.iter().for_each(|(_, side)| link[side] = both.clone());
            }
            take(link, "profile");
        }
        draft.without_keys(&[
            "/seed",
            "/profile-library",
            "/allow-limited",
            "/measure/capture",
            "/measure/packets",
        ])
    }

    pub(super) fn load(&self) -> Result<Scenario, Vec<Diagnostic>> {
        let (text, options) = (self.0.to_string(), LoadOptions::default());
        Scenario::from_text(&text, "scenario.json", Path::new("."), &options)
    }

    /// With `both` again where a link's directions are alike.
    pub(super) fn folded(mut self) -> Self {
        for link in self.links_mut().filter(|link| link["forward"] == link["reverse"]) {
            if let Some(both) = take(link, "forward").and(take(link, "reverse")) {
                link["both"] = both;
            }
        }
        self
    }

    pub(super) fn without<'a>(&self, things: impl IntoIterator<Item = &'a Thing>) -> Self {
        let pointers: BTreeSet<_> = things.into_iter().flatten().map(String::as_str).collect();
        Self(pruned(&self.0, &mut String::new(), &pointers))
    }

    pub(super) fn without_keys(&self, pointers: &[&str]) -> Self {
        Self(pruned(&self.0, &mut String::new(), &pointers.iter().copied().collect()))
    }

    /// The items of the list at `pointer`, each with its own pointer.
    pub(super) fn items<'a>(
        &'a self,
        pointer: &str,
    ) -> impl Iterator<Item = (String, &'a Json)> + use<'a> {
        let items = self.0.pointer(pointer).and_then(Json::as_array).into_iter().flatten();
        let pointer = pointer.to_owned();
        items.enumerate().map(move |(at, item)| (format!("{pointer}/{at}"), item))
    }

    pub(super) fn links(&self) -> impl Iterator<Item = (String, &Json)> {
        self.items(LINKS)
    }

    fn links_mut(&mut self) -> impl Iterator<Item = &mut Json> {
        self.0.pointer_mut(LINKS).and_then(Json::as_array_mut).into_iter().flatten()
    }

    pub(super) fn frames(&self) -> Vec<Thing> {
        let lists = self.directions().into_iter().map(|direction| direction + "/drop");
        lists.flat_map(|list| self.items(&list)).map(|(at, _)| vec![at]).collect()
    }

    /// A `down` goes with the `up` that ends it: without that, it would be another fault.
    pub(super) fn events(&self) -> Vec<Thing> {
        let (mut things, mut downs) = (Vec::<Thing>::new(), Vec::new());
        for (at, event) in self.items("/timeline") {
            let ended = downs.iter().position(|&(link, _)| link == &event["link"]);
            match ended.filter(|_| event["up"] == true) {
                Some(ended) => {
                    let (_, thing): (_, usize) = downs.remove(ended);
                    things[thing].push(at);
                }
                None => {
                    downs.extend((event["down"] == true).then_some((&event["link"], things.len())));
                    things.push(vec![at]);
                }
            }
        }
        things
    }

    /// The links' own, apart from their `drop` lists.
    pub(super) fn impairments(&self) -> Vec<Thing> {
        let mut things = self.keys_in(self.directions(), |key| key != "drop");
        things.extend(self.keys_in(self.links().map(|(at, _)| at), |key| key == "model"));
        things
    }

    /// The links' impairments and MTUs, and each value that an event or a model's state sets.
    pub(super) fn settings(&self) -> Vec<Thing> {
        let mtus = self.keys_in(self.links().map(|(at, _)| at), |key| key == "mtu");
        [self.impairments(), mtus, self.keys_in(self.patches(), |_| true)].concat()
    }

    pub(super) fn workloads(&self) -> Vec<Thing> {
        let thing = |(at, workload): (String, &Json)| {
            let until = (self.0["until"] == workload["id"]).then(|| "/until".to_owned());
            [at].into_iter().chain(until).collect()
        };
        self.items("/workloads").map(thing).collect()
    }

    /// The workloads that only load the network, which no other can depend on.
    pub(super) fn traffic(&self) -> Vec<Thing> {
        let generated = self.items("/workloads").filter(|(_, it)| it.get("from").is_some());
        generated.map(|(at, _)| vec![at]).collect()
    }

    /// Each route, each link with its routes, and each node with both.
    pub(super) fn places(&self) -> Vec<Thing> {
        let routes = || self.items("/topology/routes");
        let with_routes = |(at, link): (String, &Json)| {
            let own = routes().filter(|(_, route)| route["via"] == link["id"]);
            own.map(|(at, _)| at).chain([at]).collect::<Thing>()
        };
        let nodes = self.items("/topology/nodes").map(|(at, node)| {
            let name = node.get("id").unwrap_or(node);
            let links =
                self.links().filter(|(_, it)| [0, 1].iter().any(|end| it["between"][end] == *name));
            let to_it = routes().filter(|(_, route)| route["to"] == *name).map(|(at, _)| at);
            links.flat_map(with_routes).chain(to_it).chain([at]).collect()
        });
        let routes = routes().map(|(at, _)| vec![at]);
        routes.chain(self.links().map(with_routes)).chain(nodes).collect()
    }

    /// Wherever one of `keys` makes a link lose frames, apart from the links' own lists.
    pub(super) fn hazards(&self, keys: &[&str]) -> Vec<Thing> {
        let own = self.keys_in(self.directions(), |key| keys.contains(&key));
        [own, self.keys_in(self.patches(), |key| key == "drop" || keys.contains(&key))].concat()
    }

    /// With links that never change, and have no impairments but those in `kept`.
    pub(super) fn calmed(&self, kept: &[&str]) -> Self {
        let mut things = self.keys_in(self.directions(), |key| !kept.contains(&key));
        things.extend(self.links().map(|(at, _)| vec![at + "/model"]));
        self.without(things.iter().chain([&vec!["/timeline".to_owned()]]))
    }

    pub(super) fn drop_lists(&self) -> Vec<DropList> {
        let sides = self.links().flat_map(|(_, link)| SIDES.map(|side| (link, side)));
        let lists = sides.filter_map(|(link, (direction, side))| {
            let frames = link[side]["drop"].as_array()?.iter().filter_map(Json::as_u64);
            let frames = Vec::from_iter(frames.collect::<BTreeSet<_>>());
            Some(DropList { link: link["id"].as_str()?.to_owned(), direction, frames })
        });
        lists.collect()
    }

    /// With these lists in place of all that the links had.
    pub(super) fn with_drop_lists(&self, lists: &[DropList]) -> Self {
        let mut draft = self.without(&self.frames());
        for link in draft.links_mut() {
            let id = link["id"].clone();
            for list in lists.iter().filter(|list| id == *list.link && !list.frames.is_empty()) {
                link[SIDES[list.direction.index()].1]["drop"] = json!(list.frames);
            }
        }
        draft
    }

    pub(super) fn extent(&self) -> Extent {
        let count = |pointer| self.items(pointer).count() as u64;
        Extent {
            lost_frames: self.frames().len() as u64,
            events: count("/timeline"),
            impairments: self.impairments().len() as u64,
            workloads: count("/workloads"),
            links: count(LINKS),
            checks: count("/expect/checks"),
        }
    }

    fn directions(&self) -> Vec<String> {
        self.links().flat_map(|(at, _)| SIDES.map(|(_, side)| format!("{at}/{side}"))).collect()
    }

    fn patches(&self) -> Vec<String> {
        let states = self.links().flat_map(|(at, _)| self.items(&format!("{at}/model/states")));
        let setters = self.items("/timeline").chain(states);
        let sides = ["forward", "reverse", "both"];
        setters.flat_map(|(at, _)| sides.map(|side| format!("{at}/set/{side}"))).collect()
    }

    fn keys_in(
        &self,
        maps: impl IntoIterator<Item = String>,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Vec<Thing> {
        let mut things = Vec::new();
        for at in maps {
            let keys = self.0.pointer(&at).and_then(Json::as_object).into_iter().flatten();
            let wanted = keys.filter(|(key, _)| is_wanted(key));
            things.extend(wanted.map(|(key, _)| vec![format!("{at}/{key}")]));
        }
        things
    }
}

fn take(map: &mut Json, key: &str) -> Option<Json> {
    map.as_object_mut()?.shift_remove(key)
}

/// `value`, which is at the pointer `at`, without what is `gone` and what that leaves empty.
fn pruned(value: &Json, at: &mut String, gone: &BTreeSet<&str>) -> Json {
    let is_timeline = at == "/timeline";
    let mut inner = |step: &str, value: &Json| {
        let length = at.len();
        at.extend(["/", step]);
        let kept = (!gone.contains(at.as_str())).then(|| match at.starts_with("/workloads/") {
            // What is inside is the user's, whatever its keys are called.
            true => value.clone(),
            false => pruned(value, at, gone),
        });
        at.truncate(length);
        kept
    };
    match value {
        Json::Object(map) => {
            let is_empty = |value: &Json| *value == json!({}) || *value == json!([]);
            let kept =
                map.iter().filter_map(|(key, value)| Some((key.clone(), inner(key, value)?)));
            kept.filter(|(key, value)| !(HOLDERS.contains(&key.as_str()) && is_empty(value)))
                .collect()
        }
        Json::Array(items) => {
            let acts = |event: &Json| {
                ["set", "outage", "down", "up"].iter().any(|it| event.get(it).is_some())
            };
            let kept = items.iter().enumerate().filter_map(|(n, item)| inner(&n.to_string(), item));
            kept.filter(|item| !is_timeline || acts(item)).collect()
        }
        _ => value.clone(),
    }
}
