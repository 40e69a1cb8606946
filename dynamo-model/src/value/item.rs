use std::fmt;

use ecow::EcoVec;

use super::{Text, Value};

/// Up to here a linear search beats a binary one, and building an item needs no sort.
const UNSORTED_MAX: usize = 32;

/// A map from attribute names to values: an item, a key, or the contents of an M.
///
/// Cloning shares the contents until one copy changes. The order of attributes is unspecified.
#[derive(Clone, Default)]
pub struct Item {
    /// Names are distinct, and ascending whenever there are more than [`UNSORTED_MAX`].
    entries: EcoVec<(Text, Value)>,
}

impl Item {
    /// An item with no attributes.
    #[must_use]
    pub const fn new() -> Self {
        Self { entries: EcoVec::new() }
    }

    /// An item with room for `capacity` attributes.
    #[must_use]
    #[inline]
    pub fn with_capacity(capacity: usize) -> Self {
        Self { entries: EcoVec::with_capacity(capacity) }
    }

    /// The number of attributes.
    #[must_use]
    #[inline]
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there are no attributes.
    #[must_use]
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The value of the attribute `name`.
    #[must_use]
    #[inline]
    pub fn get(&self, name: &str) -> Option<&Value> {
        let index = self.locate(name).ok()?;
        self.entries.get(index).map(|(_, value)| value)
    }

    /// The value of the attribute `name`, to change in place.
    pub fn get_mut(&mut self, name: &str) -> Option<&mut Value> {
        let index = self.locate(name).ok()?;
        self.entries.make_mut().get_mut(index).map(|(_, value)| value)
    }

    /// Sets an attribute, and returns the value that it had.
    pub fn insert(&mut self, name: impl Into<Text>, value: impl Into<Value>) -> Option<Value> {
        let (name, value) = (name.into(), value.into());
        match self.locate(&name) {
            Ok(index) => self.entries.make_mut().get_mut(index).map(|(_, old)| std::mem::replace(old, value)),
            Err(index) => {
                self.entries.insert(index, (name, value));
                if self.len() == UNSORTED_MAX + 1 {
                    self.entries.make_mut().sort_unstable_by(|a, b| a.0.cmp(&b.0));
                }
                None
            }
        }
    }

    /// This item with one attribute set.
    #[must_use]
    pub fn with(mut self, name: impl Into<Text>, value: impl Into<Value>) -> Self {
        self.insert(name, value);
        self
    }

    /// Removes an attribute, and returns the value that it had.
    pub fn remove(&mut self, name: &str) -> Option<Value> {
        let index = self.locate(name).ok()?;
        Some(self.entries.remove(index).1)
    }

    /// Every attribute's name and value.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Value)> + Clone {
        self.entries.iter().map(|(name, value)| (name.as_str(), value))
    }

    /// The bytes that this item counts for in DynamoDB's limits and prices.
    #[must_use]
    pub fn size(&self) -> usize {
        self.iter().map(|(name, value)| name.len() + value.size()).sum()
    }

    /// The attributes by name, for output that must not depend on how the item was built.
    pub(crate) fn sorted(&self) -> Vec<(&str, &Value)> {
        let mut entries = Vec::from_iter(self.iter());
        entries.sort_unstable_by_key(|(name, _)| *name);
        entries
    }

    /// A copy that shares nothing, with room for `more` attributes.
    pub(crate) fn clone_with_room(&self, more: usize) -> Self {
        let mut entries = EcoVec::with_capacity(self.len() + more);
        entries.extend_from_slice(&self.entries);
        Self { entries }
    }

    /// Adds an attribute that the caller knows is not there yet.
    #[inline]
    pub(crate) fn push_new(&mut self, name: Text, value: Value) {
        if self.len() < UNSORTED_MAX {
            self.entries.push((name, value));
        } else {
            self.insert(name, value);
        }
    }

    /// Like [`get`](Self::get), but tries position `next` first and moves it past the match.
    /// Reading attributes in the order they were written then takes one pass.
    #[inline]
    pub(crate) fn get_from(&self, name: &str, next: &mut usize) -> Option<&Value> {
        let index = match self.entries.get(*next) {
            Some((found, _)) if found == name => *next,
            _ => self.locate(name).ok()?,
        };
        *next = index + 1;
        self.entries.get(index).map(|(_, value)| value)
    }

    /// Where `name` is, or else where it belongs.
    #[inline]
    fn locate(&self, name: &str) -> Result<usize, usize> {
        if self.len() <= UNSORTED_MAX {
            self.entries.iter().position(|(found, _)| found == name).ok_or(self.len())
        } else {
            self.entries.binary_search_by(|(found, _)| found.as_str().cmp(name))
        }
    }
}

/// Of two attributes with one name, the later is kept.
impl<N: Into<Text>, V: Into<Value>> FromIterator<(N, V)> for Item {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(attributes: I) -> Self {
        let mut attributes = attributes.into_iter();
        let mut item = Self::with_capacity(attributes.size_hint().0.min(UNSORTED_MAX));
        while let Some((name, value)) = attributes.next() {
            item.insert(name, value);
            if item.len() > UNSORTED_MAX {
                // Inserting one by one would be quadratic from here on.
                let rest = attributes.map(|(name, value)| (name.into(), value.into()));
                let all: std::collections::BTreeMap<Text, Value> = item.entries.into_iter().chain(rest).collect();
                return Self { entries: all.into_iter().collect() };
            }
        }
        item
    }
}

impl<N: Into<Text>, V: Into<Value>, const LEN: usize> From<[(N, V); LEN]> for Item {
    fn from(attributes: [(N, V); LEN]) -> Self {
        attributes.into_iter().collect()
    }
}

impl PartialEq for Item {
    fn eq(&self, other: &Self) -> bool {
        let mut next = 0;
        self.len() == other.len() && self.iter().all(|(name, value)| other.get_from(name, &mut next) == Some(value))
    }
}

impl Eq for Item {}

impl fmt::Debug for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.sorted()).finish()
    }
}
