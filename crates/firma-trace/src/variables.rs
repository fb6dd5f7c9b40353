//! Reading variables by OpenTelemetry's rules: one that cannot be used is warned of, and unset.

use std::str::FromStr;
use std::time::Duration;

use firma_environment::Environment;
use percent_encoding::percent_decode_str;

/// What a timeout of 0 stands for.
const INDEFINITE: Duration = Duration::from_millis(i32::MAX as u64);

pub(crate) struct Variables<'a> {
    pub(crate) environment: &'a Environment,
    pub(crate) warnings: Vec<String>,
}

impl Variables<'_> {
    pub(crate) fn get(&self, name: &str) -> Option<String> {
        let value = self.environment.variable(name)?;
        Some(value.trim().to_owned()).filter(|it| !it.is_empty())
    }

    /// The variable for an option of the exporter: that for traces if it is set.
    pub(crate) fn option(&self, option: &str) -> String {
        let specific = format!("OTEL_EXPORTER_OTLP_TRACES_{option}");
        match self.get(&specific) {
            Some(_) => specific,
            None => format!("OTEL_EXPORTER_OTLP_{option}"),
        }
    }

    /// The warning says what was `expected`, and does not quote the value.
    pub(crate) fn parsed<T>(
        &mut self,
        name: &str,
        expected: &str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Option<T> {
        let parsed = parse(&self.get(name)?);
        if parsed.is_none() {
            let warning = format!("{name} is ignored: it must be {expected}.");
            self.warnings.push(warning);
        }
        parsed
    }

    pub(crate) fn choice<T: Copy>(&mut self, name: &str, choices: &[(&str, T)]) -> Option<T> {
        let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
        self.parsed(name, &format!("one of {}", names.join(", ")), |text| {
            let mut choices = choices.iter();
            Some(choices.find(|it| it.0.eq_ignore_ascii_case(text))?.1)
        })
    }

    pub(crate) fn number<T: FromStr>(&mut self, name: &str, expected: &str) -> Option<T> {
        self.parsed(name, expected, |text| text.parse().ok())
    }

    pub(crate) fn duration(&mut self, name: &str) -> Option<Duration> {
        let count: u32 = self.number(name, "a number of milliseconds")?;
        Some(Duration::from_millis(count.into()))
    }

    pub(crate) fn timeout(&mut self, name: &str) -> Option<Duration> {
        let timeout = self.duration(name)?;
        Some(if timeout.is_zero() {
            INDEFINITE
        } else {
            timeout
        })
    }

    /// A list such as `a=1,b=x%20y`. If one pair is not valid, none is taken.
    pub(crate) fn pairs(
        &mut self,
        name: &str,
        is_valid: fn(&str, &str) -> bool,
    ) -> Vec<(String, String)> {
        let decode = |text: &str| Some(percent_decode_str(text.trim()).decode_utf8().ok()?.into());
        let pair = |item: &str| {
            let (key, value) = item.split_once('=')?;
            let (key, value): (String, String) = (decode(key)?, decode(value)?);
            (!key.is_empty() && is_valid(&key, &value)).then_some((key, value))
        };
        let pairs = self.parsed(name, "a list of valid name=value pairs", |text| {
            let items = text.split(',').filter(|it| !it.trim().is_empty());
            items.map(pair).collect()
        });
        pairs.unwrap_or_default()
    }
}
