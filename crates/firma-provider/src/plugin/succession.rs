//! The processes of one provider configuration, one after another.

use std::cell::{Cell, RefCell};
use std::ops::RangeInclusive;
use std::rc::Rc;

use tokio::sync::{Mutex, OnceCell};

use super::connection::Connection;
use super::session::{Installed, Program};
use crate::running::VARIABLE;
use crate::{Complaint, Complaints, LogTap};

/// How often a provider is started for one configuration in one run.
const MAX_STARTS: u32 = 5;

/// By how many percent a Go program's heap grows between two collections. Go's own 100 costs a third
/// of a provider's CPU time. More costs memory, so the configurations of a provider share the 400.
const HEAP_GROWTH: (&str, RangeInclusive<usize>) = ("GOGC", 70..=400);

/// One process, and what it has been told.
pub(crate) struct Life {
    pub(crate) connection: Connection,
    pub(crate) asked_for_schemas: Cell<bool>,
    /// Set once the process has had the calls that must come first.
    pub(crate) prepared: OnceCell<Result<(), Complaint>>,
}

pub(crate) struct Succession {
    installed: Rc<Installed>,
    /// Locked during a start, so that the calls that wait for it share one process.
    stage: Mutex<Stage>,
    starts: Cell<u32>,
    /// Warnings that no reply has carried yet.
    news: RefCell<Complaints>,
    tap: RefCell<LogTap>,
}

enum Stage {
    Unstarted,
    Started(Rc<Life>),
    /// No process is started any more, for this reason.
    Over(Complaint),
}

impl Succession {
    pub(crate) fn new(installed: Rc<Installed>) -> Self {
        installed
            .configurations
            .set(installed.configurations.get() + 1);
        Self {
            installed,
            stage: Mutex::new(Stage::Unstarted),
            starts: Cell::new(0),
            news: RefCell::default(),
            tap: RefCell::default(),
        }
    }

    /// Holds for the processes that start from now on.
    pub(crate) fn tap_log(&self, tap: LogTap) {
        self.tap.replace(tap);
    }

    /// The process, which is started if there is none yet or the last one has died.
    pub(crate) async fn current(&self) -> Result<Rc<Life>, Complaint> {
        let mut stage = self.stage.lock().await;
        let next = match &*stage {
            Stage::Over(reason) => return Err(reason.clone()),
            Stage::Started(life) if !life.connection.is_closed() => return Ok(life.clone()),
            Stage::Started(life) => Box::pin(self.replace(life)).await,
            Stage::Unstarted => Box::pin(self.start()).await,
        };
        *stage = next.clone().map_or_else(Stage::Over, Stage::Started);
        next
    }

    /// The process, if one is up.
    pub(crate) async fn running(&self) -> Option<Rc<Life>> {
        match &*self.stage.lock().await {
            Stage::Started(life) if !life.connection.is_closed() => Some(life.clone()),
            _ => None,
        }
    }

    pub(crate) fn take_news(&self) -> Complaints {
        self.news.take()
    }

    /// Ends a process that has done nothing wrong, so its start does not count.
    pub(crate) async fn retire(&self) {
        let mut stage = self.stage.lock().await;
        if let Stage::Started(life) = &*stage {
            life.connection.close().await;
            self.starts.set(self.starts.get() - 1);
            *stage = Stage::Unstarted;
        }
    }

    pub(crate) async fn close(&self) {
        let source = &self.installed.source;
        let detail = format!("Provider {source} was called after it had been closed.");
        let over = Stage::Over(Complaint::error("Plugin error", detail));
        let mut stage = self.stage.lock().await;
        if let Stage::Started(life) = std::mem::replace(&mut *stage, over) {
            life.connection.close().await;
        }
    }

    async fn replace(&self, dead: &Life) -> Result<Rc<Life>, Complaint> {
        let (source, death) = (&self.installed.source, dead.connection.bury().await);
        if self.starts.get() >= MAX_STARTS {
            return Err(death.last_complaint(source, MAX_STARTS));
        }
        let life = self.start().await?;
        self.news.borrow_mut().push(death.warning(source));
        Ok(life)
    }

    async fn start(&self) -> Result<Rc<Life>, Complaint> {
        let Installed {
            source,
            program,
            settings,
            ..
        } = &*self.installed;
        let (mut settings, (name, range)) = (settings.clone(), HEAP_GROWTH);
        let growth = (range.end() / self.installed.configurations.get()).max(*range.start());
        settings.environment = settings.environment.or_variable(name, growth.to_string());
        let settings = &settings;
        let tap = self.tap.borrow().clone();
        let connection = match program {
            Program::File(path) => {
                Connection::open(path, settings, &tap)
                    .await
                    .map_err(|error| {
                        let path = path.display();
                        let detail =
                            format!("Provider {source} did not start from {path}.\n\n{error}");
                        Complaint::error("Failed to start provider", detail)
                    })?
            }
            Program::Running(it) => Connection::attach(it, settings).await.map_err(|error| {
                let address = &it.address;
                let detail = format!(
                    "{VARIABLE} says that {source} runs at {address}.\n\n{error} Start the \
                     provider and set the variable anew, or unset it."
                );
                Complaint::error("Failed to attach to provider", detail)
            })?,
        };
        self.starts.set(self.starts.get() + 1);
        Ok(Rc::new(Life {
            connection,
            asked_for_schemas: Cell::new(false),
            prepared: OnceCell::new(),
        }))
    }
}
