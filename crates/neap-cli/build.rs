fn main() {
    // C modules look for Lua's API in the program that loads them.
    if std::env::var_os("CARGO_FEATURE_CAPI").is_some() {
        println!("cargo:rustc-link-arg-bins=-Wl,--export-dynamic-symbol=lua*");
    }
    println!("cargo::rustc-check-cfg=cfg(address_sanitizer)");
    if std::env::var("CARGO_CFG_SANITIZE").is_ok_and(|kinds| kinds.contains("address")) {
        println!("cargo::rustc-cfg=address_sanitizer");
    }
    println!("cargo:rerun-if-changed=build.rs");
}
