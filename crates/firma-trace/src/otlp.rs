//! The messages of OTLP, as far as firma uses them, in both of their encodings.

use std::collections::BTreeMap;
use std::time::SystemTime;

use firma_view::Attribute;
use prost::{Message, Oneof};
use serde::{Serialize, Serializer};

use crate::context::Context;
use crate::settings::Encoding;

const KIND_INTERNAL: i32 = 1;
const STATUS_ERROR: i32 = 2;
/// The flags of a span that is sampled, and says whether its parent is remote.
const FLAGS: u32 = 0x101;
const PARENT_IS_REMOTE: u32 = 0x200;

#[derive(Message, Serialize)]
#[serde(rename_all = "camelCase")]
struct Export {
    #[prost(message, repeated, tag = "1")]
    resource_spans: Vec<ResourceSpans>,
}

#[derive(Message, Serialize)]
#[serde(rename_all = "camelCase")]
struct ResourceSpans {
    #[prost(message, required, tag = "1")]
    resource: Resource,
    #[prost(message, repeated, tag = "2")]
    scope_spans: Vec<ScopeSpans>,
}

#[derive(Message, Serialize)]
struct Resource {
    #[prost(message, repeated, tag = "1")]
    attributes: Vec<KeyValue>,
}

#[derive(Message, Serialize)]
struct ScopeSpans {
    #[prost(message, required, tag = "1")]
    scope: Scope,
    #[prost(message, repeated, tag = "2")]
    spans: Vec<Span>,
}

#[derive(Message, Serialize)]
struct Scope {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(string, tag = "2")]
    version: String,
}

#[derive(Message, Serialize)]
#[serde(rename_all = "camelCase")]
struct Span {
    #[prost(bytes = "vec", tag = "1")]
    #[serde(serialize_with = "in_hex")]
    trace_id: Vec<u8>,
    #[prost(bytes = "vec", tag = "2")]
    #[serde(serialize_with = "in_hex")]
    span_id: Vec<u8>,
    #[prost(string, tag = "3")]
    trace_state: String,
    #[prost(bytes = "vec", tag = "4")]
    #[serde(serialize_with = "in_hex", skip_serializing_if = "Vec::is_empty")]
    parent_span_id: Vec<u8>,
    #[prost(string, tag = "5")]
    name: String,
    #[prost(int32, tag = "6")]
    kind: i32,
    #[prost(fixed64, tag = "7")]
    #[serde(serialize_with = "as_string")]
    start_time_unix_nano: u64,
    #[prost(fixed64, tag = "8")]
    #[serde(serialize_with = "as_string")]
    end_time_unix_nano: u64,
    #[prost(message, repeated, tag = "9")]
    attributes: Vec<KeyValue>,
    #[prost(message, optional, tag = "15")]
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Status>,
    #[prost(fixed32, tag = "16")]
    flags: u32,
}

#[derive(Message, Serialize)]
struct Status {
    #[prost(string, tag = "2")]
    message: String,
    #[prost(int32, tag = "3")]
    code: i32,
}

#[derive(Message, Serialize)]
struct KeyValue {
    #[prost(string, tag = "1")]
    key: String,
    #[prost(message, required, tag = "2")]
    value: AnyValue,
}

#[derive(Message, Serialize)]
#[serde(transparent)]
struct AnyValue {
    #[prost(oneof = "Scalar", tags = "1, 3")]
    value: Option<Scalar>,
}

#[derive(Oneof, Serialize)]
enum Scalar {
    #[prost(string, tag = "1")]
    #[serde(rename = "stringValue")]
    Text(String),
    #[prost(int64, tag = "3")]
    #[serde(rename = "intValue", serialize_with = "as_string")]
    Number(i64),
}

#[derive(Message)]
struct Answer {
    #[prost(message, optional, tag = "1")]
    partial_success: Option<PartialSuccess>,
}

#[derive(Message)]
struct PartialSuccess {
    #[prost(int64, tag = "1")]
    rejected_spans: i64,
}

fn in_hex<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&hex::encode(bytes))
}

fn as_string<S: Serializer>(number: &impl ToString, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&number.to_string())
}

/// The body of a request.
pub(crate) fn encode(
    spans: &[firma_view::Span],
    context: &Context,
    resource: &BTreeMap<String, String>,
    encoding: Encoding,
) -> serde_json::Result<Vec<u8>> {
    let attributes = resource.iter();
    let attributes = attributes.map(|(key, text)| pair(key, Attribute::Text(text.clone())));
    let scope_spans = ScopeSpans {
        scope: Scope {
            name: "firma".into(),
            version: env!("CARGO_PKG_VERSION").into(),
        },
        spans: spans.iter().map(|it| span(it, context)).collect(),
    };
    let export = Export {
        resource_spans: vec![ResourceSpans {
            resource: Resource {
                attributes: attributes.collect(),
            },
            scope_spans: vec![scope_spans],
        }],
    };
    match encoding {
        Encoding::Protobuf => Ok(export.encode_to_vec()),
        Encoding::Json => serde_json::to_vec(&export),
    }
}

/// How many spans a successful answer says were rejected all the same.
pub(crate) fn rejected(body: &[u8], encoding: Encoding) -> Option<usize> {
    let count = match encoding {
        Encoding::Protobuf => Answer::decode(body).ok()?.partial_success?.rejected_spans,
        Encoding::Json => {
            let answer: serde_json::Value = serde_json::from_slice(body).ok()?;
            let count = &answer["partialSuccess"]["rejectedSpans"];
            (count.as_i64()).or_else(|| count.as_str()?.parse().ok())?
        }
    };
    count.try_into().ok()
}

fn span(span: &firma_view::Span, context: &Context) -> Span {
    let remote = context.parent.filter(|_| span.parent.is_none());
    let parent = span.parent.map(|it| context.span_id(it)).or(remote);
    let failure = span.failure.map(|it| Attribute::Text(it.into()));
    let attributes = span.attributes.iter().cloned();
    let attributes = attributes.chain(failure.map(|it| ("error.type", it)));
    Span {
        trace_id: context.trace_id.into(),
        span_id: context.span_id(span.number).into(),
        trace_state: context.state.clone(),
        parent_span_id: parent.map(Vec::from).unwrap_or_default(),
        name: span.name.clone(),
        kind: KIND_INTERNAL,
        start_time_unix_nano: nanoseconds(span.start),
        end_time_unix_nano: nanoseconds(span.end),
        attributes: attributes.map(|(key, value)| pair(key, value)).collect(),
        status: span.failure.map(|message| Status {
            message: message.into(),
            code: STATUS_ERROR,
        }),
        flags: FLAGS | remote.map_or(0, |_| PARENT_IS_REMOTE),
    }
}

fn pair(key: &str, value: Attribute) -> KeyValue {
    let value = Some(match value {
        Attribute::Text(text) => Scalar::Text(text),
        Attribute::Number(number) => Scalar::Number(number),
    });
    KeyValue {
        key: key.into(),
        value: AnyValue { value },
    }
}

fn nanoseconds(time: SystemTime) -> u64 {
    let since = time.duration_since(SystemTime::UNIX_EPOCH);
    (since.unwrap_or_default().as_nanos().try_into()).unwrap_or(u64::MAX)
}
