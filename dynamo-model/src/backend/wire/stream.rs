//! The DynamoDB Streams API. Times are seconds since the Unix epoch.

use serde::{Deserialize, Serialize};

use super::{KeySchemaElement, wire_enum, wire_struct};
use crate::value::{Item, Text};

wire_enum! {
    /// What a stream records of each change.
    StreamViewType {
        NewAndOldImages = "NEW_AND_OLD_IMAGES",
        NewImage = "NEW_IMAGE",
        OldImage = "OLD_IMAGE",
        KeysOnly = "KEYS_ONLY",
    }

    /// The state of a stream.
    StreamStatus {
        Enabled = "ENABLED",
        Enabling = "ENABLING",
        Disabling = "DISABLING",
        Disabled = "DISABLED",
    }

    /// Where in a shard an iterator starts.
    ShardIteratorType {
        TrimHorizon = "TRIM_HORIZON",
        Latest = "LATEST",
        AtSequenceNumber = "AT_SEQUENCE_NUMBER",
        AfterSequenceNumber = "AFTER_SEQUENCE_NUMBER",
        AtTimestamp = "AT_TIMESTAMP",
    }

    /// What happened to an item.
    EventName {
        Insert = "INSERT",
        Modify = "MODIFY",
        Remove = "REMOVE",
    }
}

wire_struct! {
    /// Lists streams.
    ListStreams {
        ;
        table_name: Text,
        limit: i64,
        exclusive_start_stream_arn: Text,
    }

    /// One stream of a list.
    Stream {
        stream_arn: Text, table_name: Text, stream_label: Text;
    }

    /// The reply to [`ListStreams`].
    ListStreamsOutput {
        streams: Vec<Stream>;
        last_evaluated_stream_arn: Text,
    }

    /// Describes a stream and a page of its shards.
    DescribeStream {
        stream_arn: Text;
        limit: i64,
        exclusive_start_shard_id: Text,
    }

    /// The records that a shard spans. An open shard has no end.
    SequenceNumberRange {
        starting_sequence_number: Text;
        ending_sequence_number: Text,
    }

    /// One shard of a stream.
    Shard {
        shard_id: Text, sequence_number_range: SequenceNumberRange;
        parent_shard_id: Text,
    }

    /// A stream as described.
    StreamDescription {
        stream_arn: Text, stream_label: Text, stream_status: StreamStatus, stream_view_type: StreamViewType,
        creation_request_date_time: f64, table_name: Text, key_schema: Vec<KeySchemaElement>, shards: Vec<Shard>;
        last_evaluated_shard_id: Text,
    }

    /// The reply to [`DescribeStream`].
    DescribeStreamOutput {
        stream_description: Box<StreamDescription>;
    }

    /// Gets a position in a shard.
    GetShardIterator {
        stream_arn: Text, shard_id: Text, shard_iterator_type: ShardIteratorType;
        sequence_number: Text,
        timestamp: f64,
    }

    /// The reply to [`GetShardIterator`].
    GetShardIteratorOutput {
        ;
        shard_iterator: Text,
    }

    /// Reads records from a position in a shard.
    GetRecords {
        shard_iterator: Text;
        limit: i64,
    }

    /// The change inside a [`Record`].
    StreamRecord {
        approximate_creation_date_time: f64, keys: Item, sequence_number: Text, size_bytes: u64,
        stream_view_type: StreamViewType;
        new_image: Item,
        old_image: Item,
    }

    /// Who made a change. Only deletions by TTL have one.
    Identity {
        principal_id: Text, #[serde(rename = "Type")] kind: Text;
    }

    /// One change to one item.
    Record {
        #[serde(rename = "eventID")] event_id: Text,
        #[serde(rename = "eventName")] event_name: EventName,
        #[serde(rename = "eventVersion")] event_version: Text,
        #[serde(rename = "eventSource")] event_source: Text,
        #[serde(rename = "awsRegion")] aws_region: Text,
        #[serde(rename = "dynamodb")] dynamodb: StreamRecord;
        #[serde(rename = "userIdentity")] user_identity: Identity,
    }

    /// The reply to [`GetRecords`]. Only a missing iterator means that the shard has ended.
    GetRecordsOutput {
        records: Vec<Record>;
        next_shard_iterator: Text,
    }
}
