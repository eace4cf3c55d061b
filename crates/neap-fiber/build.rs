//! Sets `cfg(asan)` under AddressSanitizer, since stable Rust cannot ask for `cfg(sanitize)`.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(asan)");
    if std::env::var("CARGO_CFG_SANITIZE").is_ok_and(|list| list.split(',').any(|name| name == "address")) {
        println!("cargo::rustc-cfg=asan");
    }
}
