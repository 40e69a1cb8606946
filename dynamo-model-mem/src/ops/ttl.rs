//! A table's TTL setting.

use dynamo_model::backend::wire::{
    DescribeTimeToLive, DescribeTimeToLiveOutput, TimeToLiveDescription, TimeToLiveStatus, UpdateTimeToLive,
    UpdateTimeToLiveOutput,
};

use crate::error::{Result, validation};
use crate::memory::Engine;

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
        let mut state = self.state.write();
        let table = state.table_mut(&request.table_name)?;
        if table.is_creating(&self.clock) {
            table.require_active(self.clock.now())?;
        }
        match (&table.settings.ttl_attribute, wanted.enabled) {
            (Some(current), _) if *current != wanted.attribute_name => Err(validation(format!(
                "TimeToLive is active on a different AttributeName: current AttributeName is {current}"
            ))),
            (Some(_), true) => Err(validation("TimeToLive is already enabled")),
            (None, false) => Err(validation("TimeToLive is already disabled")),
            (_, enabled) => {
                table.settings_mut().ttl_attribute = enabled.then(|| wanted.attribute_name.clone());
                Ok(UpdateTimeToLiveOutput::default().time_to_live_specification(wanted.clone()))
            }
        }
    }
}
