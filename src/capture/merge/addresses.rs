//! One name for each endpoint, whatever NAT made of it in each capture.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use rustc_hash::{FxHashMap, FxHashSet};

use super::survey::{Route, Survey};

/// An address as one capture saw it.
type Alias = (usize, SocketAddr);

/// Sets of aliases, each a tree with the earliest capture's at its root.
#[derive(Default)]
pub(super) struct Aliases {
    parents: BTreeMap<Alias, Alias>,
}

pub(super) struct Addresses(FxHashMap<Alias, SocketAddr>);

impl Aliases {
    pub fn equate(&mut self, captures: [usize; 2], [ours, theirs]: [Route; 2]) {
        for (here, there) in [(ours.0, theirs.0), (ours.1, theirs.1)] {
            let (a, b) = (self.root((captures[0], here)), self.root((captures[1], there)));
            self.parents.insert(a.max(b), a.min(b));
        }
    }

    fn root(&mut self, alias: Alias) -> Alias {
        let mut root = alias;
        while *self.parents.entry(root).or_insert(root) != root {
            root = self.parents[&root];
        }
        self.parents.insert(alias, root);
        root
    }

    /// Gives each endpoint its name in the earliest capture, unless that would confuse it with another:
    /// two players may well have the same private address.
    pub fn settle(mut self, surveys: &[Survey]) -> Addresses {
        let mut endpoints: BTreeMap<Alias, Vec<Alias>> = BTreeMap::new();
        for alias in self.parents.keys().copied().collect::<Vec<_>>() {
            endpoints.entry(self.root(alias)).or_default().push(alias);
        }
        let seen = surveys.iter().enumerate().flat_map(|(capture, survey)| {
            survey.flows.iter().flat_map(move |flow| [(capture, flow.route.0), (capture, flow.route.1)])
        });
        let mut taken: FxHashSet<SocketAddr> =
            seen.filter(|alias| !self.parents.contains_key(alias)).map(|alias| alias.1).collect();
        let mut names = FxHashMap::default();
        for (root, aliases) in endpoints {
            let name = aliases.iter().map(|alias| alias.1).find(|name| taken.insert(*name)).unwrap_or(root.1);
            names.extend(aliases.into_iter().map(|alias| (alias, name)));
        }
        Addresses(names)
    }
}

impl Addresses {
    pub fn route(&self, capture: usize, (source, destination): Route) -> Route {
        let name = |address| self.0.get(&(capture, address)).copied().unwrap_or(address);
        (name(source), name(destination))
    }
}
