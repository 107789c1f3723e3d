//! Compresses the editor's bundle, and lists its files for the server to embed.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use flate2::Compression;
use flate2::read::GzEncoder;

const BUNDLE: &str = "editor";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={BUNDLE}");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    let mut table = String::new();
    for (number, name) in names_below("")?.iter().enumerate() {
        let plain = fs::File::open(Path::new(BUNDLE).join(name))?;
        let packed = out.join(format!("{number}.gz"));
        io::copy(&mut GzEncoder::new(plain, Compression::best()), &mut fs::File::create(&packed)?)?;
        table += &format!("({name:?}, include_bytes!({packed:?})),");
    }
    fs::write(out.join("bundle.rs"), format!("&[{table}]"))
}

/// As in a URL, and in order. `folder` is empty or ends in a slash.
fn names_below(folder: &str) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(Path::new(BUNDLE).join(folder))? {
        let entry = entry?;
        let name = format!("{folder}{}", entry.file_name().display());
        match entry.file_type()?.is_dir() {
            true => names.extend(names_below(&format!("{name}/"))?),
            false => names.push(name),
        }
    }
    names.sort();
    Ok(names)
}
