//! Turns Rust's tokens back into the text that they were read from.

use proc_macro::{Delimiter, Spacing, Span, TokenStream, TokenTree};
use quote::quote;
use syn::Ident;
use syn::ext::IdentExt;

struct Writer {
    text: String,
    /// The line and the column at which the last token ended.
    end: (usize, usize),
    /// The last token was the first half of an operator.
    is_joint: bool,
    captures: Vec<Ident>,
}

impl Writer {
    /// Space matters to Lua in numerals, long brackets and comments, so tokens that touched still do.
    fn write(&mut self, piece: &str, first: Span, last: Span) {
        let (line, column) = (first.line(), first.column());
        if line > self.end.0 {
            self.text.extend(std::iter::repeat_n('\n', line - self.end.0));
        } else if (line, column) != self.end && !self.is_joint {
            self.text.push(' ');
        }
        self.text.push_str(piece);
        (self.end, self.is_joint) = ((last.end().line(), last.end().column()), false);
    }

    fn write_all(&mut self, tokens: TokenStream) -> syn::Result<()> {
        let mut tokens = tokens.into_iter();
        while let Some(token) = tokens.next() {
            match &token {
                TokenTree::Group(group) => {
                    let [open, close] = match group.delimiter() {
                        Delimiter::Parenthesis => ["(", ")"],
                        Delimiter::Brace => ["{", "}"],
                        Delimiter::Bracket => ["[", "]"],
                        Delimiter::None => ["", ""],
                    };
                    self.write(open, group.span_open(), group.span_open());
                    self.write_all(group.stream())?;
                    self.write(close, group.span_close(), group.span_close());
                }
                TokenTree::Punct(mark) if *mark == '$' => {
                    let Some(name @ TokenTree::Ident(_)) = tokens.next() else {
                        return Err(syn::Error::new(mark.span().into(), "expected a variable's name after `$`"));
                    };
                    let capture: Ident = syn::parse(name.clone().into())?;
                    self.write(&capture.unraw().to_string(), mark.span(), name.span());
                    if !self.captures.contains(&capture) {
                        self.captures.push(capture);
                    }
                }
                _ => {
                    self.write(&token.to_string(), token.span(), token.span());
                    self.is_joint = matches!(&token, TokenTree::Punct(mark) if mark.spacing() == Spacing::Joint);
                }
            }
        }
        Ok(())
    }
}

pub fn expand(code: TokenStream) -> syn::Result<proc_macro2::TokenStream> {
    let end = (Span::call_site().line(), 0);
    let mut writer = Writer { text: String::new(), end, is_joint: false, captures: Vec::new() };
    writer.write_all(code)?;
    let Writer { text, captures, .. } = writer;
    if captures.is_empty() {
        return Ok(quote!(#text));
    }
    let names = captures.iter().map(|capture| capture.unraw().to_string());
    let table = Ident::new("table", proc_macro2::Span::mixed_site());
    Ok(quote! {
        ::neap::chunk::Capturing(#text, move |#table: &::neap::Table| {
            #(#table.raw_set(#names, #captures)?;)*
            ::neap::Result::Ok(())
        })
    })
}
