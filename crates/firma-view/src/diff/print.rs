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
struct Position {
    depth: usize,
    shows_unchanged: bool,
    /// Whether a value that is removed ends in `-> null`.
    points_to_null: bool,
}

impl Position {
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
        let position = Position {
            depth: 0,
            shows_unchanged,
            points_to_null: true,
        };
        self.value(diff, position);
        self.text.push('\n');
    }

    /// Writes the sign of `edit`, then `name = ` with the name padded to `width`.
    pub(crate) fn assignment(&mut self, edit: Edit, name: &str, width: usize) {
        self.sign(edit);
        self.text += name;
        self.spaces(width.saturating_sub(name.chars().count()));
        self.text += " = ";
    }

    fn value(&mut self, diff: &Diff, position: Position) {
        match &diff.shape {
            Shape::Null => {
                self.painted(Paint::Gray, "null");
                return self.forcing_note(diff);
            }
            Shape::Scalar(text) => self.text += text,
            Shape::Sensitive(secret) if secret.is_block => {
                return self.secret_block(diff, position);
            }
            Shape::Sensitive(_) => self.text += "(sensitive value)",
            Shape::Swap(sides) => {
                self.value(&sides[0], position.without_null());
                self.text.push(' ');
                self.painted(Paint::Yellow, "->");
                self.text.push(' ');
                self.value(&sides[1], position);
            }
            Shape::Unknown(was) => {
                if let Some(was) = was {
                    self.value(was, position.without_null());
                    self.text += " -> ";
                }
                self.text += "(known after apply)";
            }
            Shape::Lines(lines) => return self.heredoc(diff, lines, position),
            Shape::Json(inner) => return self.json(diff, inner, position),
            Shape::Collection(kind, members) => {
                return self.collection(diff, *kind, members, position);
            }
            Shape::Block(attributes, blocks) => {
                return self.block(diff, attributes, blocks, position);
            }
        }
        self.null_suffix(diff, position);
        self.forcing_note(diff);
    }

    fn heredoc(&mut self, diff: &Diff, lines: &[(Edit, String)], position: Position) {
        self.text += "<<-EOT";
        self.forcing_note(diff);
        for (edit, line) in lines {
            self.line(position.depth + 1, *edit);
            self.text += line;
        }
        self.close("EOT", position);
        self.null_suffix(diff, position);
    }

    fn json(&mut self, diff: &Diff, inner: &Diff, position: Position) {
        let only_spacing = diff.edit == Edit::Change && inner.edit == Edit::Keep;
        let (note, inside) = match (only_spacing, diff.forces_replacement) {
            (false, _) => ("", position.inside(false)),
            (true, false) => (" # whitespace changes", position.inside(false).in_full()),
            (true, true) => (
                " # whitespace changes force replacement",
                position.inside(false).in_full(),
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
            self.close(")", position);
            self.null_suffix(diff, position);
        }
    }

    fn collection(
        &mut self,
        diff: &Diff,
        kind: Collection,
        members: &[Member],
        position: Position,
    ) {
        use Collection::*;
        let (open, close) = match kind {
            List | NestedList | Set => ("[", "]"),
            Object | NestedObject | Map | NestedMap => ("{", "}"),
        };
        self.text += open;
        if members.is_empty() {
            self.text += close;
            self.null_suffix(diff, position);
            return self.forcing_note(diff);
        }
        self.forcing_note(diff);
        let inside =
            position.inside(kind == NestedObject || kind == Map && diff.edit != Edit::Remove);
        match kind {
            Object | NestedObject => self.attributes(members, inside),
            Map | NestedMap => self.entries(members, kind == Map, inside),
            List => self.elements_in_context(members, inside),
            NestedList | Set => self.elements(members, inside),
        }
        self.close(close, position);
        self.null_suffix(diff, position);
    }

    fn attributes(&mut self, members: &[Member], position: Position) {
        let width = widest(members);
        let mut hidden = 0;
        for member in members {
            if IDENTIFYING.contains(&member.name.as_str()) {
                self.assigned(member, width, position.in_full());
            } else if position.hides(&member.diff) {
                hidden += 1;
            } else {
                self.assigned(member, width, position);
            }
        }
        self.hidden(hidden, "attribute", position);
    }

    fn entries(&mut self, members: &[Member], aligned: bool, position: Position) {
        let width = if aligned { widest(members) } else { 0 };
        let (hidden, shown) = split_hidden(members, position);
        for member in shown {
            self.assigned(member, width, position);
            if let Shape::Collection(Collection::Object | Collection::NestedObject, _) =
                member.diff.shape
            {
                self.text.push(',');
            }
        }
        self.hidden(hidden, "element", position);
    }

    fn elements(&mut self, members: &[Member], position: Position) {
        let (hidden, shown) = split_hidden(members, position);
        for member in shown {
            self.element(&member.diff, position);
        }
        self.hidden(hidden, "element", position);
    }

    /// In a list, the neighbours of an edit are shown in full to say where it is.
    fn elements_in_context(&mut self, members: &[Member], position: Position) {
        let mut hidden = 0;
        for (index, Member { diff, .. }) in members.iter().enumerate() {
            let nearby = &members[index.saturating_sub(1)..members.len().min(index + 2)];
            if nearby.iter().all(|member| position.hides(&member.diff)) {
                hidden += 1;
                continue;
            }
            self.hidden(std::mem::take(&mut hidden), "element", position);
            self.element(
                diff,
                if diff.edit == Edit::Keep {
                    position.in_full()
                } else {
                    position
                },
            );
        }
        self.hidden(hidden, "element", position);
    }

    fn element(&mut self, diff: &Diff, position: Position) {
        self.sensitivity_warning(diff, position);
        self.line(position.depth, diff.edit);
        self.value(diff, position);
        self.text.push(',');
    }

    fn assigned(&mut self, member: &Member, width: usize, position: Position) {
        self.sensitivity_warning(&member.diff, position);
        self.indent(position.depth);
        self.assignment(member.diff.edit, &member.name, width);
        self.value(&member.diff, position);
    }

    fn block(
        &mut self,
        diff: &Diff,
        attributes: &[Member],
        blocks: &[Vec<Member>],
        position: Position,
    ) {
        if attributes.is_empty() && blocks.is_empty() {
            self.text += "{}";
            return self.forcing_note(diff);
        }
        self.text.push('{');
        self.forcing_note(diff);
        let inside = position.inside(true);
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
        self.close("}", position);
    }

    fn secret_block(&mut self, diff: &Diff, position: Position) {
        self.text.push('{');
        self.forcing_note(diff);
        self.close(
            "  # At least one attribute in this block is (or was) sensitive,",
            position,
        );
        self.close("  # so its contents will not be displayed.", position);
        self.close("}", position);
    }

    fn sensitivity_warning(&mut self, diff: &Diff, position: Position) {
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
        self.indent(position.depth);
        self.text += &format!("  # {warning}: this {subject} {first}");
        self.indent(position.depth);
        self.text += &format!("  # {second}after applying this change.");
        if edit == Edit::Keep {
            self.text += " The value is unchanged.";
        }
    }

    fn hidden(&mut self, count: usize, noun: &str, position: Position) {
        if count > 0 {
            self.line(position.depth, Edit::Keep);
            let things = counted(count, &format!("unchanged {noun}"));
            self.painted(Paint::Gray, &format!("# ({things} hidden)"));
        }
    }

    fn null_suffix(&mut self, diff: &Diff, position: Position) {
        if diff.edit == Edit::Remove && position.points_to_null {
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

    /// Writes `text` on a new line, level with the start of the value at `position`.
    fn close(&mut self, text: &str, position: Position) {
        self.line(position.depth, Edit::Keep);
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
fn split_hidden(members: &[Member], position: Position) -> (usize, Vec<&Member>) {
    let shown: Vec<_> = members
        .iter()
        .filter(|member| !position.hides(&member.diff))
        .collect();
    (members.len() - shown.len(), shown)
}
