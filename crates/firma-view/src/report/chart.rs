//! The report's timeline: a bar for each operation, on a scale for each stage.

use std::collections::HashSet;
use std::time::Duration;

use super::html::{Text, Time, paragraph, section};
use crate::timeline::{Happening, Operation, Outcome, Period, Record};

/// Rows stand in groups of this size, which a browser lays out only when they come into view.
const GROUP: usize = 200;

const CONTROLS: &str = r#"<div class="controls">
<fieldset><legend>Show</legend>
<label><input type="radio" name="show" id="show-all" checked> all</label>
<label><input type="radio" name="show" id="show-critical"> critical path</label>
<label><input type="radio" name="show" id="show-waited"> with a wait</label>
<label><input type="radio" name="show" id="show-failed"> failed</label>
</fieldset>
<ul class="legend">
<li><i class="call"></i>operation</li><li><i class="on-path"></i>on the critical path</li>
<li><i class="wait"></i>wait</li><li><i class="provisioner"></i>provisioner</li>
<li><i class="failure"></i>failed</li><li><i class="queue"></i>queued for a slot</li>
</ul>
</div>
"#;

pub(super) fn timeline(record: &Record, critical: &HashSet<usize>) -> String {
    let mut charts = String::new();
    for (number, period) in record.periods.iter().enumerate() {
        let scale = Scale::of(period);
        let operations = record.operations.iter().enumerate().skip(period.first);
        let rows: Vec<_> = operations
            .take_while(|(_, it)| it.period == number)
            .filter(|(_, it)| it.is_notable())
            .map(|(index, it)| row(it, critical.contains(&index), scale))
            .collect();
        let name = period.stage.name();
        charts += &format!("<h3>The {name} stage, {}</h3>\n", Time(scale.length));
        if rows.is_empty() {
            charts += &paragraph("No object was read or changed.");
            continue;
        }
        charts += &format!("<div class=\"chart {name}\">\n{}", scale.axis());
        let groups = rows.chunks(GROUP).map(<[_]>::concat);
        charts.extend(groups.map(|it| format!("<div class=\"rows\">\n{it}</div>\n")));
        charts += "</div>\n";
    }
    match charts.is_empty() {
        true => charts,
        false => section("timeline", "Timeline", &format!("{CONTROLS}{charts}")),
    }
}

#[derive(Clone, Copy)]
struct Scale {
    start: Duration,
    length: Duration,
}

impl Scale {
    fn of(period: &Period) -> Self {
        let length = period.end.unwrap_or_default().saturating_sub(period.start);
        Self {
            start: period.start,
            length: length.max(Duration::from_millis(1)),
        }
    }

    fn axis(self) -> String {
        let marks = (0..4).map(|it| format!("<span>{}</span>", Time(self.length * it / 4)));
        let marks = String::from_iter(marks);
        format!("<div class=\"axis\"><div>{marks}</div></div>\n")
    }

    fn bar(self, class: &'static str, start: Duration, end: Duration) -> String {
        let percent = |time: Duration| 100.0 * time.div_duration_f64(self.length);
        let (left, width) = (percent(start - self.start), percent(end - start));
        format!("<i class=\"{class}\" style=\"left:{left:.2}%;width:{width:.2}%\"></i>")
    }
}

fn row(operation: &Operation, is_critical: bool, scale: Scale) -> String {
    let (mut classes, mut bars) = (String::from("row"), String::new());
    if operation.start - operation.queued > scale.length / 1000 {
        bars += &scale.bar("queue", operation.queued, operation.start);
    }
    let (class, ending) = match operation.outcome {
        Outcome::Done if is_critical => ("on-path", ""),
        Outcome::Done => ("call", ""),
        Outcome::Failed => ("failure", " failed"),
        Outcome::Abandoned => ("failure", " abandoned"),
    };
    bars += &scale.bar(class, operation.start, operation.end);
    let mut has_waited = false;
    for episode in &operation.episodes {
        let class = match episode.what {
            Happening::Wait { .. } => "wait",
            Happening::Provisioner(_) => "provisioner",
            Happening::Remark(_) => continue,
        };
        has_waited |= class == "wait";
        bars += &scale.bar(class, episode.start, episode.end);
    }
    let flags = [
        (is_critical, " critical"),
        (has_waited, " waited"),
        (operation.outcome != Outcome::Done, " failed"),
    ];
    classes.extend(flags.iter().filter(|it| it.0).map(|it| it.1));
    format!(
        "<div class=\"{classes}\"><code>{subject}</code><span>{verb}{ending}</span>\
         <span class=\"time\">{took}</span><div title=\"began at {began}\">{bars}</div></div>\n",
        subject = Text(&operation.subject),
        verb = operation.kind.verb(),
        took = Time(operation.took()),
        began = Time(operation.start - scale.start),
    )
}
