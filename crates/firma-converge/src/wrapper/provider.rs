//! The provider that the engine sees.

use std::cell::Cell;
use std::rc::Rc;

use async_trait::async_trait;
use firma_config::address::{Mode, ProviderSource};
use firma_provider::{
    Applied, ApplyRequest, Complaint, Complaints, Log, LogTap, Object, Operation, Pace, Provider,
    ReadDataRequest, ReadRequest, Recovered, Reply,
};
use firma_value::Value;

use super::pure_reads::PureReads;
use crate::answer::throttling;
use crate::call::Call;
use crate::call::shared::Shared;
use crate::call::spare::SpareProcess;
use crate::data_source;
use crate::recipe::Habits;
use crate::recovery;
use crate::refresh;
use crate::write;

pub(crate) struct ConvergingProvider {
    shared: Rc<Shared>,
    source: ProviderSource,
    inner: Rc<dyn Provider>,
    spare: SpareProcess,
    log: Log,
    habits: Habits,
    has_reached: Cell<bool>,
    pace: Option<Pace>,
    pure_reads: PureReads,
}

impl ConvergingProvider {
    pub(crate) fn new(
        shared: Rc<Shared>,
        source: &ProviderSource,
        inner: Rc<dyn Provider>,
    ) -> Self {
        let version = shared.settings.versions.get(&source.canonical());
        let (recipe, paced) = (
            shared.recipes.log(source, version),
            shared.recipes.pace(source, version),
        );
        // With no log, nothing would show that the cloud throttles.
        let paced = paced.filter(|_| !inner.is_attached());
        let pace = paced.map(|it| Pace::new(it.calls));
        let tap = LogTap {
            log: match (&pace, paced.and_then(|it| it.throttled.clone())) {
                (Some(pace), Some(throttled)) => throttling::reporting_to(pace.clone(), throttled),
                _ => Log::default(),
            },
            environment: recipe
                .iter()
                .flat_map(|it| it.environment.clone())
                .collect(),
        };
        inner.tap_log(tap.clone());
        Self {
            log: tap.log.clone(),
            habits: shared.recipes.habits(source),
            has_reached: Cell::new(false),
            pace,
            pure_reads: PureReads::default(),
            spare: SpareProcess::new(shared.factory.clone(), source.clone(), tap),
            source: source.canonical(),
            shared,
            inner,
        }
    }

    async fn call<'a>(
        &'a self,
        operation: &'a dyn Operation,
        mode: Mode,
        type_name: &'a str,
    ) -> Result<Call<'a>, Complaint> {
        let no_schema = |reason: String| {
            Complaint::error(
                "Failed to load the resource type's schema",
                format!("{type_name}: {reason}."),
            )
        };
        let schemas = (self.inner.schema().await)
            .map_err(|errors| no_schema(errors.iter().map(|e| e.summary.clone()).collect()))?;
        let schema =
            (schemas.resource(mode, type_name)).map_err(|error| no_schema(error.to_string()))?;
        let version = self.shared.settings.versions.get(&self.source);
        let mut recipes = self.shared.recipes.select(&self.source, version, type_name);
        recipes.log.take_if(|_| self.inner.is_attached());
        Ok(Call {
            shared: &self.shared,
            provider: &*self.inner,
            spare: &self.spare,
            log: &self.log,
            has_reached: &self.has_reached,
            operation,
            type_name,
            recipes,
            habits: &self.habits,
            schema: schema.clone(),
            schemas,
        })
    }
}

#[async_trait(?Send)]
impl Provider for ConvergingProvider {
    fn inner(&self) -> &dyn Provider {
        &*self.inner
    }

    fn pace(&self) -> Option<&Pace> {
        self.pace.as_ref()
    }

    async fn configure(&self, config: &Value) -> Complaints {
        self.pure_reads.forget();
        self.spare.reconfigure(config).await;
        self.inner.configure(config).await
    }

    async fn read(&self, operation: &dyn Operation, request: ReadRequest<'_>) -> Reply<Object> {
        match self.call(operation, Mode::Managed, request.type_name).await {
            Ok(call) => refresh::refresh(&call, request.current).await,
            Err(error) => Reply::failed(error),
        }
    }

    async fn read_data(
        &self,
        operation: &dyn Operation,
        request: ReadDataRequest<'_>,
    ) -> Reply<Value> {
        let (read, pure) = (
            self.inner.read_data(operation, request),
            &self.habits.pure_data_sources,
        );
        let reply = match pure.iter().any(|it| it == request.type_name) {
            true => self.pure_reads.share(request, read).await,
            false => read.await,
        };
        if reply.value.is_some() {
            return reply;
        }
        match self.call(operation, Mode::Data, request.type_name).await {
            Ok(call) => Box::pin(data_source::read_again(&call, request, reply)).await,
            Err(_) => reply,
        }
    }

    async fn apply(&self, operation: &dyn Operation, request: ApplyRequest<'_>) -> Applied {
        match self.call(operation, Mode::Managed, request.type_name).await {
            Ok(call) => write::apply(&call, request).await,
            Err(error) => Applied::unsent(request, error),
        }
    }

    async fn recover(&self, operation: &dyn Operation) -> Reply<Recovered> {
        let type_name = &operation.address().resource.type_name;
        match self.call(operation, Mode::Managed, type_name).await {
            Ok(call) => recovery::recover(&call).await,
            Err(error) => Reply::failed(error),
        }
    }

    async fn close(&self) {
        tokio::join!(self.spare.close(), self.inner.close());
    }
}
