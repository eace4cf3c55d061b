//! Use these through the `macros` feature of the `neap` crate, which they name as `::neap`.

mod chunk;
mod derive;
mod marks;
mod methods;

use proc_macro::TokenStream;
use syn::parse_macro_input;

fn finish(expansion: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    expansion.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Lua code for `Lua::load`, in which `$name` moves a Rust variable in.
///
/// Rust's tokenizer reads it first. So strings take double quotes and only the escapes that both languages have, `//`
/// starts a comment, and a Lua comment must have its quotes and brackets in pairs. Line 1 is the line of the macro.
#[proc_macro]
pub fn chunk(code: TokenStream) -> TokenStream {
    finish(chunk::expand(code))
}

/// Converts a userdata of this type by cloning its value.
#[proc_macro_derive(FromLua)]
pub fn derive_from_lua(item: TokenStream) -> TokenStream {
    derive::from_lua(parse_macro_input!(item)).into()
}

/// Gives scripts each named field, and whatever the type's one [`macro@userdata_impl`] block has. Reading a field clones it.
///
/// | In `#[lua(...)]` on a field | Effect |
/// |---|---|
/// | `get`, `set` | only reading, or only writing |
/// | `skip` | leaves it out |
/// | `name = "..."` | its name in Lua |
#[proc_macro_derive(UserData, attributes(lua))]
pub fn derive_user_data(item: TokenStream) -> TokenStream {
    finish(derive::user_data(parse_macro_input!(item)))
}

/// Gives scripts the functions and constants of an `impl` block, for a type that derives [`UserData`].
///
/// A function returns a `neap::Result`, and may be `async`. It may take `&Lua` first, after any `self`. A parameter of
/// type `&str` or `&[u8]` takes a string, and any other reference borrows a userdata.
///
/// | In `#[lua(...)]` | Effect |
/// |---|---|
/// | `infallible` | the function returns a plain value |
/// | `getter`, `setter` | the function reads or writes a field |
/// | `field` | the function is called once, and its result is a field, as a constant is |
/// | `meta` | it goes in the metatable |
/// | `skip` | leaves it out |
/// | `name = "..."` | its name in Lua |
#[proc_macro_attribute]
pub fn userdata_impl(arguments: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(arguments as syn::parse::Nothing);
    finish(methods::expand(parse_macro_input!(item)))
}
