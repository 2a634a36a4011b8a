use crate::capture::Input;

/// A scenario that ships inside the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Builtin {
    /// Its path in the repository.
    pub path: &'static str,
    pub text: &'static str,
}

impl Builtin {
    /// Its file's name, without the extension.
    pub fn name(&self) -> &'static str {
        self.path.rsplit('/').next().unwrap_or_default().trim_end_matches(".ron")
    }

    pub fn input(&self) -> Input {
        Input::bytes(self.name(), self.text.as_bytes())
    }
}

macro_rules! builtin {
    ($($path:literal,)*) => {
        &[$(Builtin { path: $path, text: include_str!(concat!("../../../", $path)) },)*]
    };
}

pub const SCENARIOS: &[Builtin] = builtin![
    "captures/scenarios/no-compensation.ron",
    "captures/scenarios/unlagged.ron",
    "captures/scenarios/client-side-hits.ron",
    "captures/scenarios/newnet-duel.ron",
    "captures/scenarios/newnet-guesses.ron",
    "captures/scenarios/newnet-retries.ron",
    "captures/scenarios/newnet-full-server.ron",
    "captures/scenarios/send-rates.ron",
    "captures/scenarios/interpolation.ron",
    "captures/scenarios/sixty-four-players.ron",
];
