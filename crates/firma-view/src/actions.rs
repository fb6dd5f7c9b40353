//! Actions in a plan, and while they run.

use firma_config::address::ResourceInstance;
use firma_engine::{ActionNews, Change, Invocation, Plan, Schemas};
use firma_value::Value;
use std::collections::BTreeMap;

use crate::diff::{self, Printer};
use crate::plan::block_header;
use crate::text::printable;
use crate::{Paint, Style};

/// The invocations of a plan, by the instance that triggers them.
pub(crate) struct Listing<'a> {
    by_trigger: BTreeMap<Option<&'a ResourceInstance>, Vec<&'a Invocation>>,
    schemas: &'a Schemas,
    style: Style,
}

impl<'a> Listing<'a> {
    pub(crate) fn new(plan: &'a Plan, schemas: &'a Schemas, style: Style) -> Self {
        let mut by_trigger = BTreeMap::<_, Vec<_>>::new();
        for invocation in &plan.invocations {
            let resource = invocation.trigger.as_ref().map(|it| &it.resource);
            by_trigger.entry(resource).or_default().push(invocation);
        }
        Self {
            by_trigger,
            schemas,
            style,
        }
    }

    /// What follows `change`.
    pub(crate) fn around(&self, change: &Change) -> String {
        let all = self
            .by_trigger
            .get(&Some(&change.address))
            .into_iter()
            .flatten();
        let all = all.filter(|it| {
            it.trigger
                .as_ref()
                .is_some_and(|it| it.deposed == change.deposed)
        });
        let is_before =
            |it: &&&Invocation| it.trigger.as_ref().is_some_and(|it| it.event.is_before());
        let (before, after): (Vec<_>, Vec<_>) = all.partition(is_before);
        let section = |(when, invocations): (&str, Vec<&&Invocation>)| {
            let heading = format!("    # Actions to be invoked {when} this change in order:");
            let blocks: String = invocations.iter().map(|it| self.block(it)).collect();
            (!blocks.is_empty()).then(|| format!("\n{heading}\n{blocks}\n"))
        };
        let sections = [("before", before), ("after", after)];
        sections.into_iter().filter_map(section).collect()
    }

    /// The section on what `-invoke` names, or nothing.
    pub(crate) fn requested(&self) -> String {
        let Some(invocations) = self.by_trigger.get(&None) else {
            return String::new();
        };
        let entries = invocations.iter().map(|it| {
            let subject = self
                .style
                .paint(Paint::Bold, &format!("  # {}", it.address));
            let caller = it.caller.as_ref().map(|it| format!(" for {it}"));
            let caller = caller.unwrap_or_default();
            format!("\n{subject} will be invoked{caller}\n{}", self.block(it))
        });
        // As with the heading of the changes, wrappers know this one by its name.
        let heading = "\nTerraform will invoke the following action(s):\n".to_owned();
        entries.fold(heading, |text, entry| text + &entry)
    }

    fn block(
        &self,
        Invocation {
            address,
            provider,
            config,
            ..
        }: &Invocation,
    ) -> String {
        let mut text = format!("    {} {{\n", block_header(&address.resource));
        if let Some(schema) = self.schemas.get(&provider.source, &address.resource) {
            let mut printer = Printer::for_state(self.style);
            printer.text += "config ";
            let nothing = Value::null(config.ty().clone());
            printer.print(&diff::resource(
                self.style,
                &schema.block,
                &nothing,
                config,
                &[],
            ));
            text.extend(printer.text.lines().map(|line| match line {
                "" => "\n".to_owned(),
                _ => format!("        {line}\n"),
            }));
        }
        text + "    }\n"
    }
}

/// What closes the line that counts the changes, where `verb` is "to invoke" or "invoked".
pub(crate) fn counted(count: usize, verb: &str) -> String {
    match count {
        0 => String::new(),
        _ => format!(" Actions: {count} {verb}."),
    }
}

/// The lines that tell how an invocation is going.
pub(crate) fn progress(invocation: &Invocation, news: ActionNews<'_>, style: Style) -> String {
    let cause = invocation
        .trigger
        .as_ref()
        .map(|it| it.resource.to_string());
    let cause = cause.as_deref().unwrap_or("CLI");
    let subject = format!("{} (triggered by {cause})", invocation.address);
    let (heading, rest) = match news {
        ActionNews::Started => (format!("Action started: {subject}"), String::new()),
        ActionNews::Progress(text) => (format!("Action {subject}:"), format!(" {text}")),
        ActionNews::Finished => (format!("Action complete: {subject}"), String::new()),
        ActionNews::Failed(why) => (format!("Action failed: {subject}"), format!(" - {why}")),
    };
    let heading = style.paint(Paint::Bold, &heading);
    format!("{}{heading}{}\n", style.reset(), printable(&rest))
}
