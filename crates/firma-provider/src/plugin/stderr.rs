//! Drains a plugin's standard error: a plugin blocks when nobody reads it.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::fd::OwnedFd;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::net::unix::pipe;

use super::output::{LineBuffer, Output};
use crate::Log;
use crate::debug::Inlet;

const CHUNK_BYTES: usize = 64 * 1024;
/// Together these cover the largest pipe, and keep a plugin that never pauses from stalling firma.
const CHUNKS_AT_ONCE: usize = 16;

pub(crate) struct Stderr {
    readiness: pipe::Receiver,
    /// The same pipe. The receiver would not read until the runtime had seen that it can.
    pipe: File,
    log: Log,
    pub(crate) debug: Option<Inlet>,
    state: Mutex<State>,
}

struct State {
    chunk: Box<[u8]>,
    lines: LineBuffer,
    output: Output,
}

enum Pipe {
    Busy,
    Closed,
}

impl Stderr {
    pub(crate) fn new(pipe: OwnedFd, log: Log, debug: Option<Inlet>) -> io::Result<Arc<Self>> {
        let readiness = pipe::Receiver::from_owned_fd(pipe.try_clone()?)?;
        let state = State {
            chunk: vec![0; CHUNK_BYTES].into(),
            lines: LineBuffer::default(),
            output: Output::new(log.clone(), debug.clone()),
        };
        Ok(Arc::new(Self {
            readiness,
            pipe: pipe.into(),
            log,
            debug,
            state: Mutex::new(state),
        }))
    }

    /// Reads until the plugin closes the pipe.
    pub(crate) async fn drain(self: Arc<Self>) {
        while self.readiness.readable().await.is_ok() {
            match self.readiness.try_io(|| self.read_waiting()) {
                Ok(Pipe::Closed) => return,
                Ok(Pipe::Busy) => tokio::task::yield_now().await,
                Err(_empty) => {}
            }
        }
    }

    /// Looks at the output, with all that the plugin has written up to now.
    ///
    /// An answer on the socket can overtake the log lines before it, so this reads the pipe first.
    pub(crate) fn with_output<T>(&self, look: impl FnOnce(&mut Output) -> T) -> T {
        let _ = self.read_waiting();
        look(&mut self.lock().output)
    }

    /// Brings a log that someone watches or debugs up to now.
    pub(crate) fn catch_up(&self) {
        if self.debug.is_some() || self.log.is_watched() {
            self.with_output(|_| ());
        }
    }

    /// Fails only with `WouldBlock`, once the pipe is empty.
    fn read_waiting(&self) -> io::Result<Pipe> {
        let State {
            chunk,
            lines,
            output,
        } = &mut *self.lock();
        for _ in 0..CHUNKS_AT_ONCE {
            match (&self.pipe).read(chunk) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Err(error),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Ok(0) | Err(_) => {
                    lines.flush(|it| output.read(it));
                    return Ok(Pipe::Closed);
                }
                Ok(length) => lines.feed(&chunk[..length], |it| output.read(it)),
            }
        }
        Ok(Pipe::Busy)
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
