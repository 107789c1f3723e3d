//! Times the release binary as a whole process, beside its peers, and prints Markdown tables.

mod agreement;
mod bench;
mod kernel;
mod labs;
mod plot;
mod probe;
mod sim;

use std::error::Error;

use crate::bench::Bench;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => {
            let bench = Bench::new()?;
            sim::run(&bench)?;
            println!();
            kernel::run(&bench)
        }
        ["sim"] => sim::run(&Bench::new()?),
        ["kernel"] => kernel::run(&Bench::new()?),
        ["agreement"] => agreement::run(&Bench::new()?, None),
        ["agreement", folder] => agreement::run(&Bench::new()?, Some(folder)),
        ["echo"] => probe::echo(),
        ["probe", host] => probe::time(host),
        _ => Err("give `sim`, `kernel`, nothing for both, or `agreement`".into()),
    }
}
