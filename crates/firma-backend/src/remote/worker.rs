//! A thread for calls that block.

use std::sync::mpsc;
use std::{io, thread};

use tokio::sync::oneshot;

type Job<T> = Box<dyn FnOnce(&mut T) + Send>;

/// Owns a value, and works on it in the order asked. A job is done even if its future is dropped,
/// so a lock that was being taken is still there to be released.
pub(crate) struct Worker<T>(mpsc::Sender<Job<T>>);

impl<T: Send + 'static> Worker<T> {
    pub(crate) fn new(mut value: T) -> Self {
        let (jobs, queue) = mpsc::channel::<Job<T>>();
        // With no thread the queue is dropped, and every job fails.
        let _ = thread::Builder::new()
            .name("backend".into())
            .spawn(move || queue.into_iter().for_each(|job| job(&mut value)));
        Self(jobs)
    }

    pub(crate) async fn run<R: Send + 'static>(
        &self,
        job: impl FnOnce(&mut T) -> io::Result<R> + Send + 'static,
    ) -> io::Result<R> {
        let (sender, result) = oneshot::channel();
        let _ = self.0.send(Box::new(|value| drop(sender.send(job(value)))));
        result.await.unwrap_or_else(|_| Err(gone()))
    }

    /// For a destructor, which cannot await.
    pub(crate) fn run_now<R: Send + 'static>(
        &self,
        job: impl FnOnce(&mut T) -> io::Result<R> + Send + 'static,
    ) -> io::Result<R> {
        let (sender, result) = mpsc::channel();
        let _ = (self.0).send(Box::new(move |value| drop(sender.send(job(value)))));
        result.recv().unwrap_or_else(|_| Err(gone()))
    }
}

impl<T> Clone for Worker<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

fn gone() -> io::Error {
    io::Error::other("the backend's thread has ended")
}
