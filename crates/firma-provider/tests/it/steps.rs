//! The steps that an engine takes with one resource type.

use firma_config::address::Mode;
use firma_provider::{
    Applied, ApplyRequest, Complaints, Object, PlanRequest, Planned, Provider, RawAttributes,
    RawIdentity, Reply, UpgradeRequest, ValidateRequest,
};
use firma_value::schema::Block;
use firma_value::{Value, json};

use crate::standalone::Standalone;

pub(crate) struct Resource<'a> {
    pub(crate) provider: &'a dyn Provider,
    pub(crate) type_name: &'a str,
    pub(crate) block: Block,
    pub(crate) operation: Standalone,
}

impl<'a> Resource<'a> {
    pub(crate) async fn new(provider: &'a dyn Provider, type_name: &'a str) -> Self {
        let schema = provider.schema().await.unwrap();
        let block = schema
            .resource(Mode::Managed, type_name)
            .unwrap()
            .block
            .clone();
        Self {
            provider,
            type_name,
            block,
            operation: Standalone::of_type(type_name),
        }
    }

    pub(crate) fn config(&self, arguments: &str) -> Value {
        config(&self.block, arguments)
    }

    pub(crate) fn absent(&self) -> Object {
        Object::new(Value::null(self.block.implied_type().clone()))
    }

    pub(crate) async fn validate(&self, arguments: &str) -> Complaints {
        let request = ValidateRequest {
            mode: Mode::Managed,
            type_name: self.type_name,
            config: &self.config(arguments),
        };
        self.provider.validate_resource(request).await
    }

    pub(crate) async fn upgrade(
        &self,
        schema_version: u64,
        attributes: RawAttributes<'_>,
        identity: Option<RawIdentity<'_>>,
    ) -> Reply<Object> {
        let request = UpgradeRequest {
            type_name: self.type_name,
            schema_version,
            attributes,
            private: br#"{"a":"Yg=="}"#,
            identity,
        };
        self.provider.upgrade(request).await
    }

    /// Proposes the configuration, with the prior values of computed attributes that it leaves out.
    pub(crate) async fn plan(&self, prior: &Object, config: &Value) -> Planned {
        let propose = |(name, value): (&std::sync::Arc<str>, &Value)| {
            let computed = self
                .block
                .attributes()
                .get(name)
                .is_some_and(|attribute| attribute.computed);
            prior
                .value
                .get(name)
                .filter(|_| computed && value.is_null())
                .unwrap_or(value)
                .clone()
        };
        let proposed = config
            .entries()
            .map(|entries| self.block.object(entries.iter().map(propose).collect()));
        let request = PlanRequest {
            planned_private: &[],
            type_name: self.type_name,
            prior,
            proposed: proposed.as_ref().unwrap_or(config),
            config,
        };
        answer(self.provider.plan(&self.operation, request).await)
    }

    pub(crate) async fn apply(&self, prior: &Object, planned: &Object, config: &Value) -> Applied {
        let request = ApplyRequest {
            type_name: self.type_name,
            prior,
            planned,
            config,
        };
        self.provider.apply(&self.operation, request).await
    }

    pub(crate) async fn change(&self, prior: &Object, config: &Value) -> Applied {
        self.apply(prior, &self.plan(prior, config).await.object, config)
            .await
    }

    pub(crate) async fn create(&self, arguments: &str) -> Object {
        let applied = self.change(&self.absent(), &self.config(arguments)).await;
        assert_eq!(applied.complaints, Complaints::default());
        applied.object
    }
}

/// A block's value from its arguments in JSON.
pub(crate) fn config(block: &Block, arguments: &str) -> Value {
    block
        .coerce(&json::decode_implied(arguments).unwrap())
        .unwrap()
}

pub(crate) async fn configure(provider: &dyn Provider, arguments: &str) {
    let config = config(
        &provider.schema().await.unwrap().provider().block,
        arguments,
    );
    assert_eq!(
        provider.validate_provider(&config).await.errors().next(),
        None
    );
    assert_eq!(provider.configure(&config).await.errors().next(), None);
}

#[track_caller]
pub(crate) fn answer<T>(reply: Reply<T>) -> T {
    assert_eq!(reply.complaints.errors().next(), None);
    reply.value.unwrap()
}

#[track_caller]
pub(crate) fn text<'a>(object: &'a Value, name: &str) -> &'a str {
    object.get(name).and_then(Value::as_str).unwrap()
}

/// The words of the only complaint.
#[track_caller]
pub(crate) fn words(complaints: &Complaints) -> String {
    assert_eq!(complaints.len(), 1, "{complaints:?}");
    format!("{}\n{}", complaints[0].summary, complaints[0].detail)
}
