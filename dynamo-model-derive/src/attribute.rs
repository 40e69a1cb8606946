//! `#[derive(Attribute)]`: structs, newtypes, tuple structs and enums as attribute values.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DataEnum, DeriveInput, Fields, LitStr};

use crate::context::{Context, const_check};
use crate::field::{Field, Holder, Naming, require_distinct, take_codec};
use crate::options::Options;

/// How one struct or one variant's data is stored. `pattern` binds the data, `encode` makes a value of it, and `decode`
/// makes the data of `__value`.
struct Payload {
    constant: TokenStream,
    pattern: TokenStream,
    encode: TokenStream,
    decode: TokenStream,
}

/// The parts of an `Attribute` impl, and what goes beside it.
#[derive(Default)]
struct Conversion {
    kind: TokenStream,
    to_value: TokenStream,
    from_value: TokenStream,
    constants: TokenStream,
    /// The schemas of a struct with named fields.
    fields: Option<TokenStream>,
    has_flattened: bool,
}

pub fn expand(context: &Context, input: &DeriveInput, mut options: Options) -> TokenStream {
    let naming = Naming::take(context, &mut options);
    options.finish(context, "an attribute type");
    let conversion = match &input.data {
        Data::Struct(data) if !matches!(data.fields, Fields::Unit) => of_struct(context, &data.fields, naming),
        Data::Enum(data) if !data.variants.is_empty() => of_enum(context, data, naming),
        _ => {
            context.error(input.ident.span(), "`Attribute` needs a struct with fields, or an enum with variants");
            return TokenStream::new();
        }
    };
    let Conversion { kind, to_value, from_value, constants, fields, has_flattened } = conversion;
    let mut generics = input.generics.clone();
    for parameter in generics.type_params_mut() {
        parameter
            .bounds
            .extend::<[syn::TypeParamBound; 2]>([syn::parse_quote!(__dm::Attribute), syn::parse_quote!('static)]);
    }
    let (name, (declared, arguments, bounds)) = (&input.ident, generics.split_for_impl());
    let check = quote!(__p::check_struct(<#name as __p::Fields>::FIELDS));
    let check = (has_flattened && generics.params.is_empty()).then(|| const_check(name.span(), &check));
    let fields = fields.map(|schemas| {
        quote! {
            #[diagnostic::do_not_recommend]
            impl #declared __p::Fields for #name #arguments #bounds {
                const FIELDS: &'static [&'static __p::FieldSchema] = #schemas;
            }
        }
    });
    quote! {
        impl #declared #name #arguments #bounds { #constants }
        #[automatically_derived]
        #[diagnostic::do_not_recommend]
        impl #declared __dm::Attribute for #name #arguments #bounds {
            type Kind = #kind;
            #[inline]
            fn to_value(&self) -> __p::Decoded<__dm::Value> { #to_value }
            #[inline]
            fn from_value(__value: &__dm::Value) -> __p::Decoded<Self> { #from_value }
        }
        #fields
        #check
    }
}

fn of_struct(context: &Context, fields: &Fields, naming: Naming) -> Conversion {
    let holder = Holder::new(quote!(Self));
    let (stored, skipped) = parse_fields(context, fields, naming);
    let Payload { mut constant, pattern, encode, decode } = payload(&holder, fields, &stored, &skipped, &quote!(Self));
    let is_named = matches!(fields, Fields::Named(_));
    let kind = match stored.as_slice() {
        _ if is_named => quote!(__dm::kind::Struct<Self>),
        [Field { ty, codec, .. }] => {
            quote_spanned!(ty.span()=> __p::Wrapped<<#codec as __dm::codec::Codec<#ty>>::Kind>)
        }
        _ => quote!(__dm::kind::Opaque),
    };
    for (position, field) in stored.iter().enumerate().filter(|_| is_named) {
        constant.extend(field.constant(&holder.typed(position), &quote!(__p::Free)));
    }
    Conversion {
        kind,
        to_value: quote!(let #pattern = self; #encode),
        from_value: decode,
        constants: constant,
        fields: is_named.then(|| holder.schemas(0..stored.len())),
        has_flattened: stored.iter().any(|field| field.is_flattened),
    }
}

fn of_enum(context: &Context, data: &DataEnum, naming: Naming) -> Conversion {
    let mut conversion = Conversion::default();
    let (mut encode_arms, mut decode_arms) = (TokenStream::new(), TokenStream::new());
    let (mut taken, mut expected) = (Vec::<(String, &Ident)>::new(), Vec::new());
    for (position, variant) in data.variants.iter().enumerate() {
        let ident = &variant.ident;
        let mut options = Options::of(context, &variant.attrs);
        let name = options.text(context, "rename").map_or_else(|| naming.apply(ident), |name| name.value());
        let aliases = options.texts(context, "alias");
        options.finish(context, "a variant");
        for stored in std::iter::once(name.clone()).chain(aliases.iter().map(LitStr::value)) {
            if let Some((_, other)) = taken.iter().find(|(taken, _)| *taken == stored) {
                context.error(
                    ident.span(),
                    format!("`{other}` and `{ident}` would both be stored as \"{stored}\": rename one"),
                );
            }
            taken.push((stored, ident));
        }
        if matches!(variant.fields, Fields::Unit) {
            encode_arms.extend(quote!(Self::#ident => __Ok(__dm::Value::from(#name)),));
            decode_arms.extend(quote!((#name #(| #aliases)*, __None) => __Ok(Self::#ident),));
            expected.push(format!("{name:?}"));
            continue;
        }
        let holder = Holder { owner: quote!(Self), constant: format_ident!("__FIELDS_{position}") };
        let (stored, skipped) = parse_fields(context, &variant.fields, Naming::CAMEL_CASE);
        let Payload { constant, pattern, encode, decode } =
            payload(&holder, &variant.fields, &stored, &skipped, &quote!(Self::#ident));
        conversion.constants.extend(constant);
        encode_arms.extend(quote!(#pattern => __p::variant_value(#name, || { #encode }),));
        decode_arms.extend(quote! {
            (#name #(| #aliases)*, __Some(__value)) => (|| -> __p::Decoded<Self> { #decode })().map_err(|error| error.at(#name)),
        });
        expected.push(format!("{{{name:?}: ..}}"));
    }
    let expected = format!("one of {}", expected.join(", "));
    let has_data = data.variants.iter().any(|variant| !matches!(variant.fields, Fields::Unit));
    Conversion {
        kind: if has_data { quote!(__dm::kind::Opaque) } else { quote!(__dm::kind::Label) },
        to_value: quote!(match self { #encode_arms }),
        from_value: quote! {
            let __variant = __p::Variant::of(__value);
            match (__variant.name, __variant.payload) {
                #decode_arms
                _ => __Err(__dm::ValueError::expected(#expected, __value)),
            }
        },
        ..conversion
    }
}

/// The stored fields, and the skipped ones.
fn parse_fields(context: &Context, fields: &Fields, naming: Naming) -> (Vec<Field>, Vec<Field>) {
    let parse = |(position, field): (usize, &syn::Field)| {
        let mut options = Options::of(context, &field.attrs);
        let parsed = Field::parse(context, field, &mut options, naming, false).unwrap_or_else(|| {
            // With no name to leave out, an `Option` is converted like any other type.
            let plain = Field::plain(format_ident!("__{position}"), field.vis.clone(), &field.ty, position.to_string());
            let (codec, _) = take_codec(context, &mut options, field.ty.span(), false);
            Field { ty: field.ty.clone(), is_optional: false, codec, ..plain }
        });
        options.finish(context, "a field of an attribute type");
        parsed
    };
    let (stored, skipped): (Vec<_>, _) = fields.iter().enumerate().map(parse).partition(|field| !field.is_skipped);
    require_distinct(context, &stored);
    (stored, skipped)
}

/// `path` is the struct's or the variant's.
fn payload(holder: &Holder, fields: &Fields, stored: &[Field], skipped: &[Field], path: &TokenStream) -> Payload {
    let constant = holder.declare(stored, |_, _| TokenStream::new());
    let bindings = Vec::from_iter((0..stored.len()).map(|position| format_ident!("__field{position}")));
    let typed = Vec::from_iter((0..stored.len()).map(|position| holder.typed(position)));
    let (count, positions) = (stored.len(), Vec::from_iter(0..stored.len()));
    if matches!(fields, Fields::Named(_)) {
        let idents = stored.iter().map(|field| &field.ident);
        let write = holder
            .write(stored, |position, _| bindings.get(position).map(|binding| quote!(#binding)).unwrap_or_default());
        let read = holder.read(stored, skipped);
        return Payload {
            constant,
            pattern: quote!(#path { #(#idents: #bindings,)* .. }),
            encode: quote!(let mut __writer = __p::Writer::new(#count); #write __Ok(__writer.finish())),
            decode: quote!(let mut __reader = __p::Reader::of_map(__value)?; __Ok(#path { #read })),
        };
    }
    let pattern = quote!(#path(#(#bindings),*));
    if count == 1 {
        let (encode, decode) =
            (quote!(#((#typed.encode)(#bindings))*), quote!(#((#typed.decode)(__value))*.map(#path)));
        return Payload { constant, pattern, encode, decode };
    }
    Payload {
        constant,
        pattern,
        encode: quote! {
            __Ok(__dm::Value::L([#((#typed.encode)(#bindings).map_err(|error| error.at_index(#positions))?),*].into()))
        },
        decode: quote! {
            let [#(#bindings),*] = __p::elements::<#count>(__value)?;
            __Ok(#path(#((#typed.decode)(#bindings).map_err(|error| error.at_index(#positions))?),*))
        },
    }
}
