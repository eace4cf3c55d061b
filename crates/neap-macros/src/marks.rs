//! The `#[lua(...)]` attribute.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Attribute, Ident, LitStr};

/// What the attributes say about one field, function or constant.
pub struct Marks {
    /// Its name in Lua.
    pub name: String,
    /// Its `#[cfg]` attributes, which whatever registers it needs too.
    pub conditions: TokenStream,
    flags: Vec<&'static str>,
}

impl Marks {
    /// Takes the `#[lua]` attributes out of `attributes`. They may hold `name`, `skip` and the `allowed` flags.
    pub fn take(attributes: &mut Vec<Attribute>, own_name: &Ident, allowed: &[&'static str]) -> syn::Result<Marks> {
        let (mut name, mut flags) = (own_name.unraw().to_string(), Vec::new());
        for attribute in attributes.extract_if(.., |attribute| attribute.path().is_ident("lua")) {
            attribute.parse_nested_meta(|mark| {
                match allowed.iter().chain(&["skip"]).find(|flag| mark.path.is_ident(flag)) {
                    Some(flag) => flags.push(*flag),
                    None if mark.path.is_ident("name") => name = mark.value()?.parse::<LitStr>()?.value(),
                    None => return Err(mark.error(format!("expected {}, skip or name", allowed.join(", ")))),
                }
                Ok(())
            })?;
        }
        let conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
        Ok(Marks { name, conditions: quote!(#(#conditions)*), flags })
    }

    pub fn has(&self, flag: &str) -> bool {
        self.flags.contains(&flag)
    }
}
