//! Deciding whether to try again, and when.

use std::time::Duration;

/// A server that was never reached is most likely misnamed, and waiting will not mend that.
const UNREACHED_ATTEMPTS_MAX: u32 = 4;
const UNREACHED_PATIENCE: Duration = Duration::from_secs(6);
const UNREACHED_PAUSE: Duration = Duration::from_millis(250);

/// How passing faults are retried. Bad data and bad passwords never are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Retry {
    /// Attempts in all for each request. If unset only `give_up_after` ends them, and a server that
    /// was never reached is given up within seconds.
    pub attempts: Option<u32>,
    /// The first pause, which then doubles; 1 second by default.
    pub interval: Duration,
    /// The longest pause; 1 minute by default.
    pub interval_max: Duration,
    /// How long to go on while nothing commits; 5 minutes by default.
    pub give_up_after: Duration,
}

impl Retry {
    /// One attempt. A lost reply is still settled by asking about its label.
    pub fn none() -> Retry {
        Retry { attempts: Some(1), ..Retry::default() }
    }
}

impl Default for Retry {
    fn default() -> Retry {
        let [interval, interval_max, give_up_after] = [1, 60, 300].map(Duration::from_secs);
        Retry { attempts: None, interval, interval_max, give_up_after }
    }
}

/// A run of failed attempts.
#[derive(Clone, Copy)]
pub struct Streak {
    pub failures: u32,
    /// Since the first failure or the last commit, whichever is later.
    pub fruitless_for: Duration,
    /// Since the first attempt began, if no server has answered yet.
    pub unreached_for: Option<Duration>,
}

/// `None` gives up. `jitter`, from 0 to 1, keeps workers from coming back all at once.
pub fn pause_after(policy: &Retry, streak: Streak, jitter: f64) -> Option<Duration> {
    if let (None, Some(unreached_for)) = (policy.attempts, streak.unreached_for) {
        let goes_on = streak.failures < UNREACHED_ATTEMPTS_MAX && unreached_for < UNREACHED_PATIENCE;
        return goes_on.then_some(UNREACHED_PAUSE.min(policy.interval));
    }
    let left = policy.give_up_after.checked_sub(streak.fruitless_for)?;
    if policy.attempts.is_some_and(|attempts| streak.failures >= attempts) {
        return None;
    }
    let doubled = policy.interval.saturating_mul(1 << (streak.failures - 1).min(20));
    let jittered = doubled.saturating_add(doubled.mul_f64(jitter / 4.0));
    Some(jittered.min(policy.interval_max.max(policy.interval)).min(left))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pause(policy: Retry, failures: u32, fruitless_for: u64, unreached_for: Option<u64>) -> Option<u128> {
        let (fruitless_for, unreached_for) =
            (Duration::from_secs(fruitless_for), unreached_for.map(Duration::from_secs));
        pause_after(&policy, Streak { failures, fruitless_for, unreached_for }, 0.0).map(|pause| pause.as_millis())
    }

    #[test]
    fn pauses_double_from_a_second_to_a_minute_and_end_after_five_minutes() {
        let pauses = [1, 2, 3, 7, 1000].map(|failures| pause(Retry::default(), failures, 0, None));
        assert_eq!(pauses, [1000, 2000, 4000, 60_000, 60_000].map(Some));
        assert_eq!(pause(Retry::default(), 9, 290, None), Some(10_000));
        assert_eq!(pause(Retry::default(), 9, 301, None), None);
    }

    #[test]
    fn a_server_never_reached_is_given_up_soon_unless_attempts_are_stated() {
        assert_eq!(pause(Retry::default(), 1, 0, Some(0)), Some(250));
        assert_eq!(pause(Retry::default(), 4, 0, Some(0)), None);
        assert_eq!(pause(Retry::default(), 2, 4, Some(8)), None);
        assert_eq!(pause(Retry { attempts: Some(9), ..Retry::default() }, 5, 20, Some(20)), Some(16_000));
        assert_eq!(pause(Retry::none(), 1, 0, None), None);
    }
}
