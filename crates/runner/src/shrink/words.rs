//! What is left of a scenario, in words.

use serde_json::Value as Json;
use wiretrial_record::DropList;

use super::draft::{Draft, SIDES, STEADY};

/// The most items that a sentence lists.
const LISTED: usize = 6;

/// Each `drop` list, event and impairment.
pub(super) fn needs(draft: &Draft) -> Vec<String> {
    [faults(draft), conditions(draft)].concat()
}

/// Names the steady conditions only if there is nothing else.
pub(super) fn cause(draft: &Draft) -> String {
    match [faults(draft), conditions(draft)].into_iter().find(|it| !it.is_empty()) {
        Some(clauses) => format!("fails when {}", listed(clauses)),
        None => "fails even on links without any impairment".to_owned(),
    }
}

fn faults(draft: &Draft) -> Vec<String> {
    let frames = draft.drop_lists().into_iter().map(lost);
    let events = draft.items("/timeline").map(|(_, it)| event(it));
    let models = draft.links().filter_map(|(_, link)| {
        let kind = link.get("model")?.get("kind")?;
        Some(format!("{} follows its {} model", plain(&link["id"]), plain(kind)))
    });
    let chance = impairments(draft, |key| key != "drop" && !STEADY.contains(&key));
    frames.chain(events).chain(models).chain(chance).collect()
}

fn conditions(draft: &Draft) -> Vec<String> {
    let mtus = draft.links().filter_map(|(_, link)| {
        Some(format!("{} has mtu {}", plain(&link["id"]), link.get("mtu")?))
    });
    impairments(draft, |key| STEADY.contains(&key)).into_iter().chain(mtus).collect()
}

fn impairments(draft: &Draft, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let sides = draft.links().flat_map(|(_, link)| SIDES.map(|(_, side)| (link, side)));
    let clauses = sides.filter_map(|(link, side)| {
        let wanted = link[side].as_object()?.iter().filter(|(key, _)| is_wanted(key));
        let values = Vec::from_iter(wanted.map(setting));
        (!values.is_empty())
            .then(|| format!("{}/{side} has {}", plain(&link["id"]), listed(values)))
    });
    clauses.collect()
}

fn lost(DropList { link, direction, frames }: DropList) -> String {
    let place = format!("{link}/{}", SIDES[direction.index()].1);
    match &frames[..] {
        [only] => format!("frame {only} of {place} is lost"),
        [first, .., last] if frames.len() > 2 && last - first + 1 == frames.len() as u64 => {
            format!("frames {first} to {last} of {place} are lost")
        }
        _ if frames.len() > LISTED => format!("{} frames of {place} are lost", frames.len()),
        _ => format!(
            "frames {} of {place} are lost",
            listed(frames.iter().map(u64::to_string).collect())
        ),
    }
}

fn event(event: &Json) -> String {
    let link = plain(&event["link"]);
    let place = |side: &str| if side == "both" { link.clone() } else { format!("{link}/{side}") };
    let what = if let Some(changes) = event["set"].as_object() {
        let change = |(side, patch): (&String, &Json)| {
            let values = patch.as_object().into_iter().flatten().map(setting);
            format!("{} gets {}", place(side), listed(values.collect()))
        };
        listed(changes.iter().map(change).collect())
    } else if let Some(length) = event.get("outage") {
        let side = event["direction"].as_str().unwrap_or("both");
        format!("{} has an outage of {}", place(side), plain(length))
    } else {
        format!("{link} goes {}", if event["up"] == true { "up" } else { "down" })
    };
    let again = event.get("every").map(|every| format!(" and then every {}", plain(every)));
    format!("{what} at {}{}", plain(&event["at"]), again.unwrap_or_default())
}

/// `delay 40ms`. Of a map, only the value that says most.
fn setting((key, value): (&String, &Json)) -> String {
    let is_random = value["model"] == "random";
    let telling = ["amount", "share", "limit", if is_random { "p" } else { "model" }, "discipline"];
    match telling.iter().find_map(|key| value.get(key)).unwrap_or(value) {
        Json::Null => format!("no {key}"),
        Json::Object(_) | Json::Array(_) => format!("a {key}"),
        value => format!("{key} {}", plain(value)),
    }
}

fn plain(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// `a, b and c`.
fn listed(mut items: Vec<String>) -> String {
    if items.len() > LISTED {
        let more = items.drain(LISTED - 1..).count();
        items.push(format!("{more} more"));
    }
    match items.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}
