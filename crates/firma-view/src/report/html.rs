//! HTML in which text stays text.

use std::fmt::{self, Display, Write};
use std::time::Duration;

use crate::text::printable;

/// Shows its text escaped, fit for an element or a quoted attribute.
pub(super) struct Text<'a>(pub(super) &'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (printable(self.0).chars()).try_for_each(|character| match character {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\'' => f.write_str("&#39;"),
            _ => f.write_char(character),
        })
    }
}

/// Shows `340 ms`, `4.2 s` or `3m 05s`.
pub(super) struct Time(pub(super) Duration);

impl Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.as_secs() {
            0 => write!(f, "{} ms", self.0.as_millis()),
            1..60 => write!(f, "{:.1} s", self.0.as_secs_f64()),
            seconds @ ..3600 => write!(f, "{}m {:02}s", seconds / 60, seconds % 60),
            seconds => write!(f, "{}h {:02}m", seconds / 3600, seconds / 60 % 60),
        }
    }
}

/// One cell of a [`table`].
pub(super) enum Cell {
    Prose(String),
    Address(String),
    Time(Duration),
}

pub(super) fn table<const N: usize>(headings: [&str; N], rows: &[[Cell; N]]) -> String {
    let mut html = String::from("<div class=\"scroll\"><table><thead><tr>");
    for (heading, cell) in headings.iter().zip(rows.first().into_iter().flatten()) {
        let is_time = matches!(cell, Cell::Time(_));
        let class = if is_time { " class=\"time\"" } else { "" };
        html += &format!("<th{class}>{}</th>", Text(heading));
    }
    html += "</tr></thead><tbody>\n";
    for row in rows {
        html += "<tr>";
        html.extend(row.iter().map(|cell| match cell {
            Cell::Prose(text) => format!("<td>{}</td>", Text(text)),
            Cell::Address(text) => format!("<td><code>{}</code></td>", Text(text)),
            Cell::Time(time) => format!("<td class=\"time\">{}</td>", Time(*time)),
        }));
        html += "</tr>\n";
    }
    html + "</tbody></table></div>\n"
}

pub(super) fn paragraph(text: &str) -> String {
    format!("<p>{}</p>\n", Text(text))
}

/// `body` is HTML.
pub(super) fn section(id: &'static str, heading: &'static str, body: &str) -> String {
    format!("<section id=\"{id}\">\n<h2>{heading}</h2>\n{body}</section>\n")
}
