//! Writing a [`Diff`] as text.
//!
//! Each line is an indent of four columns a level, four more for the sign of its edit, and the rest.

use super::{Collection, Diff, Edit, Member, Secret, Shape};
use crate::text::counted;
use crate::{Paint, Style};

/// Attributes that tell which object this is, and so are shown even if they do not change.
const IDENTIFYING: [&str; 3] = ["id", "name", "tags"];

pub(crate) struct Printer {
    style: Style,
    /// Whether this shows a state: all of it, with no column for signs.
    is_listing: bool,
    pub(crate) text: String,
}

/// Where a value is printed.
#[derive(Clone, Copy)]
struct Place {
    depth: usize,
    shows_unchanged: bool,
    /// Whether a value that is removed ends in `-> null`.
    points_to_null: bool,
}

impl Place {
    fn inside(self, points_to_null: bool) -> Self {
        Self {
            depth: self.depth + 1,
            points_to_null,
            ..self
        }
    }

    fn in_full(self) -> Self {
        Self {
            shows_unchanged: true,
            ..self
        }
    }

    fn without_null(self) -> Self {
        Self {
            points_to_null: false,
            ..self
        }
    }

    fn hides(self, diff: &Diff) -> bool {
        diff.edit == Edit::Keep && !self.shows_unchanged
    }
}

impl Printer {
    pub(crate) fn for_plan(style: Style) -> Self {
        Self {
            style,
            is_listing: false,
            text: String::new(),
        }
    }

    pub(crate) fn for_state(style: Style) -> Self {
        Self {
            is_listing: true,
            ..Self::for_plan(style)
        }
    }

    /// Continues the current line with a top-level value, and ends the last line.
    pub(crate) fn print(&mut self, diff: &Diff) {
        self.print_showing(diff, self.is_listing);
    }

    /// Like [`Self::print`], and says whether the parts that do not change are shown.
    pub(crate) fn print_showing(&mut self, diff: &Diff, shows_unchanged: bool) {
        let place = Place {
            depth: 0,
            shows_unchanged,
            points_to_null: true,
        };
        self.value(diff, place);
        self.text.push('\n');
    }

    /// Writes the sign of `edit`, then `name = ` with the name padded to `width`.
    pub(crate) fn assignment(&mut self, edit: Edit, name: &str, width: usize) {
        self.sign(edit);
        self.text += name;
        self.spaces(width.saturating_sub(name.chars().count()));
        self.text += " = ";
    }

    fn value(&mut self, diff: &Diff, place: Place) {
        match &diff.shape {
            Shape::Null => {
                self.painted(Paint::Gray, "null");
                return self.forcing_note(diff);
            }
            Shape::Scalar(text) => self.text += text,
            Shape::Sensitive(secret) if secret.is_block => return self.secret_block(diff, place),
            Shape::Sensitive(_) => self.text += "(sensitive value)",
            Shape::Swap(sides) => {
                self.value(&sides[0], place.without_null());
                self.text.push(' ');
                self.painted(Paint::Yellow, "->");
                self.text.push(' ');
                self.value(&sides[1], place);
            }
            Shape::Unknown(was) => {
                if let Some(was) = was {
                    self.value(was, place.without_null());
                    self.text += " -> ";
                }
                self.text += "(known after apply)";
            }
            Shape::Lines(lines) => return self.heredoc(diff, lines, place),
            Shape::Json(inner) => return self.json(diff, inner, place),
            Shape::Collection(kind, members) => {
                return self.collection(diff, *kind, members, place);
            }
            Shape::Block(attributes, blocks) => return self.block(diff, attributes, blocks, place),
        }
        self.null_suffix(diff, place);
        self.forcing_note(diff);
    }

    fn heredoc(&mut self, diff: &Diff, lines: &[(Edit, String)], place: Place) {
        self.text += "<<-EOT";
        self.forcing_note(diff);
        for (edit, line) in lines {
            self.line(place.depth + 1, *edit);
            self.text += line;
        }
        self.close("EOT", place);
        self.null_suffix(diff, place);
    }

    fn json(&mut self, diff: &Diff, inner: &Diff, place: Place) {
        let only_spacing = diff.edit == Edit::Change && inner.edit == Edit::Keep;
        let (note, inside) = match (only_spacing, diff.forces_replacement) {
            (false, _) => ("", place.inside(false)),
            (true, false) => (" # whitespace changes", place.inside(false).in_full()),
            (true, true) => (
                " # whitespace changes force replacement",
                place.inside(false).in_full(),
            ),
        };
        let is_empty = matches!(&inner.shape, Shape::Collection(_, members) if members.is_empty());
        self.text += "jsonencode(";
        if is_empty {
            self.value(inner, inside);
            self.text.extend([")", note]);
        } else {
            self.text += note;
            let edit = if diff.edit == Edit::Change {
                inner.edit
            } else {
                Edit::Keep
            };
            self.line(inside.depth, edit);
            self.value(inner, inside);
        }
        if !only_spacing {
            self.forcing_note(diff);
        }
        if !is_empty {
            self.close(")", place);
            self.null_suffix(diff, place);
        }
    }

    fn collection(&mut self, diff: &Diff, kind: Collection, members: &[Member], place: Place) {
        use Collection::*;
        let (open, close) = match kind {
            List | NestedList | Set => ("[", "]"),
            Object | NestedObject | Map | NestedMap => ("{", "}"),
        };
        self.text += open;
        if members.is_empty() {
            self.text += close;
            self.null_suffix(diff, place);
            return self.forcing_note(diff);
        }
        self.forcing_note(diff);
        let inside = place.inside(kind == NestedObject || kind == Map && diff.edit != Edit::Remove);
        match kind {
            Object | NestedObject => self.attributes(members, inside),
            Map | NestedMap => self.entries(members, kind == Map, inside),
            List => self.elements_in_context(members, inside),
            NestedList | Set => self.elements(members, inside),
        }
        self.close(close, place);
        self.null_suffix(diff, place);
    }

    fn attributes(&mut self, members: &[Member], place: Place) {
        let width = widest(members);
        let mut hidden = 0;
        for member in members {
            if IDENTIFYING.contains(&member.name.as_str()) {
                self.assigned(member, width, place.in_full());
            } else if place.hides(&member.diff) {
                hidden += 1;
            } else {
                self.assigned(member, width, place);
            }
        }
        self.hidden(hidden, "attribute", place);
    }

    fn entries(&mut self, members: &[Member], aligned: bool, place: Place) {
        let width = if aligned { widest(members) } else { 0 };
        let (hidden, shown) = split_hidden(members, place);
        for member in shown {
            self.assigned(member, width, place);
            if let Shape::Collection(Collection::Object | Collection::NestedObject, _) =
                member.diff.shape
            {
                self.text.push(',');
            }
        }
        self.hidden(hidden, "element", place);
    }

    fn elements(&mut self, members: &[Member], place: Place) {
        let (hidden, shown) = split_hidden(members, place);
        for member in shown {
            self.element(&member.diff, place);
        }
        self.hidden(hidden, "element", place);
    }

    /// In a list, the neighbours of an edit are shown in full to say where it is.
    fn elements_in_context(&mut self, members: &[Member], place: Place) {
        let mut hidden = 0;
        for (index, Member { diff, .. }) in members.iter().enumerate() {
            let nearby = &members[index.saturating_sub(1)..members.len().min(index + 2)];
            if nearby.iter().all(|member| place.hides(&member.diff)) {
                hidden += 1;
                continue;
            }
            self.hidden(std::mem::take(&mut hidden), "element", place);
            self.element(
                diff,
                if diff.edit == Edit::Keep {
                    place.in_full()
                } else {
                    place
                },
            );
        }
        self.hidden(hidden, "element", place);
    }

    fn element(&mut self, diff: &Diff, place: Place) {
        self.sensitivity_warning(diff, place);
        self.line(place.depth, diff.edit);
        self.value(diff, place);
        self.text.push(',');
    }

    fn assigned(&mut self, member: &Member, width: usize, place: Place) {
        self.sensitivity_warning(&member.diff, place);
        self.indent(place.depth);
        self.assignment(member.diff.edit, &member.name, width);
        self.value(&member.diff, place);
    }

    fn block(&mut self, diff: &Diff, attributes: &[Member], blocks: &[Vec<Member>], place: Place) {
        if attributes.is_empty() && blocks.is_empty() {
            self.text += "{}";
            return self.forcing_note(diff);
        }
        self.text.push('{');
        self.forcing_note(diff);
        let inside = place.inside(true);
        self.attributes(attributes, inside);
        let mut all_hidden = 0;
        for of_one_type in blocks {
            let (hidden, shown) = split_hidden(of_one_type, inside);
            all_hidden += hidden;
            if !shown.is_empty() && !attributes.is_empty() {
                self.text.push('\n');
            }
            for Member { name, diff } in shown {
                self.sensitivity_warning(diff, inside);
                self.line(inside.depth, diff.edit);
                self.text.extend([name, " "]);
                self.value(diff, inside);
            }
        }
        if all_hidden > 0 {
            self.text.push('\n');
            self.hidden(all_hidden, "block", inside);
        }
        self.close("}", place);
    }

    fn secret_block(&mut self, diff: &Diff, place: Place) {
        self.text.push('{');
        self.forcing_note(diff);
        self.close(
            "  # At least one attribute in this block is (or was) sensitive,",
            place,
        );
        self.close("  # so its contents will not be displayed.", place);
        self.close("}", place);
    }

    fn sensitivity_warning(&mut self, diff: &Diff, place: Place) {
        let Shape::Sensitive(Secret {
            is_block,
            was_sensitive,
            is_sensitive,
            edit,
        }) = diff.shape
        else {
            return;
        };
        if was_sensitive == is_sensitive || diff.edit != Edit::Change {
            return;
        }
        let subject = if is_block { "block" } else { "attribute value" };
        let (first, second) = if is_sensitive {
            (
                "will be marked as sensitive and will not",
                "display in UI output ",
            )
        } else {
            ("will no longer be marked as sensitive", "")
        };
        let warning = self.style.paint(Paint::Yellow, "Warning");
        self.indent(place.depth);
        self.text += &format!("  # {warning}: this {subject} {first}");
        self.indent(place.depth);
        self.text += &format!("  # {second}after applying this change.");
        if edit == Edit::Keep {
            self.text += " The value is unchanged.";
        }
    }

    fn hidden(&mut self, count: usize, noun: &str, place: Place) {
        if count > 0 {
            self.line(place.depth, Edit::Keep);
            let things = counted(count, &format!("unchanged {noun}"));
            self.painted(Paint::Gray, &format!("# ({things} hidden)"));
        }
    }

    fn null_suffix(&mut self, diff: &Diff, place: Place) {
        if diff.edit == Edit::Remove && place.points_to_null {
            self.text.push(' ');
            self.painted(Paint::Gray, "-> null");
        }
    }

    fn forcing_note(&mut self, diff: &Diff) {
        if diff.forces_replacement {
            self.text.push(' ');
            self.painted(Paint::Red, "# forces replacement");
        }
    }

    /// Writes `text` on a new line, level with the start of the value at `place`.
    fn close(&mut self, text: &str, place: Place) {
        self.line(place.depth, Edit::Keep);
        self.text += text;
    }

    fn line(&mut self, depth: usize, edit: Edit) {
        self.indent(depth);
        self.sign(edit);
    }

    fn indent(&mut self, depth: usize) {
        self.text.push('\n');
        self.spaces(4 * depth);
    }

    fn sign(&mut self, edit: Edit) {
        let (paint, sign) = match edit {
            _ if self.is_listing => return,
            Edit::Keep => return self.spaces(4),
            Edit::Add => (Paint::Green, "+"),
            Edit::Remove => (Paint::Red, "-"),
            Edit::Change => (Paint::Yellow, "~"),
        };
        self.spaces(2);
        self.painted(paint, sign);
        self.spaces(1);
    }

    fn spaces(&mut self, count: usize) {
        self.text.extend(std::iter::repeat_n(' ', count));
    }

    fn painted(&mut self, paint: Paint, text: &str) {
        let reset = self.style.reset();
        self.text
            .extend([self.style.code(paint), text, reset, reset]);
    }
}

/// In bytes, as Terraform measures it. Padding counts characters, so the signs still line up.
fn widest(members: &[Member]) -> usize {
    let widths = members.iter().map(|member| member.name.len());
    widths.max().unwrap_or(0)
}

/// How many of `members` are hidden, and the others.
fn split_hidden(members: &[Member], place: Place) -> (usize, Vec<&Member>) {
    let shown: Vec<_> = members
        .iter()
        .filter(|member| !place.hides(&member.diff))
        .collect();
    (members.len() - shown.len(), shown)
}
