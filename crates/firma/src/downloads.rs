//! Tells of installing: a line for each step, and on a terminal a bar for each download.

use std::collections::HashMap;

use firma_install::{Event, Transfer, Trust};
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use crate::terminal::Terminal;

const BAR: &str = "  {msg} [{bar:24}] {bytes}/{total_bytes}, {bytes_per_sec}";
const COUNTER: &str = "  {msg} {bytes}, {bytes_per_sec}";

pub(crate) struct Downloads<'a> {
    terminal: &'a Terminal,
    /// It draws on standard error, and only if that is a terminal.
    screen: MultiProgress,
    bars: HashMap<String, ProgressBar>,
}

impl<'a> Downloads<'a> {
    pub(crate) fn new(terminal: &'a Terminal) -> Self {
        Self {
            terminal,
            screen: MultiProgress::new(),
            bars: HashMap::new(),
        }
    }

    pub(crate) fn tell(&mut self, event: Event) {
        match event {
            Event::Transfer(name, state) => self.advance(name, state),
            Event::LockFileCreated => {
                let text = "\nThe new file .terraform.lock.hcl records these versions. Commit it.";
                self.terminal.announce("lock_info", text);
            }
            Event::LockFileUpdated => {
                let text = "\nThe file .terraform.lock.hcl has changed. Review it, and commit it.";
                self.terminal
                    .announce("dependencies_lock_changes_info", text);
            }
            Event::OwnLockFileChanged => {
                let text = "\nThe file .firma.lock.hcl, for checksums that .terraform.lock.hcl lacks, has \
                            changed. Review it, and commit it.";
                self.terminal
                    .announce("dependencies_lock_changes_info", text);
            }
            step => self.screen.suspend(|| {
                self.terminal.print(&describe(&step).unwrap_or_default());
                self.terminal.flush();
            }),
        }
    }

    fn advance(&mut self, name: String, state: Transfer) {
        let Transfer::At(done, total) = state else {
            self.bars
                .remove(&name)
                .inspect(|bar| bar.finish_and_clear());
            return;
        };
        let bar = self.bars.entry(name).or_insert_with_key(|name| {
            let style = ProgressStyle::with_template(total.map_or(COUNTER, |_| BAR));
            let style = style
                .expect("the templates are valid")
                .progress_chars("=> ");
            let bar = self.screen.add(ProgressBar::new(total.unwrap_or(0)));
            bar.with_style(style).with_message(name.clone())
        });
        bar.set_position(done);
    }
}

fn describe(event: &Event) -> Option<String> {
    let line = match event {
        Event::BuiltIn(source) => format!("- {source} is built in to firma"),
        Event::Finding(source, constraints) if constraints.is_empty() => {
            format!("- Finding latest version of {}...", source.short())
        }
        Event::Finding(source, constraints) => {
            let name = source.short();
            format!("- Finding {name} versions matching \"{constraints}\"...")
        }
        Event::Reusing(source) => {
            let name = source.short();
            format!("- Reusing previous version of {name} from the dependency lock file")
        }
        Event::AlreadyInstalled(source, version) => {
            format!("- Using previously-installed {} v{version}", source.short())
        }
        Event::Installing(source, version) => {
            format!("- Installing {} v{version}...", source.short())
        }
        Event::Installed(source, version, trust) => {
            format!(
                "- Installed {} v{version} ({})",
                source.short(),
                vouch(trust)
            )
        }
        Event::Cached(source, version) => {
            format!(
                "- Using {} v{version} from the shared cache directory",
                source.short()
            )
        }
        Event::Fetching(source, version, platform) => {
            format!("- Fetching {} {version} for {platform}...", source.short())
        }
        Event::Fetched(source, version, platform, trust) => {
            format!(
                "- Retrieved {} {version} for {platform} ({})",
                source.short(),
                vouch(trust)
            )
        }
        Event::Downloading {
            key,
            package,
            version,
        } => match version {
            Some(version) => format!("Downloading {package} {version} for {key}..."),
            None => format!("Downloading {package} for {key}..."),
        },
        Event::Module { key, dir } => format!("- {key} in {dir}"),
        Event::Transfer(..)
        | Event::LockFileCreated
        | Event::LockFileUpdated
        | Event::OwnLockFileChanged => return None,
    };
    Some(line + "\n")
}

fn vouch(trust: &Trust) -> String {
    match trust {
        Trust::Unauthenticated => "unauthenticated".into(),
        Trust::Checksum => "verified checksum".into(),
        Trust::Signed(key) => format!("signed, key ID {key}"),
    }
}
