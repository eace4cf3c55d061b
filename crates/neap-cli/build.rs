fn main() {
    // C modules look for Lua's API in the program that loads them.
    if std::env::var_os("CARGO_FEATURE_CAPI").is_some() {
        println!("cargo:rustc-link-arg-bins=-Wl,--export-dynamic-symbol=lua*");
    }
    println!("cargo:rerun-if-changed=build.rs");
}
