//! Opens ephemeral resources, keeps them open for as long as a pass lasts, and closes them.

use firma_config::Subject;
use firma_provider::{BlockRequest, Opened};
use firma_syntax::Diagnostics;
use firma_value::{Marks, Value};

use super::configuration::Configuration;
use super::declared::Declared;
use super::instance::Instance;
use crate::eval::{BlockInstance, Guarded};
use crate::events::{Activity, EventKind};
use crate::graph::ResourceId;
use crate::pass::{HeldLease, Pass};
use crate::schedule::{NoSlot, Slot};

/// Gives an instance its value, which is unknown while a part of its configuration is.
pub(crate) async fn open(
    pass: &Pass<'_>,
    block: &BlockInstance,
    position: usize,
    slot: Slot<'_>,
) -> Result<(), Diagnostics> {
    let declared = Declared::at(pass, block, position, &slot);
    declared.check_preconditions()?;
    let (instance, config) = (&declared.instance, declared.configuration()?);
    let value = if config.value.is_wholly_known() {
        let value = hold(instance, block.resource, &config).await?;
        instance.marked(&value, &config.sensitive)
    } else {
        instance.emit(EventKind::Deferred);
        instance.unknown()
    };
    let value = value.with_marks(Marks::EPHEMERAL);
    let after = declared.scope.checking(Subject::SelfObject, &value);
    let lifecycle = &declared.resource.block.lifecycle;
    after.check(Guarded::ResourceAfter, &lifecycle.postconditions)?;
    declared.set_value(value);
    Ok(())
}

async fn hold(
    instance: &Instance<'_>,
    resource: ResourceId,
    config: &Configuration,
) -> Result<Value, Diagnostics> {
    config.validate(instance).await?;
    let request = BlockRequest {
        type_name: instance.type_name(),
        config: &config.value,
    };
    let open = async { instance.accept(instance.client().open_ephemeral(request).await) };
    let Opened { value, lease } = told(instance, Activity::Open, open).await?;
    instance.pass.leases.add(HeldLease {
        resource,
        address: instance.address.clone(),
        lease,
    });
    if value.is_null() || !value.is_wholly_known() {
        let detail = "The provider opened it, but did not give all of its values.";
        return instance.fail(
            "Provider produced invalid ephemeral resource instance",
            detail,
        );
    }
    Ok(value)
}

/// Waits until a lease is due, and renews it.
pub(crate) async fn renew_next(pass: &Pass<'_>) -> Result<(), Diagnostics> {
    let (position, held) = pass.leases.due().await;
    let instance = instance_of(pass, &held);
    let (client, type_name) = (instance.client(), instance.type_name());
    let renew = async { instance.accept(client.renew_ephemeral(type_name, &held.lease).await) };
    let renewed = told(&instance, Activity::Renew, renew).await;
    pass.leases.renewed(position, renewed)
}

/// Closes all that is open, last first, since a later one may rest on an earlier one.
pub(crate) async fn close_all(pass: &Pass<'_>) {
    for held in pass.leases.take_all().into_iter().rev() {
        let instance = instance_of(pass, &held);
        let (client, type_name) = (instance.client(), instance.type_name());
        let close = async { instance.heed(&client.close_ephemeral(type_name, &held.lease).await) };
        let closed = told(&instance, Activity::Close, close).await;
        pass.eval.report(closed.err().unwrap_or_default());
    }
}

fn instance_of<'a>(pass: &'a Pass<'a>, held: &HeldLease) -> Instance<'a> {
    let resource = pass.graph.resource(held.resource);
    Instance::declared(pass, resource, held.address.clone(), &NoSlot)
}

/// Runs a call between its events, which tell nothing of the object: even its id is ephemeral.
async fn told<T>(
    instance: &Instance<'_>,
    activity: Activity,
    call: impl Future<Output = Result<T, Diagnostics>>,
) -> Result<T, Diagnostics> {
    let nothing = instance.null();
    instance.emit(EventKind::Started(activity, &nothing));
    let result = call.await;
    instance.emit(match &result {
        Ok(_) => EventKind::Finished(activity, &nothing),
        Err(_) => EventKind::Failed(activity),
    });
    result
}
