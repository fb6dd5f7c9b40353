//! The steps of an examination.

use std::path::Path;
use std::rc::Rc;

use firma_config::inputs::Argument;
use firma_run::{Folder, Observer};
use firma_syntax::{Diagnostic, Diagnostics};

use crate::differences;
use crate::peer::Peer;
use crate::report::{Reporter, Verdict};
use crate::setup::{self, uncopied};
use crate::shadow::Shadow;

/// What to find out, and whom to tell.
pub struct Examination<'a> {
    /// Whether to plan too, which reads the remote objects.
    pub plans: bool,
    /// The Terraform or OpenTofu with whose plan firma's is compared.
    pub peer: Option<&'a Path>,
    /// The `-var` and `-var-file` options.
    pub arguments: &'a [Argument],
    /// The `-backend-config` options, for a folder that has had no `init`.
    pub backend_config: &'a [String],
    /// Hears the findings.
    pub reporter: &'a dyn Reporter,
    /// Hears what reading the state waits for.
    pub observer: Rc<dyn Observer>,
}

impl Examination<'_> {
    /// An error is one of the examination, and not a finding about the `real` folder.
    pub async fn run(&self, real: &Folder) -> Result<Verdict, Diagnostic> {
        let shadow = Shadow::new(&real.environment.temporary_folder()).map_err(uncopied)?;
        let folder = &setup::stand_in(real, &shadow, self.plans).map_err(uncopied)?;
        let peer = (self.peer).map(|it| Peer::new(it, &real.original_dir, folder, &shadow));
        let version = match &peer {
            Some(peer) => peer.version().await?,
            None => String::new(),
        };
        self.reporter.begin();
        let diagnostics = &mut Diagnostics::new();
        let examined = async {
            let mut subject = self.set_up(&shadow, folder, diagnostics).await?;
            Some((self.examine(&mut subject, diagnostics).await?, subject))
        };
        let examined = examined.await;
        self.reporter.report(diagnostics);
        let is_stopped = folder.settings.interrupts.graceful.is_raised();
        let Some((ours, subject)) = examined.filter(|_| !is_stopped) else {
            return Ok(Verdict::CannotRun);
        };
        let Some((peer, ours)) = peer.zip(ours) else {
            return Ok(match subject.state {
                Some(_) if self.plans => Verdict::Plans,
                Some(_) => Verdict::RunsState,
                None => Verdict::RunsConfiguration,
            });
        };
        let state = subject.state.unwrap_or_default();
        let theirs = peer.plan(&state, &subject.plugins, self.arguments).await?;
        self.compare([&ours, &theirs], &peer.name, &version)
    }

    fn compare(
        &self,
        [ours, theirs]: [&str; 2],
        peer: &str,
        version: &str,
    ) -> Result<Verdict, Diagnostic> {
        let found = differences::between(ours, theirs, peer).map_err(|_| {
            let detail = format!("What \"{peer} show -json\" has printed is not a plan.");
            Diagnostic::error("Cannot compare the plans", detail)
        })?;
        let mut lines = Vec::new();
        for (address, details) in &found {
            lines.push(address.clone());
            lines.extend(details.iter().map(|it| format!("  {it}")));
        }
        let release = format!("{peer} {version}");
        (self.reporter).section(&format!("Differences from {release}"), &lines);
        Ok(match found.len() {
            0 => Verdict::Agrees(release),
            places => Verdict::Differs(places),
        })
    }
}
