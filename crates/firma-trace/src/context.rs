//! Which trace a run belongs to, and whether that trace is sampled.

use std::collections::HashMap;

use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{SpanContext, SpanKind, TraceContextExt, TraceId};
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::{Sampler, SamplingDecision, ShouldSample};

use crate::variables::Variables;

/// Each with the share that it keeps, unless a variable gives that, and whether a parent's decision
/// comes first.
const SAMPLERS: [(&str, (Option<f64>, bool)); 6] = [
    ("always_on", (Some(1.0), false)),
    ("always_off", (Some(0.0), false)),
    ("traceidratio", (None, false)),
    ("parentbased_always_on", (Some(1.0), true)),
    ("parentbased_always_off", (Some(0.0), true)),
    ("parentbased_traceidratio", (None, true)),
];

pub(crate) struct Context {
    pub(crate) trace_id: [u8; 16],
    /// The span of whoever started firma, and its `tracestate`.
    pub(crate) parent: Option<[u8; 8]>,
    pub(crate) state: String,
    seed: u64,
}

impl Context {
    /// None if the run is not sampled. `random` gives the ids.
    pub(crate) fn read(variables: &mut Variables<'_>, random: (u128, u64)) -> Option<Self> {
        let parent = match propagates(variables) {
            true => variables.parsed("TRACEPARENT", "a W3C traceparent", parse_parent),
            false => None,
        };
        let (share, follows_parent) = variables
            .choice("OTEL_TRACES_SAMPLER", &SAMPLERS)
            .unwrap_or((Some(1.0), true));
        let trace_id = (parent.as_ref()).map_or(random.0.into(), SpanContext::trace_id);
        let is_sampled = match &parent {
            Some(parent) if follows_parent => parent.is_sampled(),
            _ => is_within(trace_id, share.unwrap_or_else(|| ratio(variables))),
        };
        let state = parent.as_ref().and_then(|_| variables.get("TRACESTATE"));
        is_sampled.then(|| Self {
            trace_id: trace_id.to_bytes(),
            parent: parent.map(|it| it.span_id().to_bytes()),
            state: state.unwrap_or_default(),
            seed: random.1,
        })
    }

    /// Multiplying by an odd number keeps the numbers distinct, and spreads them over all bits.
    pub(crate) fn span_id(&self, number: u64) -> [u8; 8] {
        (self.seed ^ number.wrapping_mul(0x9e37_79b9_7f4a_7c15)).to_be_bytes()
    }
}

/// Whether W3C trace context is among the propagators, as it is by default.
fn propagates(variables: &mut Variables<'_>) -> bool {
    let list = variables
        .get("OTEL_PROPAGATORS")
        .map(|it| it.to_lowercase());
    let list = list.as_deref().unwrap_or("tracecontext");
    let mut names = list.split(',').map(str::trim);
    if names.clone().any(|it| it == "tracecontext") {
        return true;
    }
    if !names.all(|it| matches!(it, "none" | "baggage")) {
        let warning = "Of the propagators in OTEL_PROPAGATORS, firma has only tracecontext.";
        variables.warnings.push(warning.into());
    }
    false
}

fn ratio(variables: &mut Variables<'_>) -> f64 {
    let parse = |text: &str| text.parse().ok().filter(|it| (0.0..=1.0).contains(it));
    let ratio = variables.parsed("OTEL_TRACES_SAMPLER_ARG", "a number from 0 to 1", parse);
    ratio.unwrap_or(1.0)
}

fn is_within(trace_id: TraceId, ratio: f64) -> bool {
    let sampler = Sampler::TraceIdRatioBased(ratio);
    let verdict = sampler.should_sample(None, trace_id, "", &SpanKind::Internal, &[], &[]);
    verdict.decision == SamplingDecision::RecordAndSample
}

fn parse_parent(text: &str) -> Option<SpanContext> {
    let headers = HashMap::from([("traceparent".to_owned(), text.to_owned())]);
    let empty = opentelemetry::Context::new();
    let context = TraceContextPropagator::new().extract_with_context(&empty, &headers);
    Some(context.span().span_context().clone()).filter(SpanContext::is_valid)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";

    #[test]
    fn only_a_whole_traceparent_is_taken() {
        let parses = |text: String| parse_parent(&text).is_some();
        assert!(parses(format!("00-{TRACE}-b7ad6b7169203331-01")));
        assert!(parses(format!("01-{TRACE}-b7ad6b7169203331-01-more")));
        for text in [
            format!("00-{TRACE}-b7ad6b7169203331-01-more"),
            format!("ff-{TRACE}-b7ad6b7169203331-01"),
            format!("00-{TRACE}-0000000000000000-01"),
            format!("00-{TRACE}-B7AD6B7169203331-01"),
            format!("00-{TRACE}-b7ad6b71692033é-01"),
            format!("00-{TRACE}"),
        ] {
            assert!(!parses(text.clone()), "{text}");
        }
    }

    #[test]
    fn a_ratio_keeps_its_share_of_the_ids() {
        let ids = (0..256u128).map(|it| TraceId::from(it << 56));
        let kept = |ratio| ids.clone().filter(|it| is_within(*it, ratio)).count();
        assert_eq!([kept(0.0), kept(0.25), kept(1.0)], [0, 64, 256]);
    }
}
