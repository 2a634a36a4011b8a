use crate::games::Profile;

pub const PROFILES: &[Profile] = &[];
