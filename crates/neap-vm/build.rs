//! The interpreter's handlers jump to each other only where the optimiser turns their last calls into jumps.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(dispatch_in_loop)");
    println!("cargo::rustc-check-cfg=cfg(address_sanitizer)");
    if std::env::var("CARGO_CFG_SANITIZE").is_ok_and(|kinds| kinds.contains("address")) {
        println!("cargo::rustc-cfg=address_sanitizer");
    }
    let unoptimised = std::env::var("OPT_LEVEL").is_ok_and(|level| level == "0");
    if unoptimised || std::env::var("CARGO_CFG_SANITIZE").is_ok() {
        println!("cargo::rustc-cfg=dispatch_in_loop");
    }
}
