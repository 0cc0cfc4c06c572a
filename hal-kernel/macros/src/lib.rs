//! The macros of umat's kernel language. `umat-hal-kernel` re-exports and documents them.
#![forbid(unsafe_code)]

mod carried;
mod control;
mod derive;
mod rewrite;

use proc_macro::TokenStream;
use quote::{ToTokens, quote};
use syn::visit_mut::VisitMut;
use syn::{DeriveInput, Item, parse_macro_input};

/// Lets a function, or every method of an `impl` block or trait, compare, branch, loop and assign on traced values.
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(options as syn::parse::Nothing);
    let mut item = parse_macro_input!(item as Item);
    if !matches!(item, Item::Fn(_) | Item::Impl(_) | Item::Trait(_)) {
        return syn::Error::new_spanned(item, "#[kernel] goes on a function, an impl block or a trait")
            .into_compile_error()
            .into();
    }
    rewrite::Rewriter::default().visit_item_mut(&mut item);
    item.into_token_stream().into()
}

/// Makes a struct or enum a kernel's argument. Every field must be an `Argument`.
#[proc_macro_derive(Argument)]
pub fn argument(item: TokenStream) -> TokenStream {
    derive::argument(parse_macro_input!(item as DeriveInput)).into()
}

/// Lets a struct of traced values change under traced control flow, or be its result.
#[proc_macro_derive(Traced)]
pub fn traced(item: TokenStream) -> TokenStream {
    derive::traced(parse_macro_input!(item as DeriveInput)).into()
}

/// The module that generated code calls.
fn support() -> proc_macro2::TokenStream {
    quote!(::umat_hal_kernel::expansion)
}
