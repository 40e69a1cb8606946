//! A table's TTL setting.

use dynamo_model::backend::wire::{
    DescribeTimeToLive, DescribeTimeToLiveOutput, TimeToLiveDescription, TimeToLiveStatus, UpdateTimeToLive,
    UpdateTimeToLiveOutput,
};

use crate::error::{Result, validation};
use crate::memory::Engine;

const TIME_BETWEEN_CHANGES: std::time::Duration = std::time::Duration::from_hours(1);

impl Engine {
    pub(super) fn describe_time_to_live(&self, request: &DescribeTimeToLive) -> Result<DescribeTimeToLiveOutput> {
        let mut description = TimeToLiveDescription::default();
        if let Some(attribute) = &self.state.read().described(&request.table_name)?.settings.ttl_attribute {
            description = description.time_to_live_status(TimeToLiveStatus::Enabled).attribute_name(attribute);
        }
        Ok(DescribeTimeToLiveOutput::default().time_to_live_description(description))
    }

    pub(super) fn update_time_to_live(&self, request: &UpdateTimeToLive) -> Result<UpdateTimeToLiveOutput> {
        let wanted = &request.time_to_live_specification;
        let (mut state, now) = (self.state.write(), self.clock.now());
        let table = state.table_mut(&request.table_name)?;
        if table.is_creating(&self.clock) {
            table.require_active(now)?;
        }
        match (&table.settings.ttl_attribute, wanted.enabled) {
            (Some(current), _) if *current != wanted.attribute_name => Err(validation(format!(
                "TimeToLive is active on a different AttributeName: current AttributeName is {current}"
            ))),
            (Some(_), true) => Err(validation("TimeToLive is already enabled")),
            (None, false) => Err(validation("TimeToLive is already disabled")),
            _ if table.settings.ttl_changed.is_some_and(|changed| now < changed + TIME_BETWEEN_CHANGES) => {
                Err(validation("Time to live has been modified multiple times within a fixed interval"))
            }
            (_, enabled) => {
                table.settings_mut().ttl_changed = Some(now);
                table.settings_mut().ttl_attribute = enabled.then(|| wanted.attribute_name.clone());
                Ok(UpdateTimeToLiveOutput::default().time_to_live_specification(wanted.clone()))
            }
        }
    }
}
