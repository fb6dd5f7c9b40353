//! Starts a child that cannot outlive firma, and that Ctrl-C does not reach.

use std::fs::File;
use std::io;
use std::sync::mpsc;
use std::thread;

use tokio::process::{Child, Command};
use tokio::runtime::Handle;
use tokio::sync::oneshot;

/// On Linux, the kernel kills the child when this is dropped or firma dies.
pub(crate) struct Lifeline {
    _held: mpsc::Sender<()>,
}

/// The kernel ties a parent-death signal to the thread that forked, not to its process. So each
/// child is forked by a thread of its own, which sleeps for as long as the lifeline is held.
pub(crate) async fn spawn(mut command: Command) -> io::Result<(Child, Lifeline)> {
    // A group of its own shields the child from all signals to firma's group. On a terminal that
    // would make it a background job, stopped as soon as a credential helper asks for a code; there
    // it is enough that it ignores SIGINT.
    if File::open("/dev/tty").is_err() {
        command.process_group(0);
    }
    let parent = std::process::id();
    // SAFETY: `prepare_child` makes only async-signal-safe calls, and does not allocate.
    unsafe { command.pre_exec(move || prepare_child(parent)) };
    command.kill_on_drop(true);

    let (report, spawned) = oneshot::channel();
    let (held, released) = mpsc::channel();
    let runtime = Handle::current();
    thread::Builder::new()
        .name("plugin-parent".to_owned())
        .spawn(move || {
            let _entered = runtime.enter();
            let child = command.spawn();
            drop(command);
            if report.send(child).is_ok() {
                let _ = released.recv();
            }
        })?;
    let child = spawned.await.map_err(io::Error::other)??;
    Ok((child, Lifeline { _held: held }))
}

/// Runs between `fork` and `exec`.
fn prepare_child(parent: u32) -> io::Result<()> {
    // SAFETY: ignoring a signal installs no handler, and touches no memory.
    if unsafe { libc::signal(libc::SIGINT, libc::SIG_IGN) } == libc::SIG_ERR {
        return Err(io::Error::last_os_error());
    }
    #[cfg(target_os = "linux")]
    // SAFETY: this operation takes a signal number, and touches no memory.
    if unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong) } != 0 {
        return Err(io::Error::last_os_error());
    }
    // A parent that died before the line above sends no signal.
    if std::os::unix::process::parent_id() != parent {
        return Err(io::Error::from_raw_os_error(libc::ESRCH));
    }
    Ok(())
}
