//! The two derives.

use crate::marks::Marks;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, parse_quote};

pub fn from_lua(DeriveInput { ident, mut generics, .. }: DeriveInput) -> TokenStream {
    generics.make_where_clause().predicates.push(parse_quote!(Self: ::core::clone::Clone + 'static));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    quote! {
        impl #parameters ::neap::FromLua for #ident #arguments #bounds {
            fn from_lua(value: ::neap::Value, lua: &::neap::Lua) -> ::neap::Result<Self> {
                <::neap::UserDataRef<Self> as ::neap::FromLua>::from_lua(value, lua).map(|this| Self::clone(&this))
            }
        }
    }
}

pub fn user_data(DeriveInput { ident, generics, data, .. }: DeriveInput) -> syn::Result<TokenStream> {
    if !generics.params.is_empty() {
        return Err(Error::new_spanned(generics, "a generic type cannot derive UserData; wrap it in one that is not"));
    }
    let fields = match data {
        Data::Struct(data) => data.fields,
        Data::Enum(_) => syn::Fields::Unit,
        Data::Union(data) => return Err(Error::new(data.union_token.span, "a union cannot derive UserData")),
    };
    let mut steps = TokenStream::new();
    for mut field in fields {
        let Some(member) = &field.ident else { continue };
        let marks = Marks::take(&mut field.attrs, member, &["get", "set"])?;
        let is_open = |own, other| !marks.has("skip") && (marks.has(own) || !marks.has(other));
        let name = &marks.name;
        if is_open("get", "set") {
            steps.extend(quote! {
                registry.add_field_method_get(#name, |_, this| ::neap::Result::Ok(::core::clone::Clone::clone(&this.#member)));
            });
        }
        if is_open("set", "get") {
            steps.extend(quote! {
                registry.add_field_method_set(#name, |_, this, value| ::neap::Result::Ok(this.#member = value));
            });
        }
    }
    Ok(quote! {
        impl ::neap::UserData for #ident {
            #[allow(dead_code, unused_imports)]
            fn register(registry: &mut ::neap::UserDataRegistry<Self>) {
                use ::neap::UserDataFields as _;
                // The inherent function that `userdata_impl` makes is chosen before this one.
                trait WithoutMethods: Sized {
                    fn register_userdata_impl(_: &mut ::neap::UserDataRegistry<Self>) {}
                }
                impl WithoutMethods for #ident {}
                #steps
                Self::register_userdata_impl(registry);
            }
        }
    })
}
