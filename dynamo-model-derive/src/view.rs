//! `#[derive(View)]`: some of an entity's fields.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Fields, Type};

use crate::context::Context;
use crate::field::{Field, Holder, take_codec};
use crate::options::Options;
use crate::slot::coverage;

pub fn expand(context: &Context, input: &DeriveInput, mut options: Options) -> TokenStream {
    let name = &input.ident;
    let entity = options.value::<Type>(context, "of");
    options.finish(context, "a view");
    let (Some(entity), Data::Struct(syn::DataStruct { fields: Fields::Named(fields), .. })) = (entity, &input.data)
    else {
        if !context.has_errors() {
            context.error(name.span(), "a view is a struct with named fields and `#[dynamo(of = YourEntity)]`");
        }
        return TokenStream::new();
    };
    if !context.require_concrete(input, "a view") {
        return TokenStream::new();
    }
    let fields = Vec::from_iter(fields.named.iter().filter_map(|field| parse_field(context, field)));
    let holder = Holder::new(quote!(#name));
    let types = fields.iter().map(|field| &field.ty);
    let borrowed = fields.iter().map(|field| borrow(&entity, field));
    let constants =
        fields.iter().enumerate().map(|(position, field)| field.constant(&holder.typed(position), &quote!(__p::Free)));
    let (label, schemas, read) = (name.to_string(), holder.schemas(0..fields.len()), holder.read(&fields, &[]));
    let schema = quote_spanned!(entity.span()=> <#entity as __dm::Entity>::SCHEMA);
    let coverage = coverage(|slot| {
        let slot = slot.value();
        quote!(#name::__SCHEMA.is_readable(#name::__VIEW, #slot))
    });
    quote! {
        impl #name {
            const __SCHEMA: &'static __p::EntitySchema = #schema;
            const __FIELDS: (#(&'static __p::Typed<#types>,)*) = (#(#borrowed,)*);
            const __VIEW: &'static [&'static __p::FieldSchema] = #schemas;
            #(#constants)*
        }

        #[automatically_derived]
        impl __dm::Readable for #name {
            type Output = __p::Vec<Self>;
            const SOURCE: &'static __p::Source =
                &__p::Source { name: #label, layout: Self::__SCHEMA.layout, entities: &[Self::__SCHEMA], view: __Some(Self::__VIEW) };
            fn __gather(rows: __p::Rows) -> __dm::Result<Self::Output> { rows.records() }
        }

        #[automatically_derived]
        #[diagnostic::do_not_recommend]
        impl __dm::Record for #name {
            type Scans = __p::Bool<{ #name::__SCHEMA.layout.scans }>;
            type Coverage = #coverage;
            fn __decode(_: usize, __item: &__dm::Item) -> __p::Decoded<Self> {
                let mut __reader = __p::Reader::new(__item);
                __Ok(Self { #read })
            }
        }

        #[diagnostic::do_not_recommend]
        impl __dm::View<#entity> for #name {}
    }
}

fn parse_field(context: &Context, field: &syn::Field) -> Option<Field> {
    let mut options = Options::of(context, &field.attrs);
    let (codec, _) = take_codec(context, &mut options, field.ty.span(), true);
    let is_flattened = options.flag(context, "flatten").is_some();
    options.finish(context, "a view's field, which takes its name and default from the entity");
    Some(Field {
        codec,
        is_flattened,
        ..Field::plain(field.ident.clone()?, field.vis.clone(), &field.ty, String::new())
    })
}

/// The entity's own conversion for `field`, if the view agrees with it.
fn borrow(entity: &Type, field: &Field) -> TokenStream {
    let (constant, ty, codec, presence) = (field.constant_name(), &field.ty, &field.codec, field.presence());
    let stated =
        if field.is_flattened { quote!(Flattened::<_, #ty, _>) } else { quote!(Field::<_, #ty, #codec, #presence, _>) };
    quote_spanned!(field.span()=> __dm::expr::#stated::__typed(<#entity>::#constant))
}
