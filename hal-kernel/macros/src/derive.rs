//! The derives, which both walk a value's fields.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Fields, Ident, parse_quote};

use crate::support;

pub fn argument(input: DeriveInput) -> TokenStream {
    let support = support();
    let fields = each_field(&input, |field| quote_spanned!(field.span()=> #support::Argument::bind(#field, binder);));
    let variant =
        matches!(input.data, Data::Enum(_)).then(|| quote!(binder.structure(&::core::mem::discriminant(self));));
    let bind = quote!(fn bind(&mut self, binder: &mut #support::Binder) { #variant #fields });
    let mut input = input;
    let types: Vec<_> = input.generics.type_params().map(|parameter| parameter.ident.clone()).collect();
    let clause = input.generics.make_where_clause();
    clause.predicates.push(parse_quote!(Self: 'static + Send + Sync));
    // Only a parameter that is a field's whole type needs the bound: the `T` of a `Val<T>` does not.
    for (_, fields) in variants(&input.data.clone()) {
        for ty in fields.iter().map(|field| &field.ty) {
            if types.iter().any(|name| matches!(ty, syn::Type::Path(path) if path.path.is_ident(name))) {
                input.generics.make_where_clause().predicates.push(parse_quote!(#ty: #support::Argument));
            }
        }
    }
    implement(&input, quote!(#support::Argument), bind)
}

pub fn traced(input: DeriveInput) -> TokenStream {
    let support = support();
    if !matches!(input.data, Data::Struct(_)) {
        return syn::Error::new_spanned(input.ident, "only a struct can derive Traced").into_compile_error();
    }
    let fields = each_field(&input, |field| quote!(#support::Probe(#field).carried(None).visit(visitor);));
    let visit = quote! {
        fn visit(&mut self, visitor: &mut #support::Visitor<'_>) {
            use #support::CarryHost as _;
            #fields
        }
    };
    implement(&input, quote!(#support::Traced), visit)
}

fn implement(input: &DeriveInput, name: TokenStream, items: TokenStream) -> TokenStream {
    let (parameters, arguments, clause) = input.generics.split_for_impl();
    let ty = &input.ident;
    quote!(#[automatically_derived] impl #parameters #name for #ty #arguments #clause { #items })
}

fn variants(data: &Data) -> Vec<(TokenStream, &Fields)> {
    match data {
        Data::Struct(data) => vec![(quote!(Self), &data.fields)],
        Data::Enum(data) => {
            data.variants.iter().map(|syn::Variant { ident, fields, .. }| (quote!(Self::#ident), fields)).collect()
        }
        Data::Union(_) => Vec::new(),
    }
}

/// Matches on `self`, and runs `statement` on a mutable reference to each field.
fn each_field(input: &DeriveInput, statement: impl Fn(&Ident) -> TokenStream) -> TokenStream {
    let arms = variants(&input.data).into_iter().map(|(path, fields)| {
        let members = fields.members();
        let names: Vec<_> = fields
            .iter()
            .enumerate()
            .map(|(index, field)| format_ident!("field{index}", span = field.span()))
            .collect();
        let statements = names.iter().map(&statement);
        quote!(#path { #(#members: #names),* } => { #(#statements)* })
    });
    quote!(match self { #(#arms)* })
}
