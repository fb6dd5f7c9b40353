//! Cloning with the user's own `git`, so that its keys, helpers and rewrites all apply.
//!
//! No part of a source reaches git or ssh where it could be read as an option.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::Stdio;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{fs, thread};

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use tempfile::NamedTempFile;

use super::address::{Address, redact_source};
use crate::remote::printable;
use crate::{Locations, files};

const WAITS: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];

/// What git says when another try may help.
const PASSING_TROUBLES: [&str; 7] = [
    "Connection reset",
    "Connection timed out",
    "Empty reply from server",
    "early EOF",
    "RPC failed",
    "returned error: 429",
    "returned error: 50",
];

/// Set in a git hook, these would turn each command on the user's own repository.
const REPOSITORY_VARIABLES: [&str; 6] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_COMMON_DIR",
    "GIT_NAMESPACE",
];

/// Held on a terminal, where two clones could ask for a password at once.
static TERMINAL: Mutex<()> = Mutex::new(());

pub(super) fn clone(
    locations: &Locations,
    mut address: Address<'_>,
    target: &Path,
) -> Result<(), String> {
    let reference = address.take("ref");
    let depth = address
        .take("depth")
        .map(|it| it.parse::<u32>())
        .transpose();
    let depth = depth.map_err(|_| "its depth is not a whole number")?;
    let key = address
        .take("sshkey")
        .map(|it| key_file(locations, &it))
        .transpose()?;
    check_url(address.place)?;
    if reference.as_ref().is_some_and(|it| it.starts_with('-')) {
        return Err("a ref cannot start with a dash".into());
    }
    if locations.offline && !address.place.starts_with("file://") {
        return Err("FIRMA_OFFLINE forbids using the network".into());
    }
    let checkout = Checkout {
        locations,
        url: address.text(),
        reference,
        depth: depth.filter(|it| *it > 0).map(|it| format!("--depth={it}")),
        key,
        target,
    };
    let take_turn = || TERMINAL.lock().unwrap_or_else(PoisonError::into_inner);
    let _turn = io::stdin().is_terminal().then(take_turn);
    let mut waits = WAITS.into_iter();
    loop {
        let Err(reason) = checkout.make() else {
            return Ok(());
        };
        let may_pass = PASSING_TROUBLES.iter().any(|it| reason.contains(it));
        thread::sleep(waits.next().filter(|_| may_pass).ok_or(reason)?);
    }
}

fn check_url(url: &str) -> Result<(), String> {
    let decoded = percent_decode_str(url).decode_utf8_lossy();
    let (scheme, rest) = decoded.split_once(':').unwrap_or_default();
    if matches!(&*scheme.to_lowercase(), "ext" | "fd") {
        return Err(format!(
            "git's {scheme} transport runs commands, and is not allowed"
        ));
    }
    let authority = rest.trim_start_matches([':', '/']).split('/').next();
    let mut names = authority.unwrap_or_default().split('@');
    if names.any(|name| name.trim_start_matches('[').starts_with('-')) {
        return Err("a host or a user cannot start with a dash".into());
    }
    Ok(())
}

/// The file is readable by its owner alone.
fn key_file(locations: &Locations, base64: &str) -> Result<NamedTempFile, String> {
    // A plus sign that was not escaped has been read as a space.
    let key = BASE64_STANDARD.decode(base64.replace(' ', "+"));
    let key = key.map_err(|_| "its sshkey is not in Base64")?;
    let write = || {
        let mut file = NamedTempFile::new_in(locations.environment.temporary_folder())?;
        file.write_all(&key).map(|()| file)
    };
    write().map_err(|error| format!("its sshkey cannot be stored: {error}"))
}

struct Checkout<'a> {
    locations: &'a Locations,
    url: String,
    reference: Option<String>,
    /// The option.
    depth: Option<String>,
    key: Option<NamedTempFile>,
    target: &'a Path,
}

impl Checkout<'_> {
    fn make(&self) -> Result<(), String> {
        let emptied = files::if_present(fs::remove_dir_all(self.target));
        (emptied.and_then(|_| fs::create_dir(self.target))).map_err(|error| error.to_string())?;
        let depth = self.depth.as_deref();
        let clone = ["clone", "--quiet", "--origin=origin"];
        let source = ["--", &self.url, "."];
        match (self.reference.as_deref(), depth) {
            (None, _) => drop(self.git(&[&clone, depth.as_slice(), &source])?),
            (Some(reference), None) => {
                self.git(&[&clone, &["--no-checkout"], &source])?;
                self.git(&[&[
                    "checkout",
                    "--quiet",
                    "--detach",
                    &self.commit(reference)?,
                    "--",
                ]])?;
            }
            // Unlike a shallow clone, a shallow fetch can name a commit.
            (Some(reference), Some(depth)) => {
                self.git(&[&["init", "--quiet"]])?;
                self.git(&[&["remote", "add", "--", "origin", &self.url]])?;
                self.git(&[&["fetch", "--quiet", depth, "--", "origin", reference]])?;
                self.git(&[&["checkout", "--quiet", "--detach", "FETCH_HEAD", "--"]])?;
            }
        }
        if self.target.join(".gitmodules").exists() {
            let update = ["submodule", "--quiet", "update", "--init", "--recursive"];
            self.git(&[&update, depth.as_slice()])?;
        }
        Ok(())
    }

    /// The commit that a tag, a branch or a commit's id names.
    fn commit(&self, reference: &str) -> Result<String, String> {
        let found = ["", "refs/remotes/origin/"].iter().find_map(|prefix| {
            let name = format!("{prefix}{reference}^{{commit}}");
            self.git(&[&["rev-parse", "--quiet", "--verify", &name]])
                .ok()
        });
        found.ok_or(format!("it has no tag, branch or commit {reference:?}"))
    }

    /// The output of git, run with all these words.
    fn git(&self, words: &[&[&str]]) -> Result<String, String> {
        let mut command = self.locations.environment.command("git");
        command
            .args(["-c", "protocol.ext.allow=never"])
            .args(words.concat());
        command.current_dir(self.target).stdin(Stdio::null());
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        if let Some(key) = &self.key {
            let ssh = self
                .locations
                .environment
                .variable("GIT_SSH_COMMAND")
                .unwrap_or("ssh");
            command.env("GIT_SSH_COMMAND", format!("{ssh} -i \"$FIRMA_SSH_KEY\""));
            command.env("FIRMA_SSH_KEY", key.path());
        }
        let output = command.output();
        let output = output.map_err(|error| format!("git cannot be run: {error}"))?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned());
        }
        let complaint = printable(&String::from_utf8_lossy(&output.stderr));
        let redact = |word: &str| match word.contains("://") {
            true => redact_source(word),
            false => word.to_owned(),
        };
        let words: Vec<String> = complaint.split_whitespace().map(redact).collect();
        Err(format!(
            "git failed: {}",
            words.join(" ").trim_end_matches('.')
        ))
    }
}
