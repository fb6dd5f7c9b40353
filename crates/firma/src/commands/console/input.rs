//! The entries of a console: lines, joined while a bracket or a heredoc is open.

use std::io;
use std::sync::mpsc;

use firma_syntax::{Diagnostic, Openings};
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;
use tokio::sync::oneshot;

type Entry = Result<Option<String>, ReadlineError>;

/// A read cannot be cancelled, so it is made on a thread that nothing waits for.
pub(super) struct Input(mpsc::Sender<oneshot::Sender<Entry>>);

impl Input {
    pub(super) fn start(is_interactive: bool) -> Self {
        let (sender, requests) = mpsc::channel::<oneshot::Sender<Entry>>();
        std::thread::spawn(move || {
            let mut editor = is_interactive.then(DefaultEditor::new).and_then(Result::ok);
            for request in requests {
                let _ = request.send(read_entry(&mut editor));
            }
        });
        Self(sender)
    }

    /// The next entry, or `None` at the end of the input.
    pub(super) async fn next(&mut self) -> Result<Option<String>, Diagnostic> {
        let (request, entry) = oneshot::channel();
        let _ = self.0.send(request);
        entry.await.unwrap_or(Ok(None)).map_err(|error| {
            Diagnostic::error(
                "Failed to read the input",
                format!("Cannot read a line: {error}."),
            )
        })
    }
}

fn read_entry(editor: &mut Option<DefaultEditor>) -> Entry {
    let (mut entry, mut openings) = (String::new(), Openings::default());
    loop {
        let prompt = if entry.is_empty() { "> " } else { ": " };
        let Some(line) = read_line(editor, prompt)? else {
            return Ok((!entry.is_empty()).then_some(entry));
        };
        let line = line + "\n";
        entry += &line;
        // On a terminal, an empty line is the way out of a bracket that was opened by mistake.
        let gives_up = editor.is_some() && line.trim().is_empty();
        if !openings.remain_after(&line) || gives_up {
            return Ok(Some(entry));
        }
    }
}

fn read_line(editor: &mut Option<DefaultEditor>, prompt: &str) -> Entry {
    let Some(editor) = editor else {
        return Ok(io::stdin().lines().next().transpose()?);
    };
    match editor.readline(prompt) {
        Ok(line) => editor.add_history_entry(&line).map(|_| Some(line)),
        Err(ReadlineError::Eof | ReadlineError::Interrupted) => Ok(None),
        Err(error) => Err(error),
    }
}
