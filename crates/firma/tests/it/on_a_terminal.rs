//! A person at a shell with job control.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use crate::project::{Project, eventually};
use crate::stopping::{assert_nothing_is_left, three_steps};

const PROMPT: &str = "ready> ";
const CTRL_C: &str = "\x03";
const CTRL_Z: &str = "\x1a";

struct Shell {
    process: Child,
    terminal: Option<File>,
    /// What the screen has shown since the last thing that was expected.
    unread: String,
}

impl Shell {
    /// A shell in the project's folder, in which `$FIRMA` is the program.
    fn open(project: &Project) -> Self {
        let (terminal, device) = open_terminal();
        let firma = project.command("");
        let environment = firma.get_envs().filter_map(|(name, it)| Some((name, it?)));
        let mut command = Command::new("/bin/bash");
        command
            .args(["--norc", "--noediting", "-i"])
            .current_dir(project.path(""));
        command.env_clear().envs(environment).env("HISTFILE", "");
        command.env("FIRMA", firma.get_program()).env("PS1", PROMPT);
        command
            .stdin(device.try_clone().unwrap())
            .stdout(device.try_clone().unwrap())
            .stderr(device);
        // SAFETY: both calls are async-signal-safe, and touch no memory.
        unsafe {
            command.pre_exec(|| {
                libc::setsid();
                libc::ioctl(0, libc::TIOCSCTTY as _, 0);
                Ok(())
            })
        };
        let mut shell = Self {
            process: command.spawn().unwrap(),
            terminal: Some(terminal),
            unread: String::new(),
        };
        shell.expect(PROMPT);
        shell
    }

    fn press(&self, keys: &str) {
        self.terminal
            .as_ref()
            .unwrap()
            .write_all(keys.as_bytes())
            .unwrap();
    }

    /// Waits for `text`, and returns what came before it.
    #[track_caller]
    fn expect(&mut self, text: &str) -> String {
        eventually(|| {
            let mut bytes = Vec::new();
            // It ends with an error when nothing more is waiting.
            let _ = self.terminal.as_ref().unwrap().read_to_end(&mut bytes);
            print!("{}", String::from_utf8_lossy(&bytes));
            self.unread += &String::from_utf8_lossy(&bytes);
            self.unread.contains(text)
        });
        let screen = std::mem::take(&mut self.unread);
        let (before, after) = screen.split_once(text).unwrap();
        self.unread = after.to_owned();
        before.to_owned()
    }

    fn await_hidden_input(&self) {
        let modes = || rustix::termios::tcgetattr(self.terminal.as_ref().unwrap()).unwrap();
        eventually(|| {
            !modes()
                .local_modes
                .contains(rustix::termios::LocalModes::ECHO)
        });
    }

    /// Waits for the command to end, and shows that the shell hears and echoes again.
    #[track_caller]
    fn expect_exit(&mut self, code: i32) {
        self.expect(PROMPT);
        self.press("echo exit=$?\n");
        self.expect("echo exit=$?");
        self.expect(&format!("exit={code}\r\n"));
        self.expect(PROMPT);
    }
}

impl Drop for Shell {
    fn drop(&mut self) {
        // The hang-up ends the shell and its jobs.
        self.terminal = None;
        let _ = self.process.wait();
    }
}

/// The keyboard's side, which never blocks, and the programs' side.
fn open_terminal() -> (File, File) {
    let mut options = File::options();
    options
        .read(true)
        .write(true)
        .custom_flags(libc::O_NOCTTY | libc::O_NONBLOCK);
    let terminal = options.open("/dev/ptmx").unwrap();
    let flags = libc::O_RDWR | libc::O_NOCTTY | libc::O_CLOEXEC;
    // SAFETY: the calls touch no memory, and nothing else owns the new descriptor.
    let device = unsafe {
        assert_eq!(libc::unlockpt(terminal.as_raw_fd()), 0);
        let device = libc::ioctl(terminal.as_raw_fd(), libc::TIOCGPTPEER, flags);
        assert!(device >= 0);
        File::from_raw_fd(device)
    };
    (terminal, device)
}

const WITH_A_SECRET: &str = r#"
variable "password" { sensitive = true }
resource "terraform_data" "a" {}
output "password" {
  value     = var.password
  sensitive = true
}
"#;

#[test]
fn a_secret_is_typed_unseen_and_the_plan_is_approved() {
    let project = Project::new(WITH_A_SECRET);
    let mut shell = Shell::open(&project);
    // A script has no job control, and needs the terminal back to read from it.
    shell.press("/bin/sh -c '\"$FIRMA\" apply && read line && echo \"got $line\"'\n");
    shell.expect("Enter a value:");
    shell.await_hidden_input();
    shell.press("hunter2\n");
    assert!(!shell.expect("Enter a value:").contains("hunter2"));
    shell.press("yes\n");
    assert!(shell.expect("Apply complete!").contains("yes"));
    shell.press("more\n");
    shell.expect("got more");
    shell.expect_exit(0);
    assert_eq!(project.succeed("output -raw password"), "hunter2");
}

#[test]
fn ctrl_c_at_either_prompt_changes_nothing() {
    let project = Project::new(WITH_A_SECRET);
    let mut shell = Shell::open(&project);
    for line in ["\"$FIRMA\" apply\n", "\"$FIRMA\" apply -var password=x\n"] {
        shell.press(line);
        shell.expect("Enter a value:");
        shell.press(CTRL_C);
        shell.expect("Nothing was changed.");
        shell.expect_exit(1);
    }
    assert!(!project.path("terraform.tfstate").exists());
}

#[test]
fn a_suspended_or_background_run_leaves_the_keyboard_to_the_shell() {
    let project = Project::new(WITH_A_SECRET);
    let mut shell = Shell::open(&project);
    shell.press("set -b; \"$FIRMA\" apply\n");
    shell.expect("Enter a value:");
    shell.press("hunter2\n");
    shell.expect("Enter a value:");
    shell.press(CTRL_Z);
    shell.expect("Stopped");
    shell.press("bg\n");
    shell.expect("Stopped");
    shell.press("echo $((6 * 7)); fg\n");
    shell.expect("42\r\n");
    shell.press("yes\n");
    shell.expect("Apply complete!");
    shell.expect_exit(0);
}

#[test]
fn ctrl_z_and_then_an_interrupt_let_the_call_under_way_finish() {
    // With a prompt the keys go to the run, and without one to the front.
    for keys in [
        "\"$FIRMA\" apply\nyes\n",
        "\"$FIRMA\" apply -auto-approve\n",
    ] {
        let project = three_steps("5s");
        let mut shell = Shell::open(&project);
        shell.press(keys);
        project.await_intent("time_sleep.second");
        shell.press(CTRL_Z);
        shell.expect("Stopped");
        shell.press("kill -INT %1; fg\n");
        shell.expect("Interrupt received.");
        shell.expect_exit(1);
        assert_eq!(project.saved(), ["first", "second"]);
    }
}

#[test]
fn a_closed_terminal_loses_nothing() {
    for keys in [
        "\"$FIRMA\" apply\nyes\n",
        "\"$FIRMA\" apply -auto-approve\n",
    ] {
        let project = three_steps("3s");
        let shell = Shell::open(&project);
        shell.press(keys);
        project.await_intent("time_sleep.second");
        drop(shell);
        eventually(|| !project.path(".terraform.tfstate.lock.info").exists());
        assert_eq!(project.saved(), ["first", "second"]);
        assert_nothing_is_left(&project);
    }
}

#[test]
fn a_job_that_is_killed_while_suspended_still_finishes() {
    let project = three_steps("3s");
    let mut shell = Shell::open(&project);
    shell.press("\"$FIRMA\" apply -auto-approve\n");
    project.await_intent("time_sleep.second");
    shell.press(CTRL_Z);
    shell.expect("Stopped");
    shell.press("kill -KILL %1\n");
    shell.expect("time_sleep.second: Creation complete");
    eventually(|| !project.path(".terraform.tfstate.lock.info").exists());
    assert_eq!(project.saved(), ["first", "second"]);
}

#[test]
fn a_console_answers_each_entry_and_outlives_mistakes() {
    let project = Project::new("locals { six = 6 }");
    let mut shell = Shell::open(&project);
    shell.press("$FIRMA console\n");
    for (keys, answer) in [
        ("local.six * 7\n", "42"),
        ("local.none\n", "Reference to undeclared local value"),
        ("\x1b[A\x1b[A + 100\n", "142"),
    ] {
        shell.await_hidden_input();
        shell.press(keys);
        shell.expect(answer);
    }
    shell.await_hidden_input();
    shell.press(CTRL_C);
    shell.expect_exit(0);
}
