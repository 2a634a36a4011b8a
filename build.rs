//! On Windows, puts off loading wpcap.dll until it is used, so that opening files does not need Npcap.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |name: &str, value: &str| std::env::var(name).is_ok_and(|set| set == value);
    if is("CARGO_FEATURE_LIVE", "1")
        && is("CARGO_CFG_TARGET_OS", "windows")
        && is("CARGO_CFG_TARGET_ENV", "msvc")
    {
        println!("cargo::rustc-link-arg=/DELAYLOAD:wpcap.dll");
        println!("cargo::rustc-link-arg=delayimp.lib");
    }
}
