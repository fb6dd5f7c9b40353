//! Credentials that expire.

use std::io;
use std::sync::{Mutex, PoisonError};

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::answer::field;

/// Long enough for a request with all its retries.
pub(crate) const MARGIN: SignedDuration = SignedDuration::from_mins(5);

/// A value, and when it stops working.
#[derive(Clone)]
pub(crate) struct Expiring<T> {
    pub(crate) value: T,
    pub(crate) until: Option<Timestamp>,
}

impl<T> Expiring<T> {
    pub(crate) fn never(value: T) -> Self {
        Self { value, until: None }
    }

    /// Whether it will still work after `time`.
    pub(crate) fn outlasts(&self, time: SignedDuration) -> bool {
        (self.until).is_none_or(|until| Timestamp::now().duration_until(until) > time)
    }
}

impl Expiring<String> {
    /// The token in an answer of OAuth 2.
    pub(crate) fn of_oauth(answer: &Value) -> io::Result<Self> {
        // Azure's metadata services put numbers in strings.
        let number = |it: &Value| it.as_i64().or_else(|| it.as_str()?.parse().ok());
        let until = match number(&answer["expires_on"]) {
            Some(second) => Timestamp::from_second(second).ok(),
            None => after(number(&answer["expires_in"]).unwrap_or(0)),
        };
        let value = field(answer, "access_token", "the answer with the token")?;
        Ok(Self { value, until })
    }
}

pub(crate) fn after(seconds: i64) -> Option<Timestamp> {
    let time = SignedDuration::from_secs(seconds);
    Timestamp::now().checked_add(time).ok()
}

/// Keeps a value until shortly before it expires. An apply can outlast many.
pub(crate) struct Renewable<T>(Mutex<Option<Expiring<T>>>);

impl<T: Clone> Renewable<T> {
    pub(crate) fn new() -> Self {
        Self(Mutex::new(None))
    }

    pub(crate) fn get(&self, renew: impl FnOnce() -> io::Result<Expiring<T>>) -> io::Result<T> {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(fresh) = kept.as_ref().filter(|it| it.outlasts(MARGIN)) {
            return Ok(fresh.value.clone());
        }
        match (renew(), kept.as_ref()) {
            (Ok(new), _) => Ok(kept.insert(new).value.clone()),
            (Err(_), Some(old)) if old.outlasts(SignedDuration::ZERO) => Ok(old.value.clone()),
            (Err(error), _) => Err(error),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_renewed_early_and_serves_until_it_expires() {
        let lasting = |value, seconds| {
            let until = after(seconds);
            move || Ok(Expiring { value, until })
        };
        let down = || Err(io::Error::other("down"));
        let kept = Renewable::new();
        assert_eq!(kept.get(lasting(1, -1)).unwrap(), 1);
        assert!(kept.get(down).is_err());
        assert_eq!(kept.get(lasting(2, 200)).unwrap(), 2);
        assert_eq!(kept.get(down).unwrap(), 2);
        assert_eq!(kept.get(lasting(3, 3600)).unwrap(), 3);
        assert_eq!(kept.get(lasting(4, 3600)).unwrap(), 3);
    }
}
