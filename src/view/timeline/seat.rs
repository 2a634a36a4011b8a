//! Whose view the timeline shows.

use std::collections::BTreeSet;
use std::net::SocketAddr;

use super::Stretch;

use crate::analysis::JudgedShot;
use crate::recording::{Link, LinkId, Match, PlayerId, Recording, Viewer};
use crate::session::Study;

/// One client of one server, through all of its matches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Seat {
    pub server: Option<SocketAddr>,
    pub viewer: Option<PlayerId>,
    /// A connection that is shown for its own sake, such as one whose contents cannot be read.
    pub link: Option<LinkId>,
}

impl Seat {
    pub fn of_player(game: &Match, viewer: PlayerId) -> Self {
        Self { server: game.server, viewer: Some(viewer), link: None }
    }

    pub fn of_link(id: LinkId, link: &Link) -> Self {
        Self { server: link.server, viewer: None, link: Some(id) }
    }

    pub fn viewer_in(self, game: &Match) -> Option<&Viewer> {
        game.viewers.get(&self.viewer?)
    }

    /// The connection that it used in a match, or its own.
    pub fn link_in(self, game: Option<&Match>) -> Option<LinkId> {
        self.link.or_else(|| self.viewer_in(game?)?.link)
    }

    pub(crate) fn matches(self, recording: &Recording) -> impl DoubleEndedIterator<Item = &Match> {
        recording.matches.values().map(|game| &**game).filter(move |game| game.server == self.server)
    }

    pub(super) fn matches_in(self, recording: &Recording, stretch: Stretch) -> impl Iterator<Item = &Match> {
        self.matches(recording)
            .filter(move |game| game.start <= stretch.end && (!game.over || game.end >= stretch.start))
    }

    pub(super) fn links(self, recording: &Recording) -> impl Iterator<Item = &Link> {
        let used = self.matches(recording).filter_map(|game| self.link_in(Some(game)));
        let ids: BTreeSet<_> = used.chain(self.link).collect();
        ids.into_iter().filter_map(|id| recording.links.get(&id).map(|link| &**link))
    }

    /// Everyone's, on this server.
    pub(super) fn shots(self, study: &Study, stretch: Stretch) -> impl Iterator<Item = &JudgedShot> {
        study.findings.shots.range(stretch.range()).filter(move |judged| judged.setting.server == self.server)
    }
}
