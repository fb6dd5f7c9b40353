//! When to try again, and how long to wait.

use std::time::{Duration, SystemTime};

use crate::{Error, ErrorKind, Response};

/// Exponential back-off with jitter, which gives way to a server's `Retry-After`.
#[derive(Clone, Copy, Debug)]
pub struct Retry {
    /// How many attempts may follow the first.
    pub retries: u32,
    /// The first wait, which doubles each time.
    pub min_wait: Duration,
    /// The longest wait, even if the server asks for more.
    pub max_wait: Duration,
}

impl Default for Retry {
    fn default() -> Self {
        Self {
            retries: 3,
            min_wait: Duration::from_millis(250),
            max_wait: Duration::from_secs(60),
        }
    }
}

impl Retry {
    /// The wait before the next attempt, after `retried` retries, or `None` if there is to be none.
    pub fn wait(
        &self,
        retried: u32,
        repeatable: bool,
        outcome: &Result<Response, Error>,
    ) -> Option<Duration> {
        let is_worthwhile = match outcome {
            Ok(response) => match response.status {
                429 => true,
                408 | 500 | 502..=599 => repeatable,
                _ => false,
            },
            Err(error) => match error.kind {
                ErrorKind::Unreached => true,
                ErrorKind::Interrupted => repeatable,
                ErrorKind::Permanent => false,
            },
        };
        if !is_worthwhile || retried >= self.retries {
            return None;
        }
        let backoff = self.min_wait.saturating_mul(2u32.saturating_pow(retried));
        let backoff = backoff.saturating_add(backoff.mul_f64(fastrand::f64() / 4.0));
        let asked = outcome.as_ref().ok().and_then(retry_after);
        Some(asked.unwrap_or(backoff).min(self.max_wait))
    }
}

fn retry_after(response: &Response) -> Option<Duration> {
    let value = response.header("retry-after")?.trim();
    if let Ok(seconds) = value.parse() {
        return Some(Duration::from_secs(seconds));
    }
    let date = httpdate::parse_http_date(value).ok()?;
    date.duration_since(SystemTime::now()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait(retried: u32, retry_after: &str) -> Option<Duration> {
        let mut response = Response {
            status: 503,
            url: "http://localhost".parse().unwrap(),
            body: Vec::new(),
            headers: Default::default(),
        };
        let value = retry_after.parse().unwrap();
        response.headers.insert("retry-after", value);
        Retry::default().wait(retried, true, &Ok(response))
    }

    #[test]
    fn the_server_sets_the_wait_up_to_a_limit() {
        let longest = Some(Duration::from_secs(60));
        assert_eq!(wait(0, "7"), Some(Duration::from_secs(7)));
        assert_eq!(wait(0, "86400"), longest);
        assert_eq!(wait(0, "Fri, 31 Dec 9999 23:59:59 GMT"), longest);
        assert!((1000..=1250).contains(&wait(2, "soon").unwrap().as_millis()));
        assert_eq!(wait(3, "7"), None);
    }
}
