//! The journal of a state on a server: beside it, or else on this machine.

use std::cell::{Cell, LazyCell, RefCell};
use std::io;
use std::rc::Rc;

use async_trait::async_trait;
use firma_journal::{FileStorage, Part, Storage};
use firma_syntax::Diagnostic;

use super::session::Session;
use super::{Item, Worker, is_denial};
use crate::Tell;

/// Servers cannot append, so the log is sent whole each time. It stays short, because each save
/// of the state empties it.
#[derive(Clone)]
pub(crate) struct RemoteJournal(Rc<Inner>);

/// A second way to the server, which is opened only if it is needed.
pub(super) type Spare = LazyCell<Worker<Session>, Box<dyn FnOnce() -> Worker<Session>>>;

struct Inner {
    worker: Worker<Session>,
    /// For while `worker` is busy with the state.
    spare: Spare,
    files: FileStorage,
    has_room: bool,
    tell: Tell,
    /// The server has refused the journal to these credentials.
    is_denied: Cell<bool>,
    /// The user has been told that these credentials cannot tell whether there is a log.
    is_blind: Cell<bool>,
    has_begun: Cell<bool>,
    /// Where the log was last found or put.
    log: RefCell<Log>,
}

#[derive(Default)]
enum Log {
    #[default]
    Nowhere,
    OnServer(Vec<u8>),
    InFile,
}

impl RemoteJournal {
    pub(super) fn new(
        worker: Worker<Session>,
        spare: Spare,
        files: FileStorage,
        has_room: bool,
        tell: Tell,
    ) -> Self {
        Self(Rc::new(Inner {
            worker,
            spare,
            files,
            has_room,
            tell,
            is_denied: Cell::new(false),
            is_blind: Cell::new(false),
            has_begun: Cell::new(false),
            log: RefCell::default(),
        }))
    }

    /// Whether a run on any machine would find it.
    pub(crate) fn is_on_server(&self) -> bool {
        self.0.uses_server()
    }

    /// The state goes last, so that no journal is left for the next workspace of that name.
    pub(crate) async fn delete_with_state(&self) -> io::Result<()> {
        for part in [Part::Log, Part::Recent] {
            self.remove(part).await?;
            self.0.files.remove(part).await?;
        }
        self.0.worker.run(Session::delete_state).await
    }
}

impl Inner {
    fn uses_server(&self) -> bool {
        self.has_room && !self.is_denied.get()
    }

    fn note(&self, part: Part, log: Log) -> Log {
        match part {
            Part::Log => self.log.replace(log),
            Part::Recent => Log::Nowhere,
        }
    }

    /// A denial alone says nothing of whether there is a log: servers give it for a missing one too.
    async fn check_nothing_is_hidden(&self, denial: io::Error) -> io::Result<()> {
        let reason = denial.to_string();
        match self.worker.run(|it| it.has(Item::LOG, denial)).await {
            Ok(false) => Ok(()),
            Ok(true) => {
                let text = format!("it exists, but these credentials may not read it: {reason}");
                Err(io::Error::new(io::ErrorKind::PermissionDenied, text))
            }
            Err(error) if is_denial(&error) => {
                if !self.is_blind.replace(true) {
                    (self.tell)(blindness(&reason));
                }
                Ok(())
            }
            Err(error) => Err(error),
        }
    }

    fn warn_of_denial(&self, error: &io::Error) {
        let detail = format!(
            "It cannot be kept beside the state: {error}. If this run is killed, only a run in \
             this folder will know all that it did."
        );
        let summary = format!("The journal is in {}", self.files.path(Part::Log).display());
        let hint = "Allow reading and writing what has the state's name with .journal or .recent.";
        (self.tell)(Diagnostic::warning(summary, detail).hint(hint));
    }
}

async fn send(worker: &Worker<Session>, part: Part, bytes: Vec<u8>) -> io::Result<()> {
    let item = Item::Journal(part);
    let send = move |session: &mut Session| {
        if session.write(item, &bytes)? {
            return Ok(());
        }
        if part == Part::Log {
            return Err(io::Error::other("another run has written it meanwhile"));
        }
        // Runs with no lock write it too, and losing their notes does no harm.
        session.read(item)?;
        session.write(item, &bytes).map(drop)
    };
    worker.run(send).await
}

fn blindness(reason: &str) -> Diagnostic {
    let detail = format!(
        "These credentials may neither read nor list it: {reason}. If a run with more rights has \
         left one, this run does not know all that it did."
    );
    Diagnostic::warning("Cannot tell whether the state has a journal", detail)
        .hint("Allow reading what has the state's name with .journal, or listing it.")
}

#[async_trait(?Send)]
impl Storage for RemoteJournal {
    async fn read(&self, part: Part) -> io::Result<Option<Vec<u8>>> {
        let this = &self.0;
        if this.uses_server() {
            match (this.worker.run(move |it| it.read(Item::Journal(part)))).await {
                Ok(Some(bytes)) => {
                    this.note(part, Log::OnServer(bytes.clone()));
                    return Ok(Some(bytes));
                }
                Err(error) if !is_denial(&error) => return Err(error),
                Err(denial) if part == Part::Log => this.check_nothing_is_hidden(denial).await?,
                _ => {}
            }
        }
        let bytes = this.files.read(part).await?;
        this.note(part, bytes.as_ref().map_or(Log::Nowhere, |_| Log::InFile));
        Ok(bytes)
    }

    async fn replace(&self, part: Part, bytes: Vec<u8>) -> io::Result<()> {
        let this = &self.0;
        // The last moment before a run's first change. With no lock, its plan may be long stale.
        if part == Part::Log && !this.has_begun.get() {
            if !this.worker.run(Session::is_current).await? {
                let reason = "the state has been changed since this run read it";
                return Err(io::Error::other(reason));
            }
            this.has_begun.set(true);
        }
        if this.uses_server() {
            // A log on the server would hide one in a file.
            let may_move = part == Part::Recent || !matches!(*this.log.borrow(), Log::OnServer(_));
            match send(&this.worker, part, bytes.clone()).await {
                Ok(()) => {
                    return match this.note(part, Log::OnServer(bytes)) {
                        Log::InFile => this.files.remove(part).await,
                        _ => Ok(()),
                    };
                }
                Err(error) if !is_denial(&error) || !may_move => return Err(error),
                Err(_) if part == Part::Recent => {}
                Err(error) => {
                    this.is_denied.set(true);
                    this.warn_of_denial(&error);
                }
            }
        }
        this.note(part, Log::InFile);
        this.files.replace(part, bytes).await
    }

    async fn replace_during_save(&self, recent: Vec<u8>) -> io::Result<()> {
        match self.0.uses_server() {
            true => send(&self.0.spare, Part::Recent, recent).await,
            false => self.0.files.replace(Part::Recent, recent).await,
        }
    }

    async fn append(&self, part: Part, bytes: Vec<u8>) -> io::Result<()> {
        let whole = match &mut *self.0.log.borrow_mut() {
            Log::OnServer(log) if part == Part::Log => {
                log.extend(&bytes);
                Some(log.clone())
            }
            _ => None,
        };
        match whole {
            Some(log) => send(&self.0.worker, part, log).await,
            None => self.0.files.append(part, bytes).await,
        }
    }

    async fn remove(&self, part: Part) -> io::Result<()> {
        let this = &self.0;
        let is_on_server = part == Part::Log && matches!(*this.log.borrow(), Log::OnServer(_));
        if this.uses_server() {
            match (this.worker.run(move |it| it.remove(Item::Journal(part)))).await {
                Err(error) if is_on_server || !is_denial(&error) => return Err(error),
                _ => {}
            }
        }
        // A file that this run has not read is left for the next one.
        match this.note(part, Log::Nowhere) {
            Log::InFile => this.files.remove(part).await,
            _ => Ok(()),
        }
    }

    fn is_distant(&self) -> bool {
        self.0.uses_server()
    }
}
