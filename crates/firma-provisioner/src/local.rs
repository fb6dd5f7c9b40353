//! `local-exec`.

use std::fs::File;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};

use firma_environment::Environment;
use firma_syntax::Diagnostic;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::process::{Child, Command};

use crate::Request;
use crate::arguments::{Arguments, Text};
use crate::output::Output;

pub(crate) async fn execute(
    request: Request<'_>,
    environment: &Environment,
    output: &Output<'_>,
) -> Result<(), Diagnostic> {
    let arguments = Arguments(request.config);
    let Some(script) = arguments.filled("command") else {
        let summary = "Invalid local-exec provisioner command";
        return Err(Diagnostic::error(summary, "The command is null or empty."));
    };
    let interpreter = arguments.texts("interpreter").unwrap_or_default();
    let mut words: Vec<_> = interpreter.into_iter().flatten().collect();
    if words.is_empty() {
        words = ["/bin/sh", "-c"].map(Text::plain).into();
    }
    words.push(script.clone());

    let is_quiet = arguments.flag("quiet") == Some(true);
    let quoted: Vec<_> = words.iter().map(|it| format!("{:?}", it.text)).collect();
    output.say(&match is_quiet {
        true => "local-exec: Executing: Suppressed by quiet=true".to_owned(),
        false => format!("Executing: [{}]", quoted.join(" ")),
    });

    let command = command(&words, arguments, environment);
    let command = command.map_err(|detail| request.failure(detail))?;
    let ended = run(command, output).await;
    let ended = ended.map_err(|error| format!("Cannot run {}: {error}.", words[0]));
    let status = ended.map_err(|detail| request.failure(detail))?;
    let cause = match (status.code(), status.signal()) {
        (Some(0), _) => return Ok(()),
        (Some(code), _) => format!("exit status {code}"),
        (None, signal) => format!("ended by signal {}", signal.unwrap_or_default()),
    };
    let named = match is_quiet || output.is_suppressed() {
        true => String::new(),
        false => format!(" '{script}'"),
    };
    let detail = format!("Error running command{named}: {cause}.{}", output.recall());
    Err(request.failure(detail))
}

fn command(
    words: &[Text],
    arguments: Arguments<'_>,
    environment: &Environment,
) -> Result<Command, String> {
    let mut command = Command::from(environment.command(&words[0].text));
    command.args(words[1..].iter().map(|it| &it.text));
    if let Some(dir) = arguments.filled("working_dir") {
        let folder = environment.path(&dir.text);
        if !folder.is_dir() {
            return Err(format!("The working_dir {dir} is not a folder."));
        }
        command.current_dir(folder);
    }
    let variables = arguments.get("environment").and_then(|it| it.entries());
    for (name, value) in variables.into_iter().flatten() {
        command.envs(value.as_str().map(|value| (&**name, value)));
    }
    Ok(command)
}

/// Waits for the command and, as Terraform does, for all that it leaves holding its output.
async fn run(mut command: Command, output: &Output<'_>) -> io::Result<ExitStatus> {
    let (reader, writer) = io::pipe()?;
    let mut reader = pipe::Receiver::from_owned_fd(reader.into())?;
    command.stdin(Stdio::null());
    command.stdout(writer.try_clone()?).stderr(writer);
    let mut running = Running::start(command)?;

    let (mut lines, mut buffer) = (output.lines(), vec![0; 16 * 1024]);
    loop {
        let given_up = async {
            output.watcher.interrupted().await;
            running.child.wait().await
        };
        tokio::select! {
            biased;
            read = reader.read(&mut buffer) => match read? {
                0 => return running.child.wait().await,
                length => lines.feed(&buffer[..length]),
            },
            status = given_up => return status,
        }
    }
}

/// A command that is killed if it is dropped before its end.
struct Running {
    child: Child,
    leads_group: bool,
}

impl Running {
    /// Takes the command, since that holds the pipe open.
    fn start(mut command: Command) -> io::Result<Self> {
        // On a terminal, another group could not be lent it to ask for a password.
        let leads_group = File::open("/dev/tty").is_err();
        if leads_group {
            command.process_group(0);
        }
        // SAFETY: `prepare_child` makes only async-signal-safe calls, and does not allocate.
        unsafe { command.pre_exec(prepare_child) };
        let child = command.kill_on_drop(true).spawn()?;
        Ok(Self { child, leads_group })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let unreaped = self.child.id().and_then(|id| id.try_into().ok());
        if let Some(group) = unreaped.filter(|_| self.leads_group) {
            // SAFETY: this touches no memory. Its leader is not reaped, so the id is still ours.
            unsafe { libc::killpg(group, libc::SIGKILL) };
        }
    }
}

/// Runs between `fork` and `exec`.
fn prepare_child() -> io::Result<()> {
    // SAFETY: neither call touches memory.
    unsafe {
        // An apply ignores these, and a shell cannot undo that for the programs that it starts.
        libc::signal(libc::SIGHUP, libc::SIG_DFL);
        libc::signal(libc::SIGXFSZ, libc::SIG_DFL);
        // Otherwise the script of a killed run would go on beside that of the next run.
        #[cfg(target_os = "linux")]
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
    }
    Ok(())
}
