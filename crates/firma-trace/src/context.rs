//! Which trace a run belongs to, and whether that trace is sampled.

use crate::variables::Variables;

const SAMPLED: u8 = 1;

#[derive(Clone, Copy)]
enum Sampler {
    Always,
    Never,
    Ratio,
}

/// Each with whether a parent's decision comes first.
const SAMPLERS: [(&str, (Sampler, bool)); 6] = [
    ("always_on", (Sampler::Always, false)),
    ("always_off", (Sampler::Never, false)),
    ("traceidratio", (Sampler::Ratio, false)),
    ("parentbased_always_on", (Sampler::Always, true)),
    ("parentbased_always_off", (Sampler::Never, true)),
    ("parentbased_traceidratio", (Sampler::Ratio, true)),
];

pub(crate) struct Context {
    pub(crate) trace_id: [u8; 16],
    /// The span of whoever started firma, and its `tracestate`.
    pub(crate) parent: Option<[u8; 8]>,
    pub(crate) state: String,
    seed: u64,
}

/// What a W3C `traceparent` says.
struct Parent {
    trace_id: [u8; 16],
    span_id: [u8; 8],
    is_sampled: bool,
}

impl Context {
    /// None if the run is not sampled. `random` gives the ids.
    pub(crate) fn read(variables: &mut Variables<'_>, random: (u128, u64)) -> Option<Self> {
        let parent = match propagates(variables) {
            true => variables.parsed("TRACEPARENT", "a W3C traceparent", Parent::parse),
            false => None,
        };
        let (sampler, follows_parent) = variables
            .choice("OTEL_TRACES_SAMPLER", &SAMPLERS)
            .unwrap_or((Sampler::Always, true));
        let trace_id = (parent.as_ref()).map_or(random.0.to_be_bytes(), |it| it.trace_id);
        let is_sampled = match (&parent, sampler) {
            (Some(parent), _) if follows_parent => parent.is_sampled,
            (_, Sampler::Always) => true,
            (_, Sampler::Never) => false,
            (_, Sampler::Ratio) => is_within(trace_id, ratio(variables)),
        };
        let state = parent.as_ref().and_then(|_| variables.get("TRACESTATE"));
        is_sampled.then(|| Self {
            trace_id,
            parent: parent.map(|it| it.span_id),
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

/// The last 56 bits of a trace id are random, and those at or above a threshold are kept.
fn is_within(trace_id: [u8; 16], ratio: f64) -> bool {
    const RANGE: u128 = 1 << 56;
    let threshold = RANGE - (ratio * RANGE as f64) as u128;
    u128::from_be_bytes(trace_id) % RANGE >= threshold
}

impl Parent {
    fn parse(text: &str) -> Option<Self> {
        let mut fields = text.split('-');
        let [version] = field(fields.next()?)?;
        let (trace_id, span_id) = (field(fields.next()?)?, field(fields.next()?)?);
        let [flags] = field(fields.next()?)?;
        // Only a later version may have more fields.
        let is_whole = version != 0xff && (version != 0 || fields.next().is_none());
        (is_whole && trace_id != [0; 16] && span_id != [0; 8]).then_some(Self {
            trace_id,
            span_id,
            is_sampled: flags & SAMPLED != 0,
        })
    }
}

fn field<const N: usize>(text: &str) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    hex::decode_to_slice(text, &mut bytes).ok()?;
    (!text.contains(char::is_uppercase)).then_some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";

    #[test]
    fn only_a_whole_traceparent_is_taken() {
        let parses = |text: String| Parent::parse(&text).is_some();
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
        let ids = (0..256u128).map(|it| (it << 48).to_be_bytes());
        let kept = |ratio| ids.clone().filter(|it| is_within(*it, ratio)).count();
        assert_eq!([kept(0.0), kept(0.25), kept(1.0)], [0, 64, 256]);
    }
}
