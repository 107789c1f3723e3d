//! Times the release binary as a whole process, beside its peers, and prints Markdown tables.

mod agreement;
mod api;
mod bench;
mod experiments;
mod figure;
mod kernel;
mod labs;
mod load;
mod mqtt;
mod networks;
mod plot;
mod probe;
mod python;
mod questions;
mod relays;
mod server;
mod sim;
mod wrk;

use std::error::Error;

use crate::bench::Bench;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => {
            let bench = Bench::new()?;
            let tables = [
                sim::run,
                kernel::run,
                experiments::run,
                load::run,
                relays::run,
                networks::run,
                python::run,
                api::run,
                questions::run,
            ];
            tables.iter().try_for_each(|table| table(&bench).map(|()| println!()))
        }
        ["sim"] => sim::run(&Bench::new()?),
        ["kernel"] => kernel::run(&Bench::new()?),
        ["experiments"] => experiments::run(&Bench::new()?),
        ["load"] => load::run(&Bench::new()?),
        ["soak"] => load::soak(&Bench::new()?),
        ["relays"] => relays::run(&Bench::new()?),
        ["networks"] => networks::run(&Bench::new()?),
        ["python"] => python::run(&Bench::new()?),
        ["server"] => api::run(&Bench::new()?),
        ["questions"] => questions::run(&Bench::new()?),
        ["agreement"] => agreement::run(&Bench::new()?, None),
        ["agreement", folder] => agreement::run(&Bench::new()?, Some(folder)),
        ["echo"] => probe::echo(),
        ["probe", host] => probe::time(host),
        ["round-trips", from, to] => probe::time_stream(from.parse()?, to.parse()?),
        ["flood", from, to] => probe::flood(from.parse()?, to.parse()?),
        ["mqtt", port] => mqtt::press(port.parse()?),
        _ => Err("name a table, as docs/benchmarks.md does".into()),
    }
}
