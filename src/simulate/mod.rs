//! Scenarios and what-if replays, on the same rules as the analysis.
