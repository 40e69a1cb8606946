//! What one expansion shares: the mistakes found, and the path of the runtime crate.

use std::cell::RefCell;
use std::fmt::Display;

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::DeriveInput;

pub struct Context {
    errors: RefCell<Vec<syn::Error>>,
    krate: TokenStream,
}

impl Default for Context {
    fn default() -> Self {
        Self { errors: RefCell::default(), krate: quote!(::dynamo_model) }
    }
}

impl Context {
    pub fn set_crate(&mut self, path: &syn::Path) {
        self.krate = quote!(#path);
    }

    pub fn error(&self, span: Span, message: impl Display) {
        self.errors.borrow_mut().push(syn::Error::new(span, message));
    }

    pub fn ok<T>(&self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.errors.borrow_mut().push(error)).ok()
    }

    pub fn has_errors(&self) -> bool {
        !self.errors.borrow().is_empty()
    }

    /// Whether `input` has no generics. Reports them if it has.
    pub fn require_concrete(&self, input: &DeriveInput, what: &str) -> bool {
        if let Some(parameter) = input.generics.params.first() {
            let message = format!("{what} cannot be generic: its keys and attributes are checked for one set of types");
            self.errors.borrow_mut().push(syn::Error::new_spanned(parameter, message));
        }
        input.generics.params.is_empty()
    }

    /// Wraps generated code in a scope in which `__dm` is the runtime crate and `__p` its private module.
    pub fn finish(self, code: &TokenStream) -> TokenStream {
        let errors = self.errors.into_inner().into_iter().map(|error| error.to_compile_error());
        let krate = self.krate;
        quote! {
            #(#errors)*
            #[doc(hidden)]
            #[allow(unused, deprecated, private_interfaces, private_bounds, unnameable_types, unreachable_pub)]
            #[allow(unused_qualifications, nonstandard_style, single_use_lifetimes)]
            #[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
            const _: () = {
                use #krate as __dm;
                use #krate::__private as __p;
                use ::core::option::Option::{None as __None, Some as __Some};
                use ::core::result::Result::{Err as __Err, Ok as __Ok};
                #code
            };
        }
    }
}

/// Runs a check of the runtime crate in a constant, so that its problem is an error at `span`.
pub fn const_check(span: Span, check: &TokenStream) -> TokenStream {
    quote_spanned! {span=>
        const _: () = if let __Some(problem) = #check { __p::fail!(problem) };
    }
}

/// The one of `known` that `name` is most likely a typo of.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = known.into_iter().map(|candidate| (strsim::jaro_winkler(&name.to_lowercase(), candidate), candidate));
    scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, candidate)| candidate)
}

/// "did you mean", or else what there is to choose from.
pub fn suggestion(name: &str, known: &[&str]) -> String {
    match nearest(name, known.iter().copied()) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None if known.is_empty() => "there are none here".to_owned(),
        None => format!("expected one of {}", quoted_list(known)),
    }
}

pub fn quoted_list(names: &[impl Display]) -> String {
    names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

pub fn option(value: Option<impl quote::ToTokens>) -> TokenStream {
    value.map_or_else(|| quote!(__None), |value| quote!(__Some(#value)))
}
