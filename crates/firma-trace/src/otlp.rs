//! Spans as the messages of OTLP, in both of their encodings.

use std::collections::BTreeMap;
use std::time::SystemTime;

use firma_view::Attribute;
use opentelemetry_proto::tonic::collector::trace::v1::{
    ExportTraceServiceRequest, ExportTraceServiceResponse,
};
use opentelemetry_proto::tonic::common::v1::{InstrumentationScope, KeyValue};
use opentelemetry_proto::tonic::resource::v1::Resource;
use opentelemetry_proto::tonic::trace::v1::span::SpanKind;
use opentelemetry_proto::tonic::trace::v1::status::StatusCode;
use opentelemetry_proto::tonic::trace::v1::{ResourceSpans, ScopeSpans, Span, Status};
use prost::Message;

use crate::context::Context;
use crate::settings::Encoding;

/// The flags of a span that is sampled, and says whether its parent is remote.
const FLAGS: u32 = 0x101;
const PARENT_IS_REMOTE: u32 = 0x200;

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
        scope: Some(InstrumentationScope {
            name: "firma".into(),
            version: env!("CARGO_PKG_VERSION").into(),
            ..InstrumentationScope::default()
        }),
        spans: spans.iter().map(|it| span(it, context)).collect(),
        ..ScopeSpans::default()
    };
    let export = ExportTraceServiceRequest {
        resource_spans: vec![ResourceSpans {
            resource: Some(Resource {
                attributes: attributes.collect(),
                ..Resource::default()
            }),
            scope_spans: vec![scope_spans],
            ..ResourceSpans::default()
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
        Encoding::Protobuf => {
            let answer = ExportTraceServiceResponse::decode(body).ok()?;
            answer.partial_success?.rejected_spans
        }
        // The generated type refuses the count as a string, which is how protobuf writes it in JSON.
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
        kind: SpanKind::Internal.into(),
        start_time_unix_nano: nanoseconds(span.start),
        end_time_unix_nano: nanoseconds(span.end),
        attributes: attributes.map(|(key, value)| pair(key, value)).collect(),
        status: span.failure.map(|message| Status {
            message: message.into(),
            code: StatusCode::Error.into(),
        }),
        flags: FLAGS | remote.map_or(0, |_| PARENT_IS_REMOTE),
        ..Span::default()
    }
}

fn pair(key: &str, value: Attribute) -> KeyValue {
    let value = match value {
        Attribute::Text(text) => opentelemetry::Value::from(text),
        Attribute::Number(number) => number.into(),
    };
    KeyValue {
        key: key.into(),
        value: Some(value.into()),
        ..KeyValue::default()
    }
}

fn nanoseconds(time: SystemTime) -> u64 {
    let since = time.duration_since(SystemTime::UNIX_EPOCH);
    (since.unwrap_or_default().as_nanos().try_into()).unwrap_or(u64::MAX)
}
