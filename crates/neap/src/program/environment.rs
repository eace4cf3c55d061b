//! `LUA_INIT`, `LUA_PATH` and `LUA_CPATH`.

use super::Action;
use neap_vm::api::Call;
use std::os::unix::ffi::OsStringExt;

/// The name that was found, and its value.
fn variable(name: &str) -> Option<(String, Vec<u8>)> {
    let read = |name: String| std::env::var_os(&name).map(|value| (name, value.into_vec()));
    read(format!("{name}_5_4")).or_else(|| read(name.into()))
}

pub fn initial_action() -> Option<Action> {
    let (name, code) = variable("LUA_INIT")?;
    Some(match code.strip_prefix(b"@") {
        Some(path) => Action::RunFile { path: Some(path.into()), is_script: false },
        None => Action::Execute { code, name: format!("={name}").into() },
    })
}

pub fn set_search_paths(call: &mut Call<'_>) {
    for (field, name) in [("path", "LUA_PATH"), ("cpath", "LUA_CPATH")] {
        let Some((_, path)) = variable(name) else { continue };
        let Some(package) = call.loaded().get_field(call, "package").as_table() else { continue };
        let default = package.get_field(call, field).as_string().map_or(&[][..], |path| path.bytes());
        let path = call.string(insert_default(path, default));
        package.set_field(call, field, path);
    }
}

/// Puts `default` in place of the first `;;`.
fn insert_default(path: Vec<u8>, default: &[u8]) -> Vec<u8> {
    let Some(at) = path.windows(2).position(|pair| pair == b";;") else { return path };
    let parts: Vec<_> = [&path[..at], default, &path[at + 2..]].into_iter().filter(|part| !part.is_empty()).collect();
    parts.join(&b';')
}
