//! Reads of the data sources that a recipe calls pure, which all blocks share that ask the same.

use std::cell::RefCell;
use std::rc::Rc;

use firma_provider::{ReadDataRequest, Reply};
use firma_value::Value;
use rustc_hash::FxHashMap;
use tokio::sync::OnceCell;

/// A type and its arguments.
type Question = (String, Value);

/// Those of one provider, while its configuration stays the same.
#[derive(Default)]
pub(super) struct PureReads(RefCell<FxHashMap<Question, Rc<OnceCell<Reply<Value>>>>>);

impl PureReads {
    /// The earlier answer to `request`, or else that of `read`. A failure is not kept.
    pub(super) async fn share(
        &self,
        request: ReadDataRequest<'_>,
        read: impl Future<Output = Reply<Value>>,
    ) -> Reply<Value> {
        let question = (request.type_name.to_owned(), request.config.clone());
        let answer = self.0.borrow_mut().entry(question).or_default().clone();
        let asked = answer.get_or_try_init(async || match read.await {
            reply if reply.value.is_some() => Ok(reply),
            failure => Err(failure),
        });
        asked.await.map_or_else(|failure| failure, Reply::clone)
    }

    pub(super) fn forget(&self) {
        self.0.take();
    }
}
