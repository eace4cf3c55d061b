//! Registers the items of an `impl` block.

use crate::marks::Marks;
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Error, FnArg, Ident, ImplItem, ItemImpl, ReceiverKind, Signature, Type};

const ROLES: [&str; 3] = ["getter", "setter", "field"];

#[derive(Clone, Copy, PartialEq)]
enum Receiver {
    None,
    Shared,
    Exclusive,
    Owned,
}

/// A closure's view of one function. `this` and `lua` are the closure's other parameters.
struct Plan {
    receiver: Receiver,
    /// Those of the parameters that scripts give.
    names: Vec<Ident>,
    types: Vec<TokenStream>,
    /// Calls the function, and gives a `Result`.
    call: TokenStream,
}

pub fn expand(mut block: ItemImpl) -> syn::Result<TokenStream> {
    if block.trait_.is_some() || !block.generics.params.is_empty() {
        return Err(Error::new_spanned(&block.self_ty, "expected an impl block with no trait and no parameters"));
    }
    let mut steps = TokenStream::new();
    for item in &mut block.items {
        let (marks, step) = match item {
            ImplItem::Fn(function) => {
                let allowed = ["infallible", "meta", "getter", "setter", "field"];
                let marks = Marks::take(&mut function.attrs, &function.sig.ident, &allowed)?;
                let step = (!marks.has("skip")).then(|| register_function(&function.sig, &marks)).transpose()?;
                (marks, step)
            }
            ImplItem::Const(constant) => {
                let marks = Marks::take(&mut constant.attrs, &constant.ident, &["meta", "field"])?;
                let (adder, name, own) = (adder(&marks, "", "field"), &marks.name, &constant.ident);
                let step = (!marks.has("skip")).then(|| quote!(#adder(#name, Self::#own)));
                (marks, step)
            }
            _ => continue,
        };
        let conditions = marks.conditions;
        steps.extend(step.map(|step| quote!(#conditions registry.#step;)));
    }
    let own_type = &block.self_ty;
    Ok(quote! {
        #block

        impl #own_type {
            #[allow(unused_imports, unused_mut, unused_variables)]
            pub(crate) fn register_userdata_impl(registry: &mut ::neap::UserDataRegistry<Self>) {
                use ::neap::{UserDataFields as _, UserDataMethods as _};
                #steps
            }
        }
    })
}

/// Such as `add_async_meta_method`.
fn adder(marks: &Marks, prefix: &str, noun: &str) -> Ident {
    format_ident!("add_{prefix}{}{noun}", if marks.has("meta") { "meta_" } else { "" })
}

fn register_function(signature: &Signature, marks: &Marks) -> syn::Result<TokenStream> {
    let (Plan { receiver, names, types, call }, name) = (plan(signature, marks)?, &marks.name);
    let refuse = |why: &str| Err(Error::new_spanned(&signature.ident, why));
    let is_async = signature.asyncness.is_some();
    let roles: Vec<_> = ROLES.into_iter().filter(|role| marks.has(role)).collect();
    match (&roles[..], receiver, &types[..]) {
        ([], ..) if marks.has("meta") && !name.starts_with("__") => refuse("a metamethod's name starts with `__`"),
        ([], ..) => {
            let (noun, this, first, first_type) = match receiver {
                Receiver::None => ("function", None, None, None),
                Receiver::Owned => ("function", None, Some(quote!(this,)), Some(quote!(::neap::AnyUserData,))),
                Receiver::Shared => ("method", Some(quote!(this,)), None, None),
                Receiver::Exclusive => ("method_mut", Some(quote!(mut this,)), None, None),
            };
            let (adder, body) = match is_async {
                true => (adder(marks, "async_", noun), quote!(async move { #call })),
                false => (adder(marks, "", noun), call),
            };
            Ok(quote!(#adder(#name, |lua, #this (#first #(mut #names,)*): (#first_type #(#types,)*)| #body)))
        }
        ([_, _, ..], ..) => refuse("only one of getter, setter and field can apply"),
        _ if is_async => refuse("a field cannot be async"),
        (["field"], Receiver::None, []) => {
            let adder = adder(marks, "", "field_with");
            Ok(quote!(#adder(#name, |lua| #call)))
        }
        (["field"], ..) => refuse("a field takes nothing but `&Lua`"),
        _ if marks.has("meta") => refuse("a getter or a setter cannot be in the metatable"),
        (["getter"], Receiver::Shared, []) => Ok(quote!(add_field_method_get(#name, |lua, this| #call))),
        (["getter"], ..) => refuse("a getter takes `&self` and no value"),
        (_, Receiver::Shared | Receiver::Exclusive, [given]) => {
            Ok(quote!(add_field_method_set(#name, |lua, mut this, #(mut #names)*: #given| #call)))
        }
        _ => refuse("a setter takes `&mut self` and one value"),
    }
}

fn plan(signature: &Signature, marks: &Marks) -> syn::Result<Plan> {
    let receiver = match signature.receiver().map(|this| &this.kind) {
        None => Receiver::None,
        Some(ReceiverKind::Reference(_, _, None)) => Receiver::Shared,
        Some(ReceiverKind::Reference(..)) => Receiver::Exclusive,
        Some(ReceiverKind::Value) => Receiver::Owned,
        _ => return Err(Error::new_spanned(signature.receiver(), "expected `&self`, `&mut self` or `self`")),
    };
    let mut arguments = match receiver {
        Receiver::None => vec![],
        Receiver::Shared => vec![quote!(&*this)],
        Receiver::Exclusive => vec![quote!(&mut *this)],
        Receiver::Owned => vec![quote!(this.take::<Self>()?)],
    };
    let parameters = signature.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(parameter) => Some(&*parameter.ty),
        FnArg::Receiver(_) => None,
    });
    let (mut names, mut types) = (Vec::new(), Vec::new());
    for (index, parameter) in parameters.enumerate() {
        let name = Ident::new(&format!("argument_{index}"), Span::mixed_site());
        let (given, argument) = match parameter {
            Type::Reference(to) if index == 0 && is_named(&to.elem, "Lua") => (None, quote!(&lua)),
            _ if index == 0 && is_named(parameter, "Lua") => (None, quote!(lua.clone())),
            Type::Reference(syn::TypeReference { mutability: Some(_), elem, .. }) => {
                (Some(quote!(::neap::UserDataRefMut<#elem>)), quote!(&mut #name))
            }
            Type::Reference(to) => (Some(holder_of(&to.elem)), quote!(&#name)),
            _ => (Some(quote!(#parameter)), quote!(#name)),
        };
        arguments.push(argument);
        names.extend(given.is_some().then_some(name));
        types.extend(given);
    }
    let (function, wait) = (&signature.ident, signature.asyncness.map(|_| quote!(.await)));
    let call = quote!(Self::#function(#(#arguments),*) #wait);
    let call = if marks.has("infallible") { quote!(::neap::Result::Ok(#call)) } else { call };
    Ok(Plan { receiver, names, types, call })
}

/// What converts from a Lua value, and dereferences to `target`.
fn holder_of(target: &Type) -> TokenStream {
    match target {
        Type::Slice(slice) if is_named(&slice.elem, "u8") => quote!(::neap::BString),
        _ if is_named(target, "str") => quote!(::std::string::String),
        _ => quote!(::neap::UserDataRef<#target>),
    }
}

fn is_named(given: &Type, name: &str) -> bool {
    matches!(given, Type::Path(path) if path.path.segments.last().is_some_and(|last| last.ident == name))
}
