//! The provider that the engine sees.

use std::cell::Cell;
use std::rc::Rc;

use async_trait::async_trait;
use firma_config::address::{Mode, ProviderSource};
use firma_provider::{
    Applied, ApplyRequest, Complaint, Complaints, Log, LogTap, Object, Operation, Provider,
    ReadRequest, Recovered, Reply,
};
use firma_value::Value;

use crate::call::Call;
use crate::recipe::Habits;
use crate::run::Run;
use crate::spare::Spare;
use crate::{recover, refresh, write};

pub(crate) struct Converging {
    run: Rc<Run>,
    source: ProviderSource,
    inner: Rc<dyn Provider>,
    spare: Spare,
    log: Log,
    habits: Habits,
    has_reached: Cell<bool>,
}

impl Converging {
    pub(crate) fn new(run: Rc<Run>, source: &ProviderSource, inner: Rc<dyn Provider>) -> Self {
        let recipe = (run.recipes).log(source, run.settings.versions.get(&source.canonical()));
        let tap = LogTap {
            log: Log::default(),
            environment: recipe
                .iter()
                .flat_map(|it| it.environment.clone())
                .collect(),
        };
        inner.tap_log(tap.clone());
        Self {
            log: tap.log.clone(),
            habits: run.recipes.habits(source),
            has_reached: Cell::new(false),
            spare: Spare::new(run.factory.clone(), source.clone(), tap),
            source: source.canonical(),
            run,
            inner,
        }
    }

    async fn call<'a>(
        &'a self,
        operation: &'a dyn Operation,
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
        let schema = (schemas.resource(Mode::Managed, type_name))
            .map_err(|error| no_schema(error.to_string()))?;
        let version = self.run.settings.versions.get(&self.source);
        Ok(Call {
            run: &self.run,
            provider: &*self.inner,
            spare: &self.spare,
            log: &self.log,
            has_reached: &self.has_reached,
            operation,
            type_name,
            rules: self.run.recipes.select(&self.source, version, type_name),
            habits: &self.habits,
            schema: schema.clone(),
            schemas,
        })
    }
}

#[async_trait(?Send)]
impl Provider for Converging {
    fn inner(&self) -> &dyn Provider {
        &*self.inner
    }

    async fn configure(&self, config: &Value) -> Complaints {
        self.spare.reconfigure(config).await;
        self.inner.configure(config).await
    }

    async fn read(&self, operation: &dyn Operation, request: ReadRequest<'_>) -> Reply<Object> {
        match self.call(operation, request.type_name).await {
            Ok(call) => refresh::refresh(&call, request.current).await,
            Err(error) => Reply::failed(error),
        }
    }

    async fn apply(&self, operation: &dyn Operation, request: ApplyRequest<'_>) -> Applied {
        match self.call(operation, request.type_name).await {
            Ok(call) => write::apply(&call, request).await,
            Err(error) => Applied::unsent(request, error),
        }
    }

    async fn recover(&self, operation: &dyn Operation) -> Reply<Recovered> {
        let type_name = &operation.address().resource.type_name;
        match self.call(operation, type_name).await {
            Ok(call) => recover::recover(&call).await,
            Err(error) => Reply::failed(error),
        }
    }

    async fn close(&self) {
        tokio::join!(self.spare.close(), self.inner.close());
    }
}
