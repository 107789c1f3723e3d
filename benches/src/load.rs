//! Load on nginx, beside wrk, oha and k6.

use serde_json::{Value, json};

use crate::bench::{Bench, Timed, time};
use crate::experiments::{BODY, experiment, in_order};
use crate::figure::{beside, heading, median, of_peer};
use crate::server::{Server, client};
use crate::{Result, wrk};

const SECONDS: u32 = 3;
const EFFICIENCY: &str = "thousand per CPU second";

pub(crate) fn run(bench: &Bench) -> Result<()> {
    heading("Peer");
    let nginx = Server::nginx(bench, BODY)?;
    let url = nginx.url("/");
    // The peers go as fast as they are answered. A set rate must stay below that, and further
    // below on a machine whose speed wanders.
    let most = 1e3 * median(3, || wrk::rate(&url, 1))?;
    let efficiency = |share: f64| {
        median(3, || {
            let (load, timed) = press(bench, &url, share * most, SECONDS, Some(64))?;
            Ok(number(&load["ok"])? / timed.busy_seconds / 1e3)
        })
    };
    let ours = efficiency(0.8).or_else(|_| efficiency(0.6)).or_else(|_| efficiency(0.4))?;
    let peers: [(_, _, &dyn Fn() -> Result<f64>); 3] = [
        ("wrk", "at least 0.75 ×", &|| wrk::efficiency(&url, SECONDS)),
        ("oha", "above 1 ×", &|| oha(&url)),
        ("k6", "at least 6 ×", &|| k6(bench, &url)),
    ];
    for (name, target, measure) in peers {
        let peer = of_peer(name, median(3, measure));
        beside(&format!("requests, beside {name}"), EFFICIENCY, target, ours, peer);
    }
    let p50 = 1e3 * number(&press(bench, &url, 1000.0, SECONDS, None)?.0["p50_ms"])?;
    let work = "p50 at 1,000 requests/s, beside wrk's on one connection";
    beside(work, "µs", "within 100 µs", p50, Some(wrk::latency(&url)?));
    Ok(())
}

pub(crate) fn soak(bench: &Bench) -> Result<()> {
    heading("For 30 s");
    let nginx = Server::nginx(bench, BODY)?;
    let peak =
        |seconds| press(bench, &nginx.url("/"), 50_000.0, seconds, None).map(|it| it.1.megabytes);
    let (short, long) = (peak(30)?, peak(300)?);
    beside(
        "memory for five minutes at 50,000 requests/s",
        "MB",
        "under 50 MB, flat",
        long,
        Some(short),
    );
    Ok(())
}

fn number(value: &Value) -> Result<f64> {
    Ok(value.as_f64().ok_or("a figure is missing")?)
}

/// Gives the load's figures. At most 1% of its requests may fail or be missed.
fn press(
    bench: &Bench,
    url: &str,
    rate: f64,
    seconds: u32,
    concurrency: Option<u32>,
) -> Result<(Value, Timed)> {
    let mut load = json!({
        "profile": { "shape": "constant", "rate": rate, "duration_ms": seconds * 1000 },
        "thresholds": [{ "metric": "error_rate", "op": "lt", "value": 1 }],
    });
    if let Some(concurrency) = concurrency {
        load["concurrency"] = concurrency.into();
    }
    let request = json!({ "method": "GET", "url": url });
    let step = json!({ "id": "press", "type": "http", "request": request, "load": load });
    let mut command = experiment(bench, &in_order([step]))?;
    let timed = time(command.args(["--json", "--timeout", "600"]))?.succeeded()?;
    let events = timed.output.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let load = events.filter_map(|mut event| event.get_mut("load").map(Value::take)).next_back();
    Ok((load.ok_or("the run measured no load")?, timed))
}

fn oha(url: &str) -> Result<f64> {
    let mut oha = client("oha");
    oha.args([
        "--no-tui",
        "--output-format",
        "json",
        "-c",
        "64",
        "-z",
        &format!("{SECONDS}s"),
        url,
    ]);
    let timed = time(&mut oha)?.succeeded()?;
    let printed: Value = serde_json::from_str(&timed.output)?;
    Ok(number(&printed["statusCodeDistribution"]["200"])? / timed.busy_seconds / 1e3)
}

fn k6(bench: &Bench, url: &str) -> Result<f64> {
    let script = format!(
        "import http from 'k6/http';
         export const options = {{ vus: 64, duration: '{SECONDS}s', discardResponseBodies: true }};
         export default () => {{ http.get('{url}'); }};
         export const handleSummary = (all) => ({{ stdout: `${{all.metrics.http_reqs.values.count}}` }});"
    );
    let mut k6 = client("k6");
    k6.args(["run", "--quiet", "--no-usage-report"]).arg(bench.write("load.js", &script)?);
    let timed = time(&mut k6)?.succeeded()?;
    Ok(timed.output.trim().parse::<f64>()? / timed.busy_seconds / 1e3)
}
