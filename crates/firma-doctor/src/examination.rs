//! The steps of an examination.

use std::path::Path;
use std::rc::Rc;

use firma_config::inputs::Argument;
use firma_install::Event;
use firma_run::{Folder, Observer};
use firma_syntax::{Diagnostic, Diagnostics};

use crate::differences::{self, Differences};
use crate::peer::Peer;
use crate::report::{Reporter, Verdict};
use crate::setup::{self, Subject, uncopied};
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
        let examined = self.set_up_and_examine(&shadow, folder, diagnostics).await;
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
        let mut found = differences::between(&ours, &theirs, &peer.name).map_err(|_| {
            let detail = format!(
                "What \"{} show -json\" has printed is not a plan.",
                peer.name
            );
            Diagnostic::error("Cannot compare the plans", detail)
        })?;
        // The other plan lies between firma's two, so what changed with time shows in those too.
        let mut restless = Differences::default();
        if found.has_values() {
            let again = self.plan_again(real, &shadow).await?;
            let own = differences::between(&ours, &again, "firma").unwrap_or_default();
            restless = found.split_off(&own);
        }
        let release = format!("{} {version}", peer.name);
        (self.reporter).section(&format!("Differences from {release}"), &found.lines());
        if restless.objects() > 0 {
            let heading = "Values that differ between any two plans, and were not compared";
            self.reporter.section(heading, &restless.places());
        }
        Ok(match found.objects() {
            0 => Verdict::Agrees(release),
            places => Verdict::Differs(places),
        })
    }

    /// firma's plan once more, from the start and at the same paths. Nothing is told twice.
    async fn plan_again(&self, real: &Folder, shadow: &Shadow) -> Result<String, Diagnostic> {
        shadow.reset().map_err(uncopied)?;
        let folder = &setup::stand_in(real, shadow, true).map_err(uncopied)?;
        let quiet = Examination {
            reporter: &Silence,
            observer: self.observer.clone(),
            ..*self
        };
        let mut diagnostics = Diagnostics::new();
        let examined = quiet
            .set_up_and_examine(shadow, folder, &mut diagnostics)
            .await;
        examined.and_then(|(plan, _)| plan).ok_or_else(|| {
            let error = diagnostics.into_iter().find(Diagnostic::is_error);
            error.unwrap_or_else(|| {
                Diagnostic::error("Cannot compare the plans", "firma's second plan failed.")
            })
        })
    }

    async fn set_up_and_examine<'a>(
        &self,
        shadow: &Shadow,
        folder: &'a Folder,
        diagnostics: &mut Diagnostics,
    ) -> Option<(Option<String>, Subject<'a>)> {
        let mut subject = self.set_up(shadow, folder, diagnostics).await?;
        Some((self.examine(&mut subject, diagnostics).await?, subject))
    }
}

/// Drops every finding.
struct Silence;

impl Reporter for Silence {
    fn begin(&self) {}

    fn download(&self, _: Event) {}

    fn section(&self, _: &str, _: &[String]) {}

    fn caveat(&self, _: &str) {}

    fn report(&self, diagnostics: &mut Diagnostics) {
        *diagnostics = Diagnostics::new();
    }
}
