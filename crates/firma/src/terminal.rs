//! Standard output and standard error. Writing to them never panics, and never stops a run.

use std::cell::{Cell, RefCell};
use std::io::{self, ErrorKind, Write};

use firma_syntax::{Diagnostic, Diagnostics};
use firma_view::{Paint, Style, Viewport, json};

use crate::arguments::{Showing, Wording, variable};
use crate::json_file::JsonFile;
use crate::screen::Screen;

/// Output is written when this much has gathered, and otherwise by [`Terminal::flush`].
const BUFFER_BYTES: usize = 32 << 10;

pub(crate) struct Terminal {
    pub(crate) style: Style,
    wording: Wording,
    showing: Showing,
    /// Whether standard output takes nothing but the events of `-json`.
    events: bool,
    json_file: Option<JsonFile>,
    /// Whether what is being printed has been told as events already.
    is_told: Cell<bool>,
    /// Whether standard output is kept for one document.
    reserved: Cell<bool>,
    screen: Option<Screen>,
    pending: RefCell<String>,
    /// Why standard output takes no more.
    broken: RefCell<Option<io::Error>>,
    failed: Cell<bool>,
}

impl Terminal {
    /// Like Terraform, firma keeps its colours in a pipe, where CI systems show them.
    pub(crate) fn new(no_color: bool, wording: Wording, showing: Showing) -> Self {
        let size = rustix::termios::tcgetwinsize(io::stdout()).ok();
        let columns = size
            .map(|size| usize::from(size.ws_col))
            .filter(|columns| *columns > 0);
        Self {
            style: Style {
                color: !no_color && variable("NO_COLOR").is_none(),
                width: columns.unwrap_or(Style::PLAIN.width),
                reveals: showing.disclosure.show_sensitive,
            },
            wording,
            showing,
            events: false,
            json_file: None,
            is_told: Cell::new(false),
            reserved: Cell::new(false),
            screen: None,
            pending: RefCell::default(),
            broken: RefCell::default(),
            failed: Cell::new(false),
        }
    }

    pub(crate) fn bold(&self, text: &str) -> String {
        self.style.paint(Paint::Bold, text)
    }

    /// From now on, all text and diagnostics become events.
    pub(crate) fn start_events(&mut self) {
        (self.events, self.style) = (true, Style::PLAIN);
        self.write(&json::version());
    }

    /// From now on, `file` gets what `-json` would print.
    pub(crate) fn copy_into(&mut self, file: JsonFile) {
        self.json_file = Some(file);
        self.emit(&json::version());
    }

    /// Whether the text leaves out the lines of progress.
    pub(crate) fn is_concise(&self) -> bool {
        self.showing.concise && !self.events
    }

    pub(crate) fn streams_events(&self) -> bool {
        self.events
    }

    fn events_file(&self) -> Option<&JsonFile> {
        self.json_file.as_ref().filter(|it| !it.is_document)
    }

    /// Whether events go anywhere.
    pub(crate) fn takes_events(&self) -> bool {
        self.events || self.events_file().is_some()
    }

    /// Writes whole lines of events, wherever those go.
    pub(crate) fn emit(&self, lines: &str) {
        match self.events_file() {
            Some(file) => file.write(lines),
            None if self.events => self.write(lines),
            None => {}
        }
    }

    /// Tells one thing in each form that is wanted. What `print` prints makes no further events.
    pub(crate) fn tell(&self, print: impl FnOnce(), events: impl FnOnce() -> String) {
        let was_told = self.is_told.replace(true);
        if self.takes_events() && !was_told {
            self.emit(&events());
        }
        if !self.events {
            print();
        }
        self.is_told.set(was_told);
    }

    /// Gives the file of `-json-into` its document, if there is such a file.
    pub(crate) fn copy_document<E>(
        &self,
        make: impl FnOnce() -> Result<String, E>,
    ) -> Result<(), E> {
        match &self.json_file {
            Some(file) => make().map(|text| file.write(&text)),
            None => Ok(()),
        }
    }

    /// From now on, all but [`Self::write_document`] goes to standard error.
    pub(crate) fn reserve(&self) {
        self.flush();
        self.reserved.set(true);
    }

    /// Ends [`Self::reserve`].
    pub(crate) fn release(&self) {
        self.flush();
        self.reserved.set(false);
    }

    pub(crate) fn is_reserved(&self) -> bool {
        self.reserved.get()
    }

    /// Makes room for the live view, if this is the place for one.
    pub(crate) fn open_screen(&mut self, has_front: bool) {
        if !self.is_concise() {
            self.screen = Screen::open(has_front);
        }
    }

    fn screen(&self) -> Option<&Screen> {
        self.screen.as_ref().filter(|_| !self.is_reserved())
    }

    pub(crate) fn has_screen(&self) -> bool {
        self.screen().is_some()
    }

    /// Whether the live view is on the screen now.
    pub(crate) fn is_live(&self) -> bool {
        self.screen().is_some_and(Screen::is_drawn)
    }

    /// Prints text for people.
    pub(crate) fn print(&self, text: &str) {
        self.tell(|| self.write(text), || json::log(text));
    }

    /// Prints a line that marks a stage of `init`, which programs know by its `code`.
    pub(crate) fn announce(&self, code: &str, text: &str) {
        let print = || self.write(&format!("{text}\n"));
        self.tell(print, || json::init_output(code, text));
        self.flush();
    }

    /// Prints `text` as it is.
    pub(crate) fn write(&self, text: &str) {
        self.pending.borrow_mut().push_str(text);
        if self.pending.borrow().len() >= BUFFER_BYTES {
            self.flush();
        }
    }

    /// Prints `text` wrapped to the width, after an empty line.
    pub(crate) fn paragraph(&self, text: &str) {
        self.print(&format!("\n{}\n", self.style.wrap(text).trim_end()));
    }

    /// Writes what has gathered, and takes the live view off the screen.
    pub(crate) fn flush(&self) {
        self.flush_above(|_| Vec::new());
    }

    /// Writes what has gathered. On a screen, the lines of `frame` then stand below it.
    pub(crate) fn flush_above(&self, frame: impl FnOnce(Viewport) -> Vec<String>) {
        let text = self.pending.take();
        match self.screen() {
            Some(screen) => {
                let lines = screen.viewport(self.style).map(frame);
                self.send(&screen.update(&text, lines.unwrap_or_default()));
            }
            None if self.is_reserved() => _ = io::stderr().write_all(text.as_bytes()),
            None => self.send(&text),
        }
    }

    /// Writes what standard output is reserved for.
    pub(crate) fn write_document(&self, text: &str) {
        self.flush();
        self.send(text);
    }

    fn send(&self, text: &str) {
        if !text.is_empty() && self.broken.borrow().is_none() {
            let mut stdout = io::stdout().lock();
            let written = stdout
                .write_all(text.as_bytes())
                .and_then(|()| stdout.flush());
            self.broken.replace(written.err());
        }
    }

    /// Writes to standard error, and makes the run count as failed.
    pub(crate) fn fail(&self, text: &str) {
        self.failed.set(true);
        self.aside(text);
    }

    /// Writes to standard error, where it does not mix with what a program reads.
    pub(crate) fn aside(&self, text: &str) {
        self.flush();
        let _ = io::stderr().write_all(text.as_bytes());
    }

    /// Shows the diagnostics and empties the list. Warnings go to standard output, as Terraform's.
    pub(crate) fn report(&self, diagnostics: &mut Diagnostics) {
        let diagnostics: Diagnostics = (std::mem::take(diagnostics).into_iter())
            .filter(|it| self.showing.wants(it))
            .collect();
        (self.failed).set(self.failed.get() || diagnostics.has_errors());
        self.tell(
            || self.print_all(&diagnostics),
            || json::diagnostics(&diagnostics),
        );
    }

    fn print_all(&self, diagnostics: &Diagnostics) {
        let merged = firma_view::consolidate(diagnostics, self.wording.merging());
        if self.wording.compact_warnings && !merged.is_empty() && !diagnostics.has_errors() {
            return self.print(&firma_view::compact_warnings(diagnostics, self.style));
        }
        for diagnostic in &merged {
            let text = firma_view::diagnostic(diagnostic, self.style);
            if diagnostic.is_error() {
                self.fail(&text)
            } else {
                self.print(&text)
            }
        }
    }

    /// Shows one diagnostic at once, where it does not mix with what a program reads.
    pub(crate) fn notify(&self, diagnostic: Diagnostic) {
        match self.events || diagnostic.is_error() {
            true => self.report(&mut diagnostic.into()),
            false => self.tell(
                || self.aside(&firma_view::diagnostic(&diagnostic, self.style)),
                || json::diagnostics(std::slice::from_ref(&diagnostic)),
            ),
        }
    }

    /// Writes what is left, and says whether the run was free of errors. A reader that has gone
    /// away is no error: it has read all that it wants.
    pub(crate) fn close(&self) -> bool {
        self.flush();
        if let Some(error) = self
            .broken
            .take()
            .filter(|it| it.kind() != ErrorKind::BrokenPipe)
        {
            let detail = format!("Part of the output was lost: {error}.");
            self.report(&mut Diagnostic::error("Failed to write the output", detail).into());
        }
        let lost = self.json_file.as_ref().and_then(JsonFile::failure);
        self.report(&mut lost.into_iter().collect());
        !self.failed.get()
    }
}
