//! The relays' presets, as a document would hold them.

use serde_json::{Map, Value as Json};
use wiretrial_base::Probability;
use wiretrial_format::experiment::plan::{RelayProfile, Transport};

use super::wire::RelayPresets;

pub(super) fn relay_presets() -> RelayPresets {
    let all = |transport| {
        let presets = RelayProfile::PRESETS.iter();
        presets.filter_map(|name| RelayProfile::preset(name, transport)).map(written).collect()
    };
    RelayPresets { udp: all(Transport::Udp), tcp: all(Transport::Tcp) }
}

/// Without the settings that are zero or off.
fn written(preset: RelayProfile) -> Map<String, Json> {
    let share = |chance: Probability| f64::from(chance.0) / f64::from(Probability::ALWAYS.0);
    let numbers = [
        ("latency_ms", preset.latency.as_millis_f64()),
        ("jitter_ms", preset.jitter.as_millis_f64()),
        ("rate_kbps", preset.rate.map_or(0.0, |rate| rate.0 as f64 / 1000.0)),
        ("loss", share(preset.loss)),
        ("duplicate", share(preset.duplicate)),
        ("corrupt", share(preset.corrupt)),
        ("reorder", share(preset.reorder)),
        ("burst_start", preset.burst.as_ref().map_or(0.0, |burst| share(burst.start))),
        ("burst_length", preset.burst.as_ref().map_or(0.0, |burst| burst.length)),
        ("reset", share(preset.reset)),
        ("stall", share(preset.stall)),
    ];
    let numbers = numbers.into_iter().filter(|it| it.1 > 0.0).map(|(key, it)| (key, it.into()));
    let offline = preset.down.map(|_| ("offline", true.into()));
    let entries = [("name", Json::from(preset.name))].into_iter().chain(numbers).chain(offline);
    entries.map(|(key, value)| (key.to_owned(), value)).collect()
}
