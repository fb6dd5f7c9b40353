//! Reads that plan and apply both make.

use firma_provider::{Object, ReadDataRequest, ReadRequest, contract};
use firma_syntax::Diagnostics;
use firma_value::Marks;

use crate::instance::{Configuration, Instance};
use crate::stored::Known;
use crate::{Activity, EventKind};

impl Instance<'_> {
    /// Runs one call between its events. `before` is what is known of the object until then.
    pub(crate) async fn announced(
        &self,
        activity: Activity,
        before: &Known,
        call: impl Future<Output = Result<Known, Diagnostics>>,
    ) -> Result<Known, Diagnostics> {
        self.emit(EventKind::Started(
            activity,
            &self.fit_to_tell(&before.value),
        ));
        log::debug!("{self}: {activity:?} begins");
        let result = call.await;
        log::debug!(
            "{self}: {activity:?} {}",
            result.as_ref().map_or("failed", |_| "is done")
        );
        match &result {
            Ok(after) => self.emit(EventKind::Finished(
                activity,
                &self.fit_to_tell(&after.value),
            )),
            Err(_) => self.emit(EventKind::Failed(activity)),
        }
        result
    }

    /// Reads a managed object again. The result is no object if it is gone.
    pub(crate) async fn refresh(&self, known: &Known) -> Result<Known, Diagnostics> {
        let read = async {
            let request = ReadRequest {
                type_name: self.type_name(),
                current: &known.object,
            };
            let mut object = self.accept(self.client().read(self, request).await)?;
            if !object.value.is_wholly_known() {
                let detail = "The provider's read left a part of the object unknown.";
                return Err(self
                    .error("Provider produced invalid object", detail)
                    .into());
            }
            if !object.value.is_null() {
                object.value = contract::normalize_legacy(self.layout(), &object.value);
            }
            Ok(self.known(object, &known.value.marked_paths(Marks::SENSITIVE)))
        };
        self.announced(Activity::Refresh, known, read).await
    }

    /// Reads a data source, whose configuration is wholly known.
    pub(crate) async fn read_data(&self, config: &Configuration) -> Result<Known, Diagnostics> {
        self.validate(config).await?;
        let read = async {
            let request = ReadDataRequest {
                type_name: self.type_name(),
                config: &config.value,
            };
            let value = self.accept(self.client().read_data(self, request).await)?;
            let (summary, flaw) = match (value.is_null(), value.is_wholly_known()) {
                (false, true) => return Ok(self.known(Object::new(value), &config.sensitive)),
                (true, _) => (
                    "Provider produced null object",
                    "gave no object and no error",
                ),
                (_, false) => (
                    "Provider produced invalid object",
                    "left a part of it unknown",
                ),
            };
            Err(self
                .error(summary, format!("The provider's read {flaw}."))
                .into())
        };
        self.announced(Activity::Read, &self.nothing(), read).await
    }
}
