//! `firma completions`: the line that makes a shell [ask firma](crate::completion) for words.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use firma_syntax::{Diagnostic, Diagnostics};

use super::{Execute, Outcome};
use crate::arguments::variable;
use crate::context::Context;

#[derive(Debug, clap::Args)]
pub(crate) struct Completions {
    /// The shell
    #[arg(required_unless_present_any = ["install", "uninstall"])]
    shell: Option<Shell>,
    /// Add the line to the shell's startup file, or to that of each shell that has one
    #[arg(long, conflicts_with = "uninstall")]
    install: bool,
    /// Remove the line again
    #[arg(long)]
    uninstall: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
}

impl Shell {
    fn line(self) -> String {
        let template = match self {
            Self::Bash => "complete -o default -C NAME NAME",
            Self::Zsh => {
                "_NAME() { local found=(${(f)\"$(COMP_LINE=\"${words[1,CURRENT]}\" NAME)\"}); \
                 compadd -a found || { compset -P '-*='; _files } }; \
                 (( $+functions[compdef] )) || { autoload -Uz compinit; compinit -i }; \
                 compdef _NAME NAME"
            }
            Self::Fish => {
                "complete -c NAME -f -a '(COMP_LINE=(commandline -cp) NAME | string match -r .+; \
                 or __fish_complete_path (commandline -ct))'"
            }
        };
        template.replace("NAME", crate::name::program())
    }

    /// The file for the line, and whether there are signs that the user has this shell.
    fn startup_file(self, home: &Path) -> (PathBuf, bool) {
        let folder = |name, default| variable(name).map_or(default, PathBuf::from);
        let file = match self {
            // A terminal on macOS starts login shells, which do not read `.bashrc`.
            Self::Bash if cfg!(target_os = "macos") => home.join(".bash_profile"),
            Self::Bash => home.join(".bashrc"),
            Self::Zsh => folder("ZDOTDIR", home.into()).join(".zshrc"),
            Self::Fish => {
                let own = folder("XDG_CONFIG_HOME", home.join(".config")).join("fish");
                let file = format!("completions/{}.fish", crate::name::program());
                return (own.join(file), own.is_dir());
            }
        };
        (file.clone(), file.exists())
    }
}

impl Completions {
    fn edit_startup_files(&self, context: &Context) -> Result<(), Diagnostic> {
        let failed = |detail| Diagnostic::error("Cannot set up completion", detail);
        let home = context.folder.locations.home.as_deref();
        let home = home.ok_or_else(|| failed("HOME is not set.".to_owned()))?;
        let mut shells = Vec::from_iter(self.shell);
        if shells.is_empty() {
            shells.extend(
                Shell::value_variants()
                    .iter()
                    .filter(|it| it.startup_file(home).1),
            );
        }
        if shells.is_empty() && self.install {
            let detail = format!(
                "{} has no startup file of bash, zsh or fish.",
                home.display()
            );
            let hint = "Name your shell, as in \"firma completions -install zsh\".";
            return Err(failed(detail).hint(hint));
        }
        for shell in shells {
            let (file, _) = shell.startup_file(home);
            let changed = set_line(&file, &shell.line(), self.install)
                .map_err(|error| failed(format!("Cannot change {}: {error}.", file.display())))?;
            let file = file.display();
            context.terminal.print(&match (self.install, changed) {
                (true, true) => format!("Added a line to {file}. New shells will use it.\n"),
                (true, false) => format!("{file} has the line already.\n"),
                (false, true) => format!("Removed the line from {file}.\n"),
                (false, false) => format!("{file} does not have the line.\n"),
            });
        }
        Ok(())
    }
}

/// Makes `file` have `line` or not, and tells whether that changed it. All its other bytes stay.
fn set_line(file: &Path, line: &str, wanted: bool) -> io::Result<bool> {
    let text = match fs::read(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        text => text?,
    };
    let lines = text.split_inclusive(|byte| *byte == b'\n');
    let others: Vec<_> = lines
        .filter(|it| it.trim_ascii() != line.as_bytes())
        .collect();
    let others = others.concat();
    if (others != text) == wanted {
        return Ok(false);
    }
    if wanted {
        fs::create_dir_all(file.parent().unwrap_or(file))?;
        let gap = if text.last().is_some_and(|it| *it != b'\n') {
            "\n"
        } else {
            ""
        };
        let mut end = fs::OpenOptions::new()
            .create(true)
            .append(true)
            .open(file)?;
        writeln!(end, "{gap}{line}")?;
    } else {
        // A startup file is often a link into a repository.
        let file = file.canonicalize()?;
        let mut new = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(&file))?;
        new.write_all(&others)?;
        new.as_file()
            .set_permissions(file.metadata()?.permissions())?;
        new.persist(file)?;
    }
    Ok(true)
}

impl Execute for Completions {
    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        match self.shell.filter(|_| !self.install && !self.uninstall) {
            Some(shell) => context.terminal.print(&(shell.line() + "\n")),
            None => diagnostics.take(self.edit_startup_files(context))?,
        }
        Some(Outcome::Done)
    }
}
