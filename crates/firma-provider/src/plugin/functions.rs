//! Calls a plugin's functions for a caller that cannot await.
//!
//! The caller blocks its thread, and with it every connection that its runtime drives. So these
//! calls have a thread, a runtime and a process of their own, which need nothing of the caller's:
//! neither can wait for the other. As in Terraform, that process is never configured.

use std::cell::RefCell;
use std::io;
use std::rc::Rc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use firma_lang::provided::{Refusal, Signature};
use firma_value::{PathError, Value, msgpack};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::oneshot;

use super::codec;
use super::session::{Installed, Session};
use super::wire::{Call, DynamicValue, FunctionRequest, FunctionResponse};
use crate::Complaint;

/// How long a call goes on after an interrupt.
const PATIENCE: Duration = Duration::from_secs(2);

type Question = (
    FunctionRequest,
    mpsc::Sender<Result<FunctionResponse, Complaint>>,
);

pub(super) struct Functions {
    installed: Rc<Installed>,
    /// Started by the first call.
    worker: RefCell<Option<Worker>>,
}

/// Dropping it ends the thread and its process.
struct Worker {
    questions: UnboundedSender<Question>,
    /// Dropped to cut short the call that is under way.
    wanted: oneshot::Sender<()>,
    /// Closed once the process is gone.
    ended: oneshot::Receiver<()>,
}

impl Functions {
    pub(super) fn new(installed: Rc<Installed>) -> Self {
        let worker = RefCell::default();
        Self { installed, worker }
    }

    pub(super) fn call(
        &self,
        name: &str,
        arguments: &[Value],
        is_interrupted: &dyn Fn() -> bool,
    ) -> Result<Value, Refusal> {
        let source = &self.installed.source;
        let unanswered = |reason: String| {
            Refusal::Unanswered(format!(
                "The function {name} of {source} gave no result. {reason}"
            ))
        };
        let unfit = |error: PathError| unanswered(format!("A value is unfit: {}.", error.message));
        let signature = (self.installed.described())
            .and_then(|description| description.schema.functions().get(name))
            .ok_or_else(|| unanswered("The provider's schema does not have it.".into()))?;
        let request = FunctionRequest {
            name: name.to_owned(),
            arguments: encode(signature, arguments).map_err(unfit)?,
        };
        let response = self.ask(request, is_interrupted).map_err(unanswered)?;
        match response.error {
            None => codec::decode(response.result, &signature.result).map_err(unfit),
            Some(error) => Err(Refusal::Answered {
                text: String::from_utf8_lossy(&error.text).into_owned(),
                argument: error.argument.and_then(|index| index.try_into().ok()),
            }),
        }
    }

    pub(super) async fn close(&self) {
        if let Some(worker) = self.worker.take() {
            drop(worker.wanted);
            let _ = worker.ended.await;
        }
    }

    fn ask(
        &self,
        request: FunctionRequest,
        is_interrupted: &dyn Fn() -> bool,
    ) -> Result<FunctionResponse, String> {
        let mut slot = self.worker.borrow_mut();
        let worker = match &mut *slot {
            Some(worker) => worker,
            None => slot.insert(self.start().map_err(|error| format!("{error}."))?),
        };
        let (sender, answer) = mpsc::channel();
        // If the thread is gone, so is the sender, and the wait below says so.
        let _ = worker.questions.send((request, sender));
        loop {
            match answer.recv_timeout(PATIENCE) {
                Ok(answer) => return answer.map_err(|complaint| complaint.detail),
                Err(RecvTimeoutError::Timeout) if !is_interrupted() => {}
                Err(RecvTimeoutError::Timeout) => return Err("The run was interrupted.".into()),
                Err(RecvTimeoutError::Disconnected) => return Err("Its thread has ended.".into()),
            }
        }
    }

    fn start(&self) -> io::Result<Worker> {
        let it = &*self.installed;
        let parts = (
            it.source.clone(),
            it.program.clone(),
            it.checksum.clone(),
            it.settings.clone(),
        );
        let (questions, asked) = unbounded_channel();
        let (wanted, unwanted) = oneshot::channel();
        let (running, ended) = oneshot::channel();
        let serve = move || -> io::Result<()> {
            let _running: oneshot::Sender<()> = running;
            let (source, program, checksum, settings) = parts;
            let mut installed = Installed::new(source, program, settings);
            installed.checksum = checksum;
            let mut runtime = tokio::runtime::Builder::new_current_thread();
            runtime.enable_all().build()?.block_on(async {
                let session = Session::new(Rc::new(installed));
                tokio::select! {
                    _ = unwanted => {}
                    () = answer_all(&session, asked) => {}
                }
                session.close().await;
            });
            Ok(())
        };
        (thread::Builder::new().name("provider-functions".to_owned())).spawn(serve)?;
        Ok(Worker {
            questions,
            wanted,
            ended,
        })
    }
}

async fn answer_all(session: &Session, mut asked: UnboundedReceiver<Question>) {
    while let Some((request, answer)) = asked.recv().await {
        // The caller may have given up.
        let _ = answer.send(session.ask(Call::FUNCTION, request).await);
    }
}

fn encode(signature: &Signature, arguments: &[Value]) -> Result<Vec<DynamicValue>, PathError> {
    let encode = |(index, argument): (usize, &Value)| {
        let parameter = signature.parameter(index);
        let parameter = parameter.ok_or_else(|| PathError::new("there are too many"))?;
        Ok(DynamicValue {
            msgpack: msgpack::encode(argument, &parameter.ty)?.into(),
            ..Default::default()
        })
    };
    arguments.iter().enumerate().map(encode).collect()
}
