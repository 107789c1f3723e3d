//! Named sets of link values.

use std::sync::LazyLock;

use serde::Serialize;
use serde_json::{Value as Json, json};

/// The version of the library, recorded in a scenario whose profiles are written out.
pub const PROFILE_LIBRARY: u64 = 1;

/// Values that a link can start from. Its first node is the terminal, so `forward` is the uplink.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Profile {
    pub id: &'static str,
    pub description: &'static str,
    /// Where the figures come from.
    pub source: &'static str,
    /// The keys of a link, as a scenario would write them.
    pub values: Json,
}

impl Profile {
    /// The values as YAML, ready to paste into a link.
    pub fn to_yaml(&self) -> String {
        crate::text_writer::to_yaml(&self.values)
    }
}

/// Every profile.
pub fn profiles() -> &'static [Profile] {
    static LIBRARY: LazyLock<Vec<Profile>> =
        LazyLock::new(|| whole_links().into_iter().chain(delays()).collect());
    &LIBRARY
}

/// The profiles of netscenario, whose figures its files rely on.
fn delays() -> [Profile; 14] {
    let profile = |id, description, values| Profile {
        id,
        description,
        source: "netscenario's profile library, version 1",
        values,
    };
    let even = |delay| json!({ "both": { "delay": delay } });
    let uneven = |up, down| json!({ "forward": { "delay": up }, "reverse": { "delay": down } });
    let lossy = |delay, loss| json!({ "both": { "delay": delay, "loss": loss } });
    let geo_good = json!({
        "forward": { "delay": "298.5ms", "loss": "0.025%" },
        "reverse": { "delay": "298.5ms", "loss": "0.025%", "rate": "144mbit" },
    });
    [
        profile("3g-good", "Good 3G, delay only", uneven("15ms", "18ms")),
        profile("3g-typical", "Typical 3G, delay only", even("21.15ms")),
        profile("lte-good", "Good LTE, delay only", uneven("24ms", "8ms")),
        profile("lte-typical", "Typical LTE, delay only", even("10.55ms")),
        profile("5g-typical", "Typical 5G, delay only", even("9.1ms")),
        profile("5g-poor", "Poor 5G, delay only", even("21.8ms")),
        profile("dsl-good", "Good DSL, delay only", even("10ms")),
        profile("dsl-poor", "Poor DSL, delay only", even("30.5ms")),
        profile("geo-good", "Good geostationary satellite: delay, loss, downlink rate", geo_good),
        profile("geo-typical", "Typical geostationary satellite, delay only", even("336.75ms")),
        profile("geo-poor", "Poor geostationary satellite, delay only", even("417.6ms")),
        profile("leo-typical", "Typical low-orbit satellite, delay only", even("22.5ms")),
        profile("datacenter-rack", "Within a rack: delay and loss", lossy("108us", "0.000655%")),
        profile("datacenter-fabric", "Between racks: delay and loss", lossy("134us", "0.003775%")),
    ]
}

/// Profiles with a rate, jitter, loss and a queue.
fn whole_links() -> [Profile; 7] {
    let profile = |id,
                   description,
                   [up, down]: [&str; 2],
                   [delay, jitter, loss, limit]: [&str; 4]| {
        let direction = |rate| {
            json!({
                "loss": loss,
                "rate": rate,
                "queue": { "limit": limit },
                "delay": delay,
                "jitter": { "amount": jitter, "keep-order": true },
            })
        };
        let values = json!({ "forward": direction(up), "reverse": direction(down) });
        Profile { id, description, source: "every figure is an assumption, not measured", values }
    };
    let mut intermittent = profile(
        "intermittent",
        "A weak mobile link that drops out for about 2 s after about 15 s",
        ["1mbit", "4mbit"],
        ["60ms", "20ms", "1%", "300ms"],
    );
    intermittent.values["model"] = json!({
        "kind": "markov",
        "start": "connected",
        "states": [
            { "id": "connected", "stay": "15s", "to": { "lost": "100%" } },
            { "id": "lost", "stay": "2s", "to": { "connected": "100%" }, "outage": true },
        ],
    });
    [
        profile("lan", "Wired gigabit Ethernet", ["1gbit"; 2], ["200us", "20us", "0%", "1000p"]),
        profile(
            "wifi",
            "Wi-Fi near the access point",
            ["100mbit"; 2],
            ["3ms", "2ms", "0.1%", "50ms"],
        ),
        profile(
            "wifi-poor",
            "Distant or crowded Wi-Fi",
            ["5mbit"; 2],
            ["20ms", "15ms", "2%", "200ms"],
        ),
        profile("4g", "A 4G mobile link", ["10mbit", "30mbit"], ["25ms", "8ms", "0.1%", "200ms"]),
        profile("3g", "A 3G mobile link", ["768kbit", "2mbit"], ["75ms", "25ms", "0.5%", "500ms"]),
        profile(
            "satellite",
            "Broadband over a geostationary satellite",
            ["3mbit", "25mbit"],
            ["300ms", "15ms", "0.5%", "600ms"],
        ),
        intermittent,
    ]
}
