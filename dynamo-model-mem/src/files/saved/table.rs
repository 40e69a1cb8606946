use dynamo_model::backend::wire::{CreateTable, DescribeTable, Tag};
use dynamo_model::backend::{Operation, ServiceError};
use dynamo_model::value::Text;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Nanos;
use crate::files::described;
use crate::files::error::Result;
use crate::files::source::Source;
use crate::files::staging::{Filling, Staging};
use crate::store::Table;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct SavedTable {
    /// Without its stream, which has a line of its own.
    definition: CreateTable,
    id: Text,
    created: Nanos,
    on_demand_since: Option<Nanos>,
    time_to_live_attribute: Option<Text>,
    latest_stream_label: Option<Text>,
}

impl SavedTable {
    pub(super) fn of(snapshot: &Staging, table: &Table) -> Result<Self, ServiceError> {
        let settings = &*table.settings;
        let reply = snapshot.call(DescribeTable::default().table_name(&table.schema.name))?;
        let mut definition = described::definition(*DescribeTable::output(reply).unwrap_or_default().table);
        let tags = Vec::from_iter(settings.tags.iter().map(|(key, value)| Tag::default().key(key).value(value)));
        definition.tags = Some(tags).filter(|tags| !tags.is_empty());
        definition.sse_specification.clone_from(&settings.encryption);
        definition.stream_specification = None;
        Ok(Self {
            definition,
            id: settings.id.clone(),
            created: settings.created.into(),
            on_demand_since: settings.on_demand_since.last().copied().map(Nanos::from),
            time_to_live_attribute: settings.ttl_attribute.clone(),
            latest_stream_label: settings.latest_stream_label.clone(),
        })
    }

    pub(super) fn restore<'a>(self, staging: &'a Staging, source: &Source, part: &RawValue) -> Result<Filling<'a>> {
        let name = self.definition.table_name.clone();
        let filling = staging.create(self.definition, source, part)?;
        if let Ok(table) = staging.state().table_mut(&name) {
            let settings = table.settings_mut();
            settings.id = self.id;
            settings.created = self.created.into();
            settings.on_demand_since = Vec::from_iter(self.on_demand_since.map(Into::into));
            settings.ttl_attribute = self.time_to_live_attribute;
            settings.latest_stream_label = self.latest_stream_label;
        }
        Ok(filling)
    }
}
