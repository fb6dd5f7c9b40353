//! Functions on dates and times.

mod duration;
mod timestamp;

use firma_value::{Type, Value};
use jiff::tz::Offset;

use super::call::{Call, failed, invalid};
use super::signature::{Function, Outcome, string, textual};
pub(super) use timestamp::Timestamp;

pub(super) fn functions() -> Vec<Function> {
    vec![
        textual("formatdate", &["format", "time"], formatdate),
        textual("plantimestamp", &[], plantimestamp),
        textual("timeadd", &["timestamp", "duration"], timeadd).nullable(),
        Function::new(
            "timecmp",
            ["timestamp_a", "timestamp_b"].map(string),
            Type::Number,
            timecmp,
        ),
        textual("timestamp", &[], now).impure(),
    ]
}

fn parse(text: &str) -> Outcome<Timestamp> {
    Timestamp::parse(text).ok_or_else(|| {
        failed("a real date and time in RFC 3339, such as 2006-01-02T15:04:05Z, is required")
            .quoting(text)
    })
}

fn argument(call: &Call, index: usize) -> Outcome<Timestamp> {
    parse(call.text(index)).map_err(|failure| failure.blaming(index))
}

fn formatdate(call: &Call) -> Outcome {
    let text = argument(call, 1)?.format(call.text(0));
    Ok(text
        .map_err(|why| invalid(0, "the layout is not valid").because(why))?
        .into())
}

fn plantimestamp(call: &Call) -> Outcome {
    let timestamp = call.functions.settings.plan_timestamp.as_deref();
    Ok(timestamp.map_or_else(|| Value::unknown(Type::String), Value::from))
}

fn timeadd(call: &Call) -> Outcome {
    let start = parse(call.text(0))?;
    let duration = duration::parse(call.text(1)).ok_or_else(|| {
        failed(
            "a duration such as 1h30m, in h, m, s, ms, us or ns and under 292 years, is required",
        )
        .quoting(call.text(1))
    })?;
    let local = start
        .local
        .checked_add(duration)
        .ok()
        .filter(|local| local.year() >= 0);
    let local = local.ok_or_else(|| failed("the result is outside the years 0 to 9999"))?;
    Ok(Timestamp { local, ..start }.to_rfc3339().into())
}

fn timecmp(call: &Call) -> Outcome {
    let (a, b) = (argument(call, 0)?, argument(call, 1)?);
    Ok((a.since_epoch().cmp(&b.since_epoch()) as i32).into())
}

fn now(_: &Call) -> Outcome {
    let local = Offset::UTC.to_datetime(jiff::Timestamp::now());
    Ok(Timestamp {
        local,
        offset_minutes: 0,
    }
    .to_rfc3339()
    .into())
}
