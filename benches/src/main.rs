//! Times the release binary as a whole process, beside its peers, and prints Markdown tables.

mod agreement;
mod api;
mod bench;
mod experiments;
mod figure;
mod growth;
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

type Table = fn(&Bench) -> Result<()>;

const TABLES: [(&str, Table); 10] = [
    ("sim", sim::run),
    ("kernel", kernel::run),
    ("experiments", experiments::run),
    ("load", load::run),
    ("relays", relays::run),
    ("networks", networks::run),
    ("python", python::run),
    ("server", api::run),
    ("questions", questions::run),
    ("growth", growth::run),
];

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => all_tables(&Bench::new()?),
        ["growth", words] => growth::matching(&Bench::new()?, words),
        ["soak"] => load::soak(&Bench::new()?),
        ["agreement"] => agreement::run(&Bench::new()?, None),
        ["agreement", folder] => agreement::run(&Bench::new()?, Some(folder)),
        ["echo"] => probe::echo(),
        ["probe", host] => probe::time(host),
        ["round-trips", from, to] => probe::time_stream(from.parse()?, to.parse()?),
        ["flood", from, to] => probe::flood(from.parse()?, to.parse()?),
        ["mqtt", port] => mqtt::press(port.parse()?),
        ["input", work, size] => growth::prepare(work, size.parse()?),
        ref words => {
            let named = TABLES.iter().find(|(name, _)| words == [*name]);
            let (_, table) = named.ok_or("name a table, as docs/benchmarks.md does")?;
            table(&Bench::new()?)
        }
    }
}

/// A table that lacks a program, or fails, does not keep the others from being printed.
fn all_tables(bench: &Bench) -> Result<()> {
    let mut unfinished = Vec::new();
    for (name, table) in TABLES {
        println!("## {name}\n");
        if let Err(error) = table(&bench.apart()?) {
            println!("\nThe rest of this table is left out: {error}");
            unfinished.push(name);
        }
        println!();
    }
    match unfinished.is_empty() {
        true => Ok(()),
        false => Err(format!("these tables are unfinished: {}", unfinished.join(", ")).into()),
    }
}
