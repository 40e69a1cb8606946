//! One request's worth of a batch write.

use super::entry::item_of;
use crate::backend::wire::BatchWriteItem;
use crate::db::Backoff;
use crate::key::ItemId;
use crate::{Db, Error, ErrorKind, Unwritten};

/// Entries for distinct items.
#[derive(Debug, Default)]
pub(super) struct Chunk(pub(super) Vec<(ItemId, Unwritten)>);

/// What became of a chunk.
pub(super) struct Outcome {
    pub(super) items: Vec<ItemId>,
    /// Why it gave up, and on which entries.
    pub(super) failure: Option<(Error, Chunk)>,
}

impl Chunk {
    /// Adds `entry`, in place of an earlier one for the same item: DynamoDB refuses a request with both.
    pub(super) fn push(&mut self, id: ItemId, entry: Unwritten) {
        match self.0.iter_mut().find(|(other, _)| *other == id) {
            Some((_, earlier)) => *earlier = entry,
            None => self.0.push((id, entry)),
        }
    }

    pub(super) fn request(&self) -> BatchWriteItem {
        let mut request = BatchWriteItem::default();
        for (id, entry) in &self.0 {
            request.request_items.entry(id.table().clone()).or_default().push(entry.request.clone());
        }
        request
    }

    /// Sends the chunk, and again whatever DynamoDB leaves unprocessed.
    pub(super) async fn send(mut self, db: Db) -> Outcome {
        let items = self.0.iter().map(|(id, _)| id.clone()).collect();
        let mut backoff = Backoff::new(&db);
        let error = loop {
            let asked = self.0.len();
            let mut may_be_applied = false;
            let outcome = db.send_noting(self.request(), "batch_write", &mut may_be_applied).await;
            self.0.iter_mut().for_each(|(_, entry)| entry.ambiguous |= may_be_applied);
            let unprocessed = match outcome {
                Ok(output) => output.unprocessed_items,
                Err(failure) => break Error::from(failure),
            };
            // Tables are not compared by name, which a reply can spell otherwise. At worst an entry is written twice.
            self.0.retain(|(id, entry)| {
                let mut left = unprocessed.values().flatten();
                left.any(|request| ItemId::new(id.table().clone(), entry.layout, item_of(request)) == *id)
            });
            if self.0.is_empty() {
                return Outcome { items, failure: None };
            }
            if self.0.len() < asked {
                backoff.note_progress();
            }
            if !backoff.wait().await {
                break Error::new(ErrorKind::Throttled, "DynamoDB kept leaving entries unprocessed");
            }
        };
        Outcome { items, failure: Some((error, self)) }
    }
}
