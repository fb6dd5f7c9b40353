//! A second process of a provider, for calls that could crash the first.
//!
//! Providers panic on ids that they cannot parse, which would cut off every write under way.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use firma_config::address::ProviderSource;
use firma_provider::{Complaint, Complaints, Factory, LogTap, Provider, Reply};
use firma_value::Value;
use tokio::sync::{Mutex, RwLock};

pub(crate) struct SpareProcess {
    factory: Rc<dyn Factory>,
    source: ProviderSource,
    tap: LogTap,
    config: RefCell<Option<Value>>,
    running: Mutex<Option<Rc<dyn Provider>>>,
    /// Calls share it, but for one that is made again by itself.
    company: RwLock<()>,
    /// How many calls have begun, and how many have been answered.
    calls: Cell<(u64, u64)>,
}

impl SpareProcess {
    /// Starts nothing yet: a healthy run never needs it.
    pub(crate) fn new(factory: Rc<dyn Factory>, source: ProviderSource, tap: LogTap) -> Self {
        Self {
            factory,
            source,
            tap,
            config: RefCell::default(),
            running: Mutex::default(),
            company: RwLock::default(),
            calls: Cell::default(),
        }
    }

    /// The provider's configuration.
    pub(crate) fn config(&self) -> Option<Value> {
        self.config.borrow().clone()
    }

    pub(crate) async fn reconfigure(&self, config: &Value) {
        self.config.replace(Some(config.clone()));
        self.close().await;
    }

    /// Makes one call, which must write nothing. Calls run side by side, and those that a crash
    /// cuts off are made again one at a time, so that it fails only the call that caused it.
    pub(crate) async fn ask<T>(&self, call: impl AsyncFn(&dyn Provider) -> Reply<T>) -> Reply<T> {
        let shared = self.company.read().await;
        let (begun, answered) = self.calls.get();
        self.calls.set((begun + 1, answered));
        let attempt = self.attempt(&call).await;
        let now = self.calls.get();
        self.calls.set((now.0, now.1 + 1));
        drop(shared);
        let was_alone = begun == answered && now.0 == begun + 1;
        match attempt {
            Err(_) if !was_alone => {
                let _alone = self.company.write().await;
                self.attempt(&call).await.unwrap_or_else(|cut_off| cut_off)
            }
            Ok(reply) | Err(reply) => reply,
        }
    }

    /// `Err` if the provider died.
    async fn attempt<T>(
        &self,
        call: &impl AsyncFn(&dyn Provider) -> Reply<T>,
    ) -> Result<Reply<T>, Reply<T>> {
        let config = self.config().unwrap_or_else(Value::empty_object);
        let mut running = self.running.lock().await;
        let provider = match &*running {
            Some(provider) => provider.clone(),
            None => match self.start(&config).await {
                Ok(provider) => running.insert(provider).clone(),
                Err(errors) => return Ok(Reply::failed(errors)),
            },
        };
        drop(running);
        let reply = call(&*provider).await;
        // The configuration is valid, so only a provider that has died rejects it.
        let is_dead = async || provider.validate_provider(&config).await.has_errors();
        if reply.value.is_some() || !(reply.complaints.is_cut_off() || is_dead().await) {
            return Ok(reply);
        }
        let mut running = self.running.lock().await;
        if running.take_if(|it| Rc::ptr_eq(it, &provider)).is_some() {
            provider.close().await;
        }
        Err(reply)
    }

    pub(crate) async fn close(&self) {
        if let Some(provider) = self.running.lock().await.take() {
            provider.close().await;
        }
    }

    async fn start(&self, config: &Value) -> Result<Rc<dyn Provider>, Complaints> {
        let provider = self.factory.start(&self.source).await.map_err(|errors| {
            let complaints = errors
                .iter()
                .map(|e| Complaint::error(&*e.summary, &*e.detail));
            complaints.collect::<Complaints>()
        })?;
        provider.tap_log(self.tap.clone());
        let complaints = provider.configure(config).await;
        if complaints.has_errors() {
            provider.close().await;
            return Err(complaints);
        }
        Ok(provider)
    }
}
