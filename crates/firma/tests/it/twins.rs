//! Two folders with the same files: firma runs in one, and the real Terraform in the other.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use regex::Regex;

use crate::project::{Ended, Project, Running};

pub(crate) struct Twins {
    pub(crate) ours: Project,
    pub(crate) theirs: Project,
}

impl Twins {
    pub(crate) fn new(main: &str) -> Self {
        Self {
            ours: Project::in_lab(main),
            theirs: Project::in_lab(main),
        }
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        self.ours.write(name, text);
        self.theirs.write(name, text);
    }

    /// The text of a file in firma's folder and in Terraform's.
    pub(crate) fn read(&self, name: &str) -> [String; 2] {
        [&self.ours, &self.theirs].map(|it| fs::read_to_string(it.path(name)).unwrap())
    }

    /// Runs a line under firma and under Terraform, which must exit with the same code.
    #[track_caller]
    pub(crate) fn run(&self, line: &str, input: &str) -> [Ended; 2] {
        let start = |mut command: Command| {
            let mut file = tempfile::NamedTempFile::new().unwrap();
            file.write_all(input.as_bytes()).unwrap();
            Running::start(command.stdin(file.reopen().unwrap()))
        };
        let running = [self.ours.command(line), self.terraform(line)].map(start);
        let [ours, theirs] = running.map(Running::wait);
        assert_eq!(ours.code, theirs.code, "{line}\n{ours:#?}\n{theirs:#?}");
        [ours, theirs]
    }

    /// Runs a line that must succeed under both, whatever they print.
    #[track_caller]
    pub(crate) fn prepare(&self, line: &str) {
        let [ours, _] = self.run(line, "");
        assert_eq!(ours.code, Some(0), "{line}\n{ours:#?}");
    }

    /// Both must print the same on standard output, and exit with the same code, which is returned.
    #[track_caller]
    pub(crate) fn agree(&self, line: &str) -> i32 {
        self.agree_on(line, "")
    }

    #[track_caller]
    pub(crate) fn agree_on(&self, line: &str, input: &str) -> i32 {
        let [ours, theirs] = self.run(line, input);
        let (left, right) = (steady(&ours.stdout), steady(&theirs.stdout));
        assert!(
            left == right,
            "{line} < {input}\n{left}\nbut Terraform:\n{right}"
        );
        ours.code.unwrap()
    }

    fn terraform(&self, line: &str) -> Command {
        let lab = env::var_os("FIRMA_LAB").unwrap();
        let mut command = Command::new(Path::new(&lab).join("bin/terraform"));
        let model = self.theirs.command(line);
        let set = model
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?)));
        command
            .args(model.get_args())
            .current_dir(self.theirs.path(""))
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .env("TF_CLI_ARGS", "-no-color")
            .envs(set)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }
}

/// `text` without what differs from one run, or one tool's name, to the next.
pub(crate) fn steady(text: &str) -> String {
    let uuid = Regex::new("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").unwrap();
    uuid.replace_all(text, "UUID").replace("Terraform", "firma")
}
