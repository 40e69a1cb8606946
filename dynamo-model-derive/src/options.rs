//! The contents of `#[dynamo(..)]`: `flag`, `name = value` and `name(..)`, taken one by one by name.

use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use syn::parse::{Parse, Parser};
use syn::punctuated::Punctuated;
use syn::{LitStr, Token};

use crate::context::{Context, suggestion};

pub struct Entry {
    pub name: Ident,
    pub body: Body,
}

pub enum Body {
    Flag,
    Value(TokenStream),
    List(TokenStream),
}

#[derive(Default)]
pub struct Options {
    entries: Vec<Entry>,
    /// The names asked for so far, to suggest from.
    known: Vec<&'static str>,
}

/// Splits at the commas that are outside `<..>`.
pub fn split(tokens: TokenStream) -> Vec<Vec<TokenTree>> {
    let (mut pieces, mut piece, mut depth) = (Vec::new(), Vec::new(), 0_usize);
    for token in tokens {
        match &token {
            TokenTree::Punct(punct) if punct.as_char() == ',' && depth == 0 => {
                pieces.push(std::mem::take(&mut piece));
                continue;
            }
            TokenTree::Punct(punct) if punct.as_char() == '<' => depth += 1,
            TokenTree::Punct(punct) if punct.as_char() == '>' => depth = depth.saturating_sub(1),
            _ => {}
        }
        piece.push(token);
    }
    pieces.push(piece);
    pieces.retain(|piece| !piece.is_empty());
    pieces
}

impl Entry {
    pub fn span(&self) -> Span {
        self.name.span()
    }

    /// The value after `=`. `example` shows one, for when it is missing.
    pub fn parse<T: Parse>(&self, context: &Context) -> Option<T> {
        match &self.body {
            Body::Value(tokens) => context.ok(syn::parse2(tokens.clone())),
            _ => {
                context.error(self.span(), format!("`{0}` needs a value: write `{0} = ..`", self.name));
                None
            }
        }
    }

    /// The options in parentheses. A bare flag has none.
    pub fn options(&self, context: &Context) -> Options {
        match &self.body {
            Body::List(tokens) => Options::parse(context, tokens.clone()),
            Body::Flag => Options::default(),
            Body::Value(_) => {
                context.error(self.span(), format!("`{0}` takes its settings in parentheses: `{0}(..)`", self.name));
                Options::default()
            }
        }
    }

    /// The values of `name = a`, `name = [a, b]` or `name(a, b)`.
    pub fn values<T: Parse>(&self, context: &Context) -> Vec<T> {
        let tokens = match &self.body {
            Body::Flag => return Vec::from_iter(self.parse(context)),
            Body::List(tokens) => tokens.clone(),
            Body::Value(tokens) => match Vec::from_iter(tokens.clone()).as_slice() {
                [TokenTree::Group(group)] if group.delimiter() == Delimiter::Bracket => group.stream(),
                _ => tokens.clone(),
            },
        };
        if tokens.is_empty() {
            context.error(self.span(), format!("`{}` cannot be empty", self.name));
        }
        context.ok(Punctuated::<T, Token![,]>::parse_terminated.parse2(tokens)).into_iter().flatten().collect()
    }
}

impl Options {
    pub fn of(context: &Context, attributes: &[syn::Attribute]) -> Self {
        let ours = attributes.iter().filter(|attribute| attribute.path().is_ident("dynamo"));
        let lists = ours.filter_map(|attribute| context.ok(attribute.meta.require_list()));
        let entries = lists.flat_map(|list| Self::parse(context, list.tokens.clone()).entries);
        Self { entries: entries.collect(), known: Vec::new() }
    }

    fn parse(context: &Context, tokens: TokenStream) -> Self {
        let entry = |piece: Vec<TokenTree>| {
            let body = match piece.get(1..)? {
                [] => Some(Body::Flag),
                [TokenTree::Group(group)] if group.delimiter() == Delimiter::Parenthesis => {
                    Some(Body::List(group.stream()))
                }
                [TokenTree::Punct(equals), value @ ..] if equals.as_char() == '=' && !value.is_empty() => {
                    Some(Body::Value(value.iter().cloned().collect()))
                }
                _ => None,
            };
            match (piece.first()?, body) {
                (TokenTree::Ident(name), Some(body)) => Some(Entry { name: name.clone(), body }),
                (first, _) => {
                    context
                        .error(first.span(), "expected `name`, `name = value` or `name(..)`, and a comma between them");
                    None
                }
            }
        };
        Self { entries: split(tokens).into_iter().filter_map(entry).collect(), known: Vec::new() }
    }

    /// Takes every entry whose name `read` understands, with what it made of the name.
    pub fn take_matching<T>(&mut self, examples: &[&'static str], read: impl Fn(&str) -> Option<T>) -> Vec<(T, Entry)> {
        self.known.extend(examples);
        let mut taken = Vec::new();
        for entry in std::mem::take(&mut self.entries) {
            match read(&entry.name.to_string()) {
                Some(meaning) => taken.push((meaning, entry)),
                None => self.entries.push(entry),
            }
        }
        taken
    }

    pub fn take_all(&mut self, name: &'static str) -> Vec<Entry> {
        self.take_matching(&[name], |found| (found == name).then_some(()))
            .into_iter()
            .map(|((), entry)| entry)
            .collect()
    }

    pub fn take(&mut self, context: &Context, name: &'static str) -> Option<Entry> {
        let mut entries = self.take_all(name).into_iter();
        let first = entries.next();
        entries.for_each(|repeat| context.error(repeat.span(), format!("`{name}` is given twice")));
        first
    }

    pub fn flag(&mut self, context: &Context, name: &'static str) -> Option<Span> {
        let entry = self.take(context, name)?;
        if !matches!(entry.body, Body::Flag) {
            context.error(entry.span(), format!("`{name}` takes no value: write just `{name}`"));
        }
        Some(entry.span())
    }

    pub fn value<T: Parse>(&mut self, context: &Context, name: &'static str) -> Option<T> {
        self.take(context, name)?.parse(context)
    }

    /// A name for DynamoDB to store, which cannot be empty.
    pub fn text(&mut self, context: &Context, name: &'static str) -> Option<LitStr> {
        self.value(context, name).inspect(|text| require_text(context, text))
    }

    pub fn texts(&mut self, context: &Context, name: &'static str) -> Vec<LitStr> {
        let texts = Vec::from_iter(self.take_all(name).iter().flat_map(|entry| entry.values(context)));
        texts.iter().for_each(|text| require_text(context, text));
        texts
    }

    /// Reports every entry that nothing took. `place` says what the options are on.
    pub fn finish(self, context: &Context, place: &str) {
        let known = Vec::from_iter(self.known.into_iter().filter(|name| *name != "crate"));
        for Entry { name, .. } in self.entries {
            context.error(
                name.span(),
                format!("`{name}` is not an option of {place}: {}", suggestion(&name.to_string(), &known)),
            );
        }
    }
}

pub fn require_text(context: &Context, text: &LitStr) {
    if text.value().is_empty() {
        context.error(text.span(), "DynamoDB does not allow an empty name");
    }
}

/// Looks `word` up in `choices`, and reports it if it is not there.
pub fn choose<T: Copy>(context: &Context, word: &str, span: Span, choices: &[(&str, T)]) -> Option<T> {
    let chosen = choices.iter().find(|(name, _)| *name == word).map(|(_, value)| *value);
    if chosen.is_none() {
        let names = Vec::from_iter(choices.iter().map(|(name, _)| *name));
        context.error(span, format!("`{word}` is not known here: {}", suggestion(word, &names)));
    }
    chosen
}

impl Entry {
    /// The value of `name = word`, among `choices`.
    pub fn choice<T: Copy>(&self, context: &Context, choices: &[(&str, T)]) -> Option<T> {
        let word: Ident = self.parse(context)?;
        choose(context, &word.to_string(), word.span(), choices)
    }
}
