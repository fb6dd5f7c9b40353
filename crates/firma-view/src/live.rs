//! The lines that stand below the log on a terminal: what runs, what waits, and how much is left.

use std::collections::HashMap;
use std::time::Duration;

use firma_engine::{Activity, Work};
use unicode_width::UnicodeWidthStr;

use crate::columns::{cut, shorten};
use crate::notice::{self, duration};
use crate::text::one_line;
use crate::timeline::{Happening, Kind, Operation, Order, Period, Record, State};
use crate::{Paint, Stage, Style, Timeline, progress};

/// A stage that is over sooner than this shows nothing, so that a quick run does not flicker.
const PATIENCE: Duration = Duration::from_millis(500);
const MOST_LINES: usize = 16;
const BAR_COLUMNS: usize = 20;
/// The columns of a row's time and sign, with their spaces.
const MARGIN: usize = 9;
/// Where there is less room than for both of these, the subjects get all of it.
const LEAST_SUBJECT: usize = 22;
const LEAST_REMARK: usize = 16;
const WAITS_FOR: &str = "waits for ";

/// The terminal, as it is now.
#[derive(Clone, Copy, Debug)]
pub struct Viewport {
    /// Its colours and its width.
    pub style: Style,
    /// Its height.
    pub rows: usize,
}

struct Row {
    /// None for what has not begun.
    elapsed: Option<Duration>,
    kind: Kind,
    subject: String,
    remark: String,
    /// Whether convergence is waiting.
    is_in_doubt: bool,
    /// How many operations it stands for.
    count: usize,
}

impl Timeline {
    /// The view of this moment, in at most half of the rows and all but one of the columns.
    pub fn frame(&self, Viewport { style, rows }: Viewport, is_stopping: bool) -> Vec<String> {
        let (record, now) = (self.record.borrow(), self.now());
        let room = (rows / 2).min(MOST_LINES);
        let period = record.current();
        let Some(period) = period.filter(|it| now - it.start >= PATIENCE && room >= 2) else {
            return Vec::new();
        };
        let style = Style {
            width: style.width.saturating_sub(1),
            ..style
        };
        let heading = heading(&record, period, now, is_stopping, style);
        let looks_ahead = period.stage == Stage::Apply && !is_stopping;
        let mut lines = vec![String::new(), heading];
        lines.extend(body(&record, now, looks_ahead, room - 2, style));
        lines
    }
}

fn heading(
    record: &Record,
    period: &Period,
    now: Duration,
    is_stopping: bool,
    style: Style,
) -> String {
    let order = &record.order;
    let title = match period.stage {
        _ if is_stopping => "Stopping",
        Stage::Plan => "Planning",
        Stage::Apply => "Applying",
        Stage::Verify => "Verifying",
    };
    let title = format!("{title} {}", duration(now - period.start));
    let done = order.count(State::Done);
    let (mut summary, others) = match period.stage {
        Stage::Apply => (
            format!("{done}/{} done", order.total()),
            vec![
                (order.count(State::Failed), "failed"),
                (order.count(State::Running), "running"),
                (
                    order.count(State::Blocked) + order.count(State::Queued),
                    if is_stopping {
                        "not started"
                    } else {
                        "waiting"
                    },
                ),
                (order.count(State::Held), "held back"),
            ],
        ),
        Stage::Plan | Stage::Verify => {
            let running = record.running.len();
            let ended = record.operations.len() - period.first - running;
            (format!("{ended} read"), vec![(running, "running")])
        }
    };
    for (count, what) in others.into_iter().filter(|(count, _)| *count > 0) {
        summary += &format!(", {count} {what}");
    }
    let Some(room) = style.width.checked_sub(title.width() + 2) else {
        return style.paint(Paint::Bold, &cut(&title, style.width));
    };
    let has_bar = period.stage == Stage::Apply && summary.width() + BAR_COLUMNS + 2 <= room;
    let bar = match has_bar {
        true => {
            let filled = BAR_COLUMNS * done / order.total().max(1);
            let rest = style.paint(Paint::Gray, &"░".repeat(BAR_COLUMNS - filled));
            style.paint(Paint::Green, &"█".repeat(filled)) + &rest + "  "
        }
        false => String::new(),
    };
    let title = style.paint(Paint::Bold, &title);
    format!("{title}  {bar}{}", cut(&summary, room))
}

/// At most `room` lines. What runs comes first, but leaves a few lines to what waits.
fn body(
    record: &Record,
    now: Duration,
    looks_ahead: bool,
    room: usize,
    style: Style,
) -> Vec<String> {
    let order = &record.order;
    let waiting = match looks_ahead {
        true => waiting(record),
        false => Vec::new(),
    };
    let Some(room) = room.checked_sub(1) else {
        return Vec::new();
    };
    let running = record.running.iter().map(|it| &record.operations[*it]);
    let running = running.take(room - waiting.len().min(room / 3));
    let mut rows: Vec<_> = running.map(|it| running_row(it, now)).collect();
    let shown = rows.len();
    rows.extend(waiting.into_iter().take(room - shown));

    let mut unlisted = vec![(record.running.len() - shown, "more running")];
    if looks_ahead {
        let listed: usize = rows[shown..].iter().map(|it| it.count).sum();
        unlisted.extend([
            (
                order.count(State::Queued),
                "waiting for a -parallelism slot",
            ),
            (order.count(State::Blocked) - listed, "further behind"),
        ]);
    }
    let unlisted = unlisted.into_iter().filter(|(count, _)| *count > 0);
    let unlisted: Vec<_> = unlisted.map(|(n, what)| format!("{n} {what}")).collect();

    let mut lines = aligned(&rows, style);
    if !unlisted.is_empty() {
        let text = format!("{:MARGIN$}{}", "", unlisted.join(", "));
        lines.push(style.paint(Paint::Gray, &cut(&text, style.width)));
    }
    lines
}

fn running_row(operation: &Operation, now: Duration) -> Row {
    let episode = operation.episode().map(|it| (&it.what, now - it.start));
    let remark = match (episode, operation.kind) {
        (
            Some((
                Happening::Wait {
                    cause,
                    attributes,
                    budget,
                    ..
                },
                waited,
            )),
            _,
        ) => {
            let budget = budget.map(|it| format!(" of {}", duration(it)));
            let seen = match &attributes[..] {
                [] => notice::seen(cause),
                names => format!("{} not as written yet", names.join(", ")),
            };
            let waited = duration(waited);
            format!("{seen} ({waited}{})", budget.unwrap_or_default())
        }
        (Some((Happening::Provisioner(kind), _)), _) => format!("Provisioning with '{kind}'"),
        (_, Kind::Call(activity)) => progress::verbs(activity).0.to_owned(),
        (_, Kind::Invoke) => "Invoking".to_owned(),
        (_, Kind::Configure) => "Configuring".to_owned(),
        (_, Kind::Recover) => "Recovering".to_owned(),
    };
    Row {
        elapsed: Some(now - operation.start),
        kind: operation.kind,
        subject: one_line(&operation.subject),
        remark: one_line(&remark),
        is_in_doubt: matches!(episode, Some((Happening::Wait { .. }, _))),
        count: 1,
    }
}

/// What is next in line, with the instances of a block that wait for one thing in one row.
fn waiting(record: &Record) -> Vec<Row> {
    let Order { steps, .. } = &record.order;
    let running = record.running.iter();
    let running = running.filter_map(|it| record.operations[*it].step);
    let (mut rows, mut positions) = (Vec::<Row>::new(), HashMap::new());
    for (next, source) in record.order.next_in_line(running) {
        let (Some(work), Some(awaited)) = (&steps[next].work, steps[source].operation) else {
            continue;
        };
        let (activity, address) = match work {
            Work::Change(activity, address, _) => (Some(*activity), address),
            Work::Invoke(address, _) => (None, address),
            Work::Configure(_) => continue,
        };
        let key = (activity, &address.module, &address.resource, source);
        if let Some(row) = positions.get(&key).and_then(|it: &usize| rows.get_mut(*it)) {
            row.count += 1;
        } else if rows.len() < MOST_LINES {
            positions.insert(key, rows.len());
            let (kind, subject) = Operation::describe(work);
            let awaited = &record.operations[awaited];
            let remark = match awaited.address.as_ref() == Some(address) {
                true => format!("{WAITS_FOR}its {}", awaited.kind.verb()),
                false => format!("{WAITS_FOR}{}", one_line(&awaited.subject)),
            };
            rows.push(Row {
                elapsed: None,
                kind,
                subject: one_line(&subject),
                remark,
                is_in_doubt: false,
                count: 1,
            });
        }
    }
    for row in rows.iter_mut().filter(|it| it.count > 1) {
        row.subject += &format!(" and {} more", row.count - 1);
    }
    rows
}

fn aligned(rows: &[Row], style: Style) -> Vec<String> {
    let Some(room) = style.width.checked_sub(MARGIN).filter(|it| *it > 0) else {
        return Vec::new();
    };
    let widest = |text: fn(&Row) -> &str| rows.iter().map(|it| text(it).width()).max().unwrap_or(0);
    let beside_remarks = room.saturating_sub(widest(|it| &it.remark) + 2);
    let allowed = match room >= LEAST_SUBJECT + 2 + LEAST_REMARK {
        true => beside_remarks.max(room / 2).max(LEAST_SUBJECT),
        false => room,
    };
    let columns = widest(|it| &it.subject).min(allowed);
    let line = |row: &Row| {
        let time = row.elapsed.map(clock).unwrap_or_default();
        let (paint, sign) = sign(row.kind);
        let subject = shorten(&row.subject, columns);
        let remark = match (room - columns).saturating_sub(2) {
            rest if rest < LEAST_REMARK.min(row.remark.width()) => String::new(),
            rest => {
                let gap = " ".repeat(columns.saturating_sub(subject.width()) + 2);
                match row.remark.strip_prefix(WAITS_FOR) {
                    Some(awaited) => gap + WAITS_FOR + &shorten(awaited, rest - WAITS_FOR.len()),
                    None => gap + &cut(&row.remark, rest),
                }
            }
        };
        if row.elapsed.is_none() {
            return style.paint(Paint::Gray, &format!("{time:>6} {sign} {subject}{remark}"));
        }
        let remark = match row.is_in_doubt {
            true => style.paint(Paint::Yellow, &remark),
            false => remark,
        };
        format!("{time:>6} {} {subject}{remark}", style.paint(paint, sign))
    };
    rows.iter().map(line).collect()
}

/// At most six columns.
fn clock(elapsed: Duration) -> String {
    match elapsed.as_secs() {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h{:02}m", (seconds / 3600).min(99), seconds / 60 % 60),
    }
}

fn sign(kind: Kind) -> (Paint, &'static str) {
    match kind {
        Kind::Call(Activity::Create) => (Paint::Green, "+"),
        Kind::Call(Activity::Update) => (Paint::Yellow, "~"),
        Kind::Call(Activity::Delete) => (Paint::Red, "-"),
        Kind::Call(Activity::Read | Activity::Refresh) => (Paint::Cyan, "<"),
        _ => (Paint::Cyan, "*"),
    }
}
