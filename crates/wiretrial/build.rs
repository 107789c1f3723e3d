//! Gives the main thread on Windows the 8 MiB of stack that it has elsewhere. With 1 MiB, a
//! document that is nested as deeply as is allowed might overflow it.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|it| it == "msvc") {
        println!("cargo::rustc-link-arg-bins=/STACK:{}", 8 << 20);
    }
}
