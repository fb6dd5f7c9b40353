//! Opens ephemeral resources, keeps them open for as long as a walk lasts, and closes them.

use std::cell::RefCell;

use firma_config::Subject;
use firma_config::address::ResourceInstance;
use firma_provider::{BlockRequest, Lease, Opened};
use firma_syntax::Diagnostics;
use firma_value::{Marks, Value};
use tokio::sync::Notify;

use crate::eval::{BlockInstance, Guarded, Run};
use crate::graph::ResourceId;
use crate::instance::{Configuration, Instance};
use crate::slot::{NoSlot, Slot};
use crate::{Activity, EventKind};

/// The instances that are open, in the order in which they were opened.
#[derive(Default)]
pub(crate) struct Leases {
    held: RefCell<Vec<Held>>,
    /// Tells of a new one that will need renewing.
    added: Notify,
}

#[derive(Clone)]
struct Held {
    resource: ResourceId,
    address: ResourceInstance,
    lease: Lease,
}

impl Held {
    fn instance<'a>(&self, run: &'a Run<'a>) -> Instance<'a> {
        let resource = run.graph.resource(self.resource);
        Instance::declared(run, resource, self.address.clone(), &NoSlot)
    }
}

impl Run<'_> {
    /// Gives an instance its value, which is unknown while a part of its configuration is.
    pub(crate) async fn open(
        &self,
        block: &BlockInstance,
        position: usize,
        slot: Slot<'_>,
    ) -> Result<(), Diagnostics> {
        let resource = self.graph.resource(block.resource);
        let instance = Instance::declared(self, resource, block.address(self, position), &slot);
        let (place, lifecycle) = (block.place(self, position), &resource.block.lifecycle);
        place.check(Guarded::ResourceBefore, &lifecycle.preconditions)?;
        let config = instance.configuration(&place, &resource.block)?;
        let value = if config.value.is_wholly_known() {
            let value = self.hold(&instance, block.resource, &config).await?;
            instance.marked(&value, &config.sensitive)
        } else {
            instance.emit(EventKind::Deferred);
            instance.unknown()
        };
        let value = value.with_marks(Marks::EPHEMERAL);
        let after = place.checking(Subject::SelfObject, &value);
        after.check(Guarded::ResourceAfter, &lifecycle.postconditions)?;
        block.group.set_member(position, value);
        Ok(())
    }

    async fn hold(
        &self,
        instance: &Instance<'_>,
        resource: ResourceId,
        config: &Configuration,
    ) -> Result<Value, Diagnostics> {
        instance.validate(config).await?;
        let request = BlockRequest {
            type_name: instance.type_name(),
            config: &config.value,
        };
        let open = async { instance.accept(instance.client().open_ephemeral(request).await) };
        let Opened { value, lease } = told(instance, Activity::Open, open).await?;
        if lease.renew_at.is_some() {
            self.leases.added.notify_one();
        }
        self.leases.held.borrow_mut().push(Held {
            resource,
            address: instance.address.clone(),
            lease,
        });
        if value.is_null() || !value.is_wholly_known() {
            let detail = "The provider opened it, but did not give all of its values.";
            let error = instance.error(
                "Provider produced invalid ephemeral resource instance",
                detail,
            );
            return Err(error.into());
        }
        Ok(value)
    }

    /// Waits until a lease is due, and renews it. One that fails is not renewed again.
    pub(crate) async fn renew_next(&self) -> Result<(), Diagnostics> {
        let (index, held) = loop {
            let next = self.leases.next_due();
            let lease = next.as_ref().map(|(_, it)| it.lease.clone());
            let lease = lease.unwrap_or_default();
            tokio::select! {
                biased;
                () = self.leases.added.notified() => {}
                () = lease.due() => if let Some(next) = next {
                    break next;
                }
            }
        };
        let instance = held.instance(self);
        let renew = async {
            let client = instance.client();
            instance.accept(
                client
                    .renew_ephemeral(instance.type_name(), &held.lease)
                    .await,
            )
        };
        let renewed = told(&instance, Activity::Renew, renew).await;
        let lease = &mut self.leases.held.borrow_mut()[index].lease;
        lease.renew_at = None;
        *lease = renewed?;
        Ok(())
    }

    /// Closes all that is open, last first, since a later one may rest on an earlier one.
    pub(crate) async fn close_all(&self) {
        for held in self.leases.held.take().into_iter().rev() {
            let instance = held.instance(self);
            let close = async {
                let client = instance.client();
                instance.heed(
                    &client
                        .close_ephemeral(instance.type_name(), &held.lease)
                        .await,
                )
            };
            let closed = told(&instance, Activity::Close, close).await;
            self.report(closed.err().unwrap_or_default());
        }
    }
}

impl Leases {
    fn next_due(&self) -> Option<(usize, Held)> {
        let held = self.held.borrow();
        let times = held.iter().enumerate();
        let times = times.filter_map(|(index, it)| Some((it.lease.renew_at?, index)));
        times.min().map(|(_, index)| (index, held[index].clone()))
    }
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
