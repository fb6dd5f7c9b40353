//! Evaluates provisioners, and has them run.

use async_trait::async_trait;
use firma_config::address::InstanceKey;
use firma_config::{Moment, Provisioner, Provisioning, RemovedTarget, Subject};
use firma_lang::Memo;
use firma_provisioner::{Request, Watcher, connection_schema, refuse_unsupported, schema};
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::Value;

use super::instance::Instance;
use crate::eval::{Frame, Iteration, Scope};
use crate::events::{EventKind, ProvisionerNews};
use crate::graph::ModuleId;

/// The values of a `provisioner` block.
struct Evaluated {
    config: Value,
    connection: Option<Value>,
}

impl Evaluated {
    fn request(&self, block: &Provisioner) -> Request<'_> {
        Request {
            kind: block.kind,
            config: &self.config,
            connection: self.connection.as_ref(),
        }
    }
}

/// The provisioners that are due before a deletion, and the module that they are evaluated in.
pub(crate) struct DestroyProvisioners<'a> {
    provisioning: &'a Provisioning,
    module: ModuleId,
}

/// Whether provisioners follow the creation of the instance's object.
pub(crate) fn is_provisioned(instance: &Instance<'_>) -> bool {
    (instance.resource).is_some_and(|it| it.block.provisioning.runs_at(Moment::Create))
}

/// Whether a taint on its object may be due to a provisioner.
pub(crate) fn has_any(instance: &Instance<'_>) -> bool {
    of_block(instance).next().is_some()
}

fn of_block<'a>(instance: &Instance<'a>) -> impl Iterator<Item = &'a Provisioner> + use<'a> {
    let resource = instance.resource.into_iter();
    resource.flat_map(|it| &it.block.provisioning.provisioners)
}

/// The mistakes in all its provisioners. `scope` knows `self`.
pub(crate) fn validate(instance: &Instance<'_>, scope: &Scope<'_>) -> Result<(), Diagnostics> {
    of_block(instance).try_for_each(|block| {
        let checked = evaluate(scope, block)?.request(block).validate();
        Ok(checked.map_err(|error| error.at(&block.span))?)
    })
}

/// Refuses what could not be run after the create, now that the variables are known. As in
/// Terraform, what else is wrong with a value shows when it is used.
pub(crate) fn foresee(instance: &Instance<'_>, scope: &Scope<'_>) -> Result<(), Diagnostic> {
    if !is_provisioned(instance) {
        return Ok(());
    }
    let scope = scope.checking(Subject::SelfObject, &instance.unknown());
    of_block(instance).try_for_each(|block| {
        let connection = block.connection.as_ref();
        let connection = connection.and_then(|it| scope.decode(it, &connection_schema()).ok());
        check_supported(block, connection.as_ref())
    })
}

/// Runs those that follow the creation of `object`, until one fails that may not.
pub(crate) async fn provision(
    instance: &Instance<'_>,
    scope: &Scope<'_>,
    object: &Value,
) -> Result<(), Diagnostics> {
    let scope = scope.checking(Subject::SelfObject, object);
    for block in of_block(instance).filter(|it| it.when == Moment::Create) {
        run_provisioner(instance, &scope, block).await?;
    }
    Ok(())
}

/// Those of its block or, if that is gone, of a `removed` block that names it.
pub(crate) fn before_deletion<'a>(instance: &Instance<'a>) -> Option<DestroyProvisioners<'a>> {
    let (graph, wanted) = (instance.pass.graph, instance.address.config());
    let own = instance
        .resource
        .map(|it| (&it.block.provisioning, it.module));
    let removed = || {
        let homes = std::iter::successors(Some(wanted.module.clone()), |it| it.parent());
        let mut homes = homes.filter_map(|path| graph.module_at(&path)).peekable();
        let nearest = *homes.peek()?;
        let names_it = |home: ModuleId, from: &RemovedTarget| {
            let below = &wanted.module.names()[graph.module(home).path.names().len()..];
            matches!(from, RemovedTarget::Resource(it)
                if it.resource == wanted.resource && it.module.names() == below)
        };
        // The outermost block has the last word.
        let blocks = homes.filter_map(|home| {
            let mut blocks = graph.module(home).module.removed.iter();
            blocks.find(|it| names_it(home, &it.from))
        });
        Some((&blocks.last()?.provisioning, nearest))
    };
    let (provisioning, module) = own.or_else(removed)?;
    (provisioning.runs_at(Moment::Destroy)).then_some(DestroyProvisioners {
        provisioning,
        module,
    })
}

/// Runs those that precede the deletion of `object`, until one fails that may not.
pub(crate) async fn deprovision(
    instance: &Instance<'_>,
    due: &DestroyProvisioners<'_>,
    object: &Value,
) -> Result<(), Diagnostics> {
    // They name nothing that is declared, so their module instance need not exist any more.
    let frame = Frame::detached(
        instance.pass.graph,
        due.module,
        instance.address.module.clone(),
    );
    let iteration = match &instance.address.key {
        None => Iteration::None,
        Some(InstanceKey::Int(index)) => Iteration::Count {
            index: Value::number(*index),
        },
        Some(InstanceKey::Str(key)) => Iteration::Each {
            key: Value::string(key.clone()),
            value: Value::dynamic(),
        },
    };
    let memo = Memo::default();
    let scope = Scope::new(&instance.pass.eval, &frame, &memo).within(iteration);
    let scope = scope.checking(Subject::SelfObject, object);
    for block in due.provisioning.at(Moment::Destroy) {
        run_provisioner(instance, &scope, block).await?;
    }
    Ok(())
}

async fn run_provisioner(
    instance: &Instance<'_>,
    scope: &Scope<'_>,
    block: &Provisioner,
) -> Result<(), Diagnostics> {
    let settings = instance.pass.settings;
    let error =
        |summary: &str, detail: &str| about(instance, block, Diagnostic::error(summary, detail));
    if settings.interrupt.is_raised() {
        let detail = "The run was interrupted before this provisioner had started.";
        return Err(error("Provisioning cancelled", detail).into());
    }
    let detail = "This run has no means to start one.";
    let runner = settings.provisioners.as_ref();
    let runner = runner.ok_or_else(|| error("Provisioners not available", detail))?;
    let evaluated = evaluate(scope, block)?;
    let mut values = evaluated.connection.iter().chain([&evaluated.config]);
    if !values.all(Value::is_wholly_known) {
        let detail = "It refers to an instance that does not exist yet.";
        let error = error("Configuration contains unknown value", detail);
        return Err(error
            .hint("For this resource's own instance, write self.")
            .into());
    }

    let events = ProvisionerEvents(instance, block);
    events.tell(ProvisionerNews::Started);
    let result = tokio::select! {
        biased;
        result = runner.run(evaluated.request(block), &events) => result,
        () = settings.cancel.raised() => {
            let detail = "The run was stopped before this provisioner had finished.";
            Err(Diagnostic::error("Provisioning cancelled", detail))
        }
    };
    // What fails after an interrupt may have failed because of it.
    let is_excused = block.may_fail && !settings.interrupt.is_raised();
    events.tell(match result {
        Ok(()) => ProvisionerNews::Finished,
        Err(_) if is_excused => ProvisionerNews::Excused,
        Err(_) => ProvisionerNews::Failed,
    });
    match result {
        Err(failure) if !is_excused => Err(about(instance, block, failure).into()),
        _ => Ok(()),
    }
}

fn evaluate(scope: &Scope<'_>, block: &Provisioner) -> Result<Evaluated, Diagnostics> {
    let mut errors = Diagnostics::new();
    let config = errors.take(scope.decode(&block.body, &schema(block.kind)));
    let connection = block.connection.as_ref();
    let connection = connection.and_then(|it| errors.take(scope.decode(it, &connection_schema())));
    errors.take(check_supported(block, connection.as_ref()));
    match config {
        Some(config) => errors.into_result(Evaluated { config, connection }),
        None => Err(errors),
    }
}

fn check_supported(block: &Provisioner, connection: Option<&Value>) -> Result<(), Diagnostic> {
    let used = connection.filter(|_| block.kind.connects());
    used.map_or(Ok(()), refuse_unsupported)
        .map_err(|error| error.at(&block.span))
}

fn about(instance: &Instance<'_>, block: &Provisioner, error: Diagnostic) -> Diagnostic {
    error.at(&block.span).about(&instance.address)
}

/// Passes on what one provisioner of an instance does.
struct ProvisionerEvents<'a>(&'a Instance<'a>, &'a Provisioner);

impl ProvisionerEvents<'_> {
    fn tell(&self, news: ProvisionerNews<'_>) {
        self.0.emit(EventKind::Provisioner(self.1.kind, news));
    }
}

#[async_trait(?Send)]
impl Watcher for ProvisionerEvents<'_> {
    fn hear(&self, line: &str) {
        self.tell(ProvisionerNews::Output(line));
    }

    async fn interrupted(&self) {
        self.0.pass.settings.interrupt.raised().await;
    }
}
