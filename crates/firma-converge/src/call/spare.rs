//! A second process of a provider, for calls that could crash the first.
//!
//! Providers panic on ids that they cannot parse, which would cut off every write under way.

use std::cell::RefCell;
use std::rc::Rc;

use firma_config::address::ProviderSource;
use firma_provider::{Complaint, Complaints, Factory, LogTap, Provider, Reply};
use firma_value::Value;
use tokio::sync::Mutex;

pub(crate) struct SpareProcess {
    factory: Rc<dyn Factory>,
    source: ProviderSource,
    tap: LogTap,
    config: RefCell<Option<Value>>,
    /// Locked for a whole call, so that a crash fails only the call that caused it.
    running: Mutex<Option<Rc<dyn Provider>>>,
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

    /// Makes one call, which must write nothing.
    pub(crate) async fn ask<T>(
        &self,
        call: impl AsyncFnOnce(&dyn Provider) -> Reply<T>,
    ) -> Reply<T> {
        let mut running = self.running.lock().await;
        let config = self.config().unwrap_or_else(Value::empty_object);
        let provider = match &*running {
            Some(provider) => provider.clone(),
            None => match self.start(&config).await {
                Ok(provider) => running.insert(provider).clone(),
                Err(errors) => return Reply::failed(errors),
            },
        };
        let reply = call(&*provider).await;
        // The configuration is valid, so only a provider that has died rejects it.
        if reply.value.is_none() && provider.validate_provider(&config).await.has_errors() {
            *running = None;
            provider.close().await;
        }
        reply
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
