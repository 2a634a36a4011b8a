//! Statements made to the user, and how far each can be trusted.

use std::borrow::Cow;
use std::fmt;

use serde::Serialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, strum::IntoStaticStr, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Basis {
    /// Read from packets or telemetry.
    Observed,
    /// Worked out by a rule.
    #[default]
    Modelled,
}

/// One labelled value, such as "Rewind: 111 ms, modelled".
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Fact {
    pub label: Cow<'static, str>,
    pub value: String,
    pub basis: Basis,
}

impl Fact {
    pub fn new(label: impl Into<Cow<'static, str>>, value: impl fmt::Display, basis: Basis) -> Self {
        Self { label: label.into(), value: printable(&value.to_string()), basis }
    }

    /// Puts this fact in a list, in place of any with the same label.
    pub fn set_in(self, facts: &mut Vec<Self>) {
        match facts.iter_mut().find(|fact| fact.label == self.label) {
            Some(old) => *old = self,
            None => facts.push(self),
        }
    }
}

/// A warning or a doubt, with what to do about it. Both parts are whole sentences.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Notice {
    pub problem: String,
    pub remedy: String,
}

impl Notice {
    pub fn new(problem: impl fmt::Display, remedy: impl fmt::Display) -> Self {
        Self { problem: printable(&problem.to_string()), remedy: printable(&remedy.to_string()) }
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", format!("{} {}", self.problem, self.remedy).trim_end())
    }
}

/// Foreign text with whatever could steer a terminal, break XML or reverse a line made visible instead.
pub fn printable(text: &str) -> String {
    let steers = |c: char| {
        c.is_control()
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    text.replace(steers, "\u{fffd}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_become_visible_and_other_scripts_stay() {
        assert_eq!(printable("\x1b[2J日本語\u{202e}<b>"), "\u{fffd}[2J日本語\u{fffd}<b>");
    }
}
