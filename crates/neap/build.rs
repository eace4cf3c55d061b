fn main() {
    // Link arguments reach no dependent crate, so a host needs this line in its own build script.
    if std::env::var_os("CARGO_FEATURE_CAPI").is_some() {
        println!("cargo:rustc-link-arg-tests=-Wl,--export-dynamic-symbol=lua*");
    }
    println!("cargo:rerun-if-changed=build.rs");
}
