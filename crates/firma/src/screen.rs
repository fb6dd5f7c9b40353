//! Keeps a few lines that change below the log, on a terminal.
//!
//! They stand below the cursor, which stays where the log ends. So firma never moves the cursor up
//! to erase, and cannot wipe out what a shell, `sudo` or a credential helper has written there.

use std::cell::RefCell;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};

use firma_view::{Style, Viewport};
use libc::{SIGTSTP, c_int, sighandler_t};
use rustix::termios::{tcgetpgrp, tcgetwinsize};

use crate::arguments::variable;
use crate::front::suffer;

const ERASE_BELOW: &str = "\x1b[J";
const ERASE_REST_OF_LINE: &str = "\x1b[K";
/// Down one row in the same column, scrolling if need be.
const INDEX: &str = "\x1bD";
/// Saves the cursor and turns wrapping off, in case the terminal takes a character for wider.
const LEAVE_LOG: &str = "\x1b7\x1b[?7l";
const BACK_TO_LOG: &str = "\x1b[?7h\x1b8";

/// Whether lines are on the screen. A signal handler reads this.
static IS_DRAWN: AtomicBool = AtomicBool::new(false);

pub(crate) struct Screen {
    /// Whether the shell knows this process by the group of its parent, the [front](crate::front).
    has_front: bool,
    drawn: RefCell<Vec<String>>,
}

impl Screen {
    /// None unless a person may be watching standard output, on a terminal that can move its cursor.
    pub(crate) fn open(has_front: bool) -> Option<Self> {
        let is_set = |name| variable(name).is_some();
        let is_automated = is_set("TF_IN_AUTOMATION")
            || variable("CI").is_some_and(|it| !matches!(it.as_str(), "0" | "false"));
        let shares_with_log = log::max_level() != log::LevelFilter::Off && !is_set("TF_LOG_PATH");
        let is_capable = variable("TERM").is_some_and(|it| it != "dumb");
        if is_automated || shares_with_log || !is_capable || tcgetpgrp(io::stdout()).is_err() {
            return None;
        }
        if heed_suspension() == libc::SIG_IGN {
            // SAFETY: this installs no handler.
            unsafe { libc::signal(SIGTSTP, libc::SIG_IGN) };
        }
        let drawn = RefCell::default();
        Some(Self { has_front, drawn })
    }

    /// None while the job is in the background, where the screen is someone else's.
    pub(crate) fn viewport(&self, style: Style) -> Option<Viewport> {
        let foreground = tcgetpgrp(io::stdout()).ok()?.as_raw_nonzero().get();
        // SAFETY: none of these calls touches memory.
        let (own, parents) = unsafe { (libc::getpgrp(), libc::getpgid(libc::getppid())) };
        let size = tcgetwinsize(io::stdout()).ok()?;
        (foreground == own || self.has_front && foreground == parents).then_some(Viewport {
            style: Style {
                width: size.ws_col.into(),
                ..style
            },
            rows: size.ws_row.into(),
        })
    }

    pub(crate) fn is_drawn(&self) -> bool {
        IS_DRAWN.load(Ordering::SeqCst)
    }

    /// What to write so that the log goes on with `text`, and `lines` stand below it.
    pub(crate) fn update(&self, text: &str, lines: Vec<String>) -> String {
        let was_drawn = IS_DRAWN.swap(!lines.is_empty(), Ordering::SeqCst);
        if was_drawn && text.is_empty() && lines == *self.drawn.borrow() {
            return String::new();
        }
        // Drawing over the old lines, where that will do, does not flicker.
        let erases = was_drawn && (!text.is_empty() || lines.is_empty());
        let mut output = [if erases { ERASE_BELOW } else { "" }, text].concat();
        if !lines.is_empty() {
            // Someone else's prompt may have brought the cursor down onto an old line.
            output += ERASE_REST_OF_LINE;
            output += &INDEX.repeat(lines.len());
            output += &format!("\x1b[{}A{LEAVE_LOG}", lines.len());
            for line in &lines {
                output.extend(["\r", INDEX, line, ERASE_REST_OF_LINE]);
            }
            output.extend([ERASE_BELOW, BACK_TO_LOG]);
        }
        self.drawn.replace(lines);
        output
    }
}

/// Returns the disposition that there was before.
fn heed_suspension() -> sighandler_t {
    // SAFETY: the handler makes only async-signal-safe calls.
    unsafe { libc::signal(SIGTSTP, suspend as extern "C" fn(c_int) as sighandler_t) }
}

/// Leaves a clean screen to the shell, and then stops as Ctrl-Z would have.
extern "C" fn suspend(_: c_int) {
    // SAFETY: the text outlives the write, and the other call installs no handler.
    unsafe {
        if IS_DRAWN.swap(false, Ordering::SeqCst) {
            libc::write(1, ERASE_BELOW.as_ptr().cast(), ERASE_BELOW.len());
        }
        libc::signal(SIGTSTP, libc::SIG_DFL);
    }
    suffer(SIGTSTP);
    heed_suspension();
}
