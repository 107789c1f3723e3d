//! Times the release binary as a whole process, beside its peers, and prints Markdown tables.

mod agreement;
mod bench;
mod experiments;
mod figure;
mod kernel;
mod labs;
mod mqtt;
mod plot;
mod probe;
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
            let tables = [sim::run, kernel::run, experiments::run];
            tables.iter().try_for_each(|table| table(&bench).map(|()| println!()))
        }
        ["sim"] => sim::run(&Bench::new()?),
        ["kernel"] => kernel::run(&Bench::new()?),
        ["experiments"] => experiments::run(&Bench::new()?),
        ["agreement"] => agreement::run(&Bench::new()?, None),
        ["agreement", folder] => agreement::run(&Bench::new()?, Some(folder)),
        ["echo"] => probe::echo(),
        ["probe", host] => probe::time(host),
        ["mqtt", port] => mqtt::press(port.parse()?),
        _ => {
            Err("give `sim`, `kernel`, `experiments`, nothing for all three, or `agreement`".into())
        }
    }
}
