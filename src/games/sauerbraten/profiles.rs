use crate::games::Profile;

pub const PROFILES: &[Profile] =
    &[Profile { name: "sauerbraten", settings: include_str!("profiles/sauerbraten.ron") }];
