//! A folder in which a test runs firma, and the transcript of what it did there.

use std::fmt::Write as _;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use regex::Regex;
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

pub(crate) struct Project {
    folder: TempDir,
    transcript: String,
    uses_lab: bool,
    variables: Vec<(String, String)>,
}

impl Project {
    /// A folder with this `main.tf`, in which no provider can be installed.
    pub(crate) fn new(main: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let project = Self {
            folder,
            transcript: String::new(),
            uses_lab: false,
            variables: Vec::new(),
        };
        project.write("main.tf", main);
        project
    }

    /// A folder with this `main.tf`, which can install the lab's providers.
    pub(crate) fn in_lab(main: &str) -> Self {
        Self {
            uses_lab: true,
            ..Self::new(main)
        }
    }

    /// Sets an environment variable for every later command.
    pub(crate) fn set(&mut self, name: &str, value: &str) {
        self.variables.push((name.into(), value.into()));
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// The program for a line as a shell would take it: `NAME=VALUE... ARGUMENTS...`.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_firma"));
        command
            .current_dir(self.folder.path())
            .env_clear()
            .env("FIRMA_OFFLINE", "1")
            .env("NO_COLOR", "1");
        command
            .env("XDG_CACHE_HOME", self.path(".cache"))
            .env("CHECKPOINT_DISABLE", "1");
        if self.uses_lab {
            let lab = std::env::var_os("FIRMA_LAB").expect("FIRMA_LAB is not set: run ./test rust");
            command.env("TF_CLI_CONFIG_FILE", Path::new(&lab).join("cli.tfrc"));
        }
        command.envs(self.variables.iter().cloned());
        let mut words = shlex::split(line).unwrap().into_iter().peekable();
        while let Some(word) = words.next_if(|word| word.starts_with(char::is_uppercase)) {
            let (name, value) = word.split_once('=').unwrap();
            command.env(name, value);
        }
        command
            .args(words)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// Runs a line that must succeed, outside the transcript, and returns its output.
    pub(crate) fn succeed(&self, line: &str) -> String {
        let Ended {
            code,
            stdout,
            stderr,
        } = self.start(line).wait();
        assert_eq!(code, Some(0), "{line}\n{stdout}{stderr}");
        stdout
    }

    /// Runs a line with no input, and adds it to the transcript.
    pub(crate) fn run(&mut self, line: &str) {
        self.answer(line, "");
    }

    /// Runs a line with `input`, and adds it to the transcript. `!` marks standard error.
    pub(crate) fn answer(&mut self, line: &str, input: &str) {
        let running = self.start(line);
        running.say(input);
        let Ended {
            code,
            stdout,
            stderr,
        } = running.wait();
        let out = &mut self.transcript;
        writeln!(out, "$ {line}").unwrap();
        stdout
            .lines()
            .for_each(|line| writeln!(out, "{}", line.trim_end()).unwrap());
        stderr
            .lines()
            .for_each(|line| writeln!(out, "{}", format!("! {line}").trim_end()).unwrap());
        writeln!(out, "[exit {}]\n", code.unwrap()).unwrap();
    }

    pub(crate) fn start(&self, line: &str) -> Running {
        Running::start(&mut self.command(line))
    }

    /// What was run so far, less all that differs from one time to the next.
    pub(crate) fn transcript(&self) -> String {
        let varying = [
            (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "UUID"),
            (r"after \d+s", "after 0s"),
            (r"(linux|darwin)_(amd|arm)64", "PLATFORM"),
            (r"(hashicorp/\w+) v[\d.]+\d", "$1 vX"),
            (r"(?m)^.*: Still \w+\.\.\..*\n", ""),
        ];
        varying
            .iter()
            .fold(self.transcript.clone(), |text, (pattern, constant)| {
                Regex::new(pattern)
                    .unwrap()
                    .replace_all(&text, *constant)
                    .into_owned()
            })
    }

    /// How many providers are running in this folder.
    pub(crate) fn live_providers(&self) -> usize {
        self.providers().len()
    }

    pub(crate) fn providers(&self) -> Vec<Pid> {
        let here = self.folder.path().canonicalize().unwrap();
        let is_ours = |process: &PathBuf| {
            let link = |name| fs::read_link(process.join(name)).unwrap_or_default();
            link("cwd") == here
                && link("exe")
                    .to_string_lossy()
                    .contains("terraform-provider-")
        };
        let id = |process: PathBuf| Pid::from_raw(process.file_name()?.to_str()?.parse().ok()?);
        let processes = fs::read_dir("/proc").unwrap().flatten();
        processes
            .map(|entry| entry.path())
            .filter(is_ours)
            .filter_map(id)
            .collect()
    }

    /// The process that holds the state's lock.
    pub(crate) fn lock_holder(&self) -> Pid {
        let text = fs::read(self.path(".terraform.tfstate.lock.info")).unwrap();
        let info: serde_json::Value = serde_json::from_slice(&text).unwrap();
        let id = info["FirmaProcess"]["id"].as_i64().unwrap();
        Pid::from_raw(id.try_into().unwrap()).unwrap()
    }

    /// The names of the resources in the state file itself, whatever the journal has.
    pub(crate) fn saved(&self) -> Vec<String> {
        let text = fs::read(self.path("terraform.tfstate")).unwrap();
        let state: serde_json::Value = serde_json::from_slice(&text).unwrap();
        let resources = state["resources"].as_array().unwrap().iter();
        resources
            .map(|it| it["name"].as_str().unwrap().to_owned())
            .collect()
    }

    /// Waits until the journal shows that a write to `address` is being sent.
    pub(crate) fn await_intent(&self, address: &str) {
        eventually(|| {
            let journal = fs::read_to_string(self.path("terraform.tfstate.journal"));
            journal.is_ok_and(|text| text.contains(&format!("{address:?}")))
        });
    }
}

/// Waits for something that must happen. The limit only keeps a failing test from hanging.
#[track_caller]
pub(crate) fn eventually(mut happened: impl FnMut() -> bool) {
    for _ in 0..6000 {
        if happened() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    panic!("it never happened");
}

/// A run that is under way. It does not outlive the test.
pub(crate) struct Running {
    child: Child,
    stdout: BufReader<ChildStdout>,
    seen: String,
}

#[derive(Debug)]
pub(crate) struct Ended {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Running {
    pub(crate) fn start(command: &mut Command) -> Self {
        let mut child = command.spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        Self {
            child,
            stdout,
            seen: String::new(),
        }
    }

    pub(crate) fn id(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    /// Reads the output until it has `text`.
    pub(crate) fn expect(&mut self, text: &str) {
        while !self.seen.contains(text) {
            let read = self.stdout.read_line(&mut self.seen).unwrap();
            assert!(
                read > 0,
                "the output ended without {text:?}:\n{}",
                self.seen
            );
        }
    }

    pub(crate) fn say(&self, text: &str) {
        let mut stdin = self.child.stdin.as_ref().unwrap();
        stdin.write_all(text.as_bytes()).unwrap();
    }

    pub(crate) fn signal(&self, signal: Signal) {
        kill_process(self.id(), signal).unwrap();
    }

    /// Ends the input, and waits for the run to end.
    pub(crate) fn wait(mut self) -> Ended {
        drop(self.child.stdin.take());
        self.wait_with_input_open()
    }

    pub(crate) fn wait_with_input_open(mut self) -> Ended {
        // Either pipe may fill up while the other is being read.
        let stderr = self.child.stderr.take().unwrap();
        let stderr = std::thread::spawn(|| std::io::read_to_string(stderr).unwrap());
        let mut stdout = self.seen.clone();
        self.stdout.read_to_string(&mut stdout).unwrap();
        let stderr = stderr.join().unwrap();
        Ended {
            code: self.child.wait().unwrap().code(),
            stdout,
            stderr,
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
