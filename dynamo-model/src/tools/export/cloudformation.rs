use serde_json::{Value, json};

use crate::Result;
use crate::backend::wire::{CreateTable, TimeToLiveSpecification};
use crate::tools::{invalid, stored};

pub(super) fn template(type_name: &str, table: &CreateTable, ttl: Option<&TimeToLiveSpecification>) -> Result<String> {
    // The resource's properties are the members of CreateTable, but for these three.
    let mut properties = json!(table);
    if let Some(stream) = &table.stream_specification {
        properties["StreamSpecification"] = json!({ "StreamViewType": stream.stream_view_type });
    }
    if let Some(encryption) = &table.sse_specification {
        properties["SSESpecification"] = json!({ "SSEEnabled": true, "SSEType": encryption.sse_type });
        if let Some(key) = &encryption.kms_master_key_id {
            properties["SSESpecification"]["KMSMasterKeyId"] = json!(key);
        }
    }
    if let Some(ttl) = ttl {
        properties["TimeToLiveSpecification"] = json!(ttl);
    }
    keep_as_text(&mut properties)?;
    let id = String::from_iter(type_name.chars().filter(char::is_ascii_alphanumeric)) + "Table";
    Ok(stored::json(&json!({
        "AWSTemplateFormatVersion": "2010-09-09",
        "Resources": {
            id: {
                "Type": "AWS::DynamoDB::Table",
                // Otherwise deleting the stack, or a change that replaces the table, deletes every item.
                "DeletionPolicy": "Retain",
                "UpdateReplacePolicy": "Retain",
                "Properties": properties,
            },
        },
    })))
}

fn keep_as_text(value: &mut Value) -> Result<()> {
    match value {
        Value::String(text) if text.contains("{{resolve:") => Err(invalid(format_args!(
            "CloudFormation would take the name {text:?} for a dynamic reference, and has no way to escape one"
        ))),
        // CloudFormation leaves a bare `${x}` alone, but cfn-lint takes it for a forgotten `Fn::Sub`.
        Value::String(text) if text.contains("${") => {
            *value = json!({ "Fn::Sub": text.replace("${", "${!") });
            Ok(())
        }
        Value::Array(elements) => elements.iter_mut().try_for_each(keep_as_text),
        Value::Object(members) => members.values_mut().try_for_each(keep_as_text),
        _ => Ok(()),
    }
}
