//! Link health, verdicts and causes.
