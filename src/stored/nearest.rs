use crate::recording::Error;

/// The error for a name that is none of `valid`, with the one that it is most like.
pub fn unknown_name<'a>(kind: &str, found: &str, valid: impl IntoIterator<Item = &'a str>) -> Error {
    let found: String = found.chars().take(64).collect();
    let likeness = |name: &str| strsim::jaro_winkler(&found.to_lowercase(), &name.to_lowercase());
    let nearest = valid.into_iter().max_by(|one, other| likeness(one).total_cmp(&likeness(other)));
    let hint = nearest.map_or_else(String::new, |nearest| format!("; the nearest is `{nearest}`"));
    Error::new(format_args!("there is no {kind} `{found}`{hint}"))
}
