//! The versions of entities that a client's snapshots hold, in little enough memory to stay in the cache.

use std::ops::Index;

use super::fields::Entity;

/// A sweep visits every kept snapshot, so the pool grows until each frees at least this many places.
const LEAST_FREED: usize = 128;

#[derive(Clone, Copy, Debug)]
pub struct Version(u32);

#[derive(Clone, Debug, Default)]
pub struct Pool {
    entities: Vec<Entity>,
    free: Vec<Version>,
    /// How many places there may be before the next sweep.
    room: usize,
}

impl Pool {
    /// Frees the versions that are not `held`, if `wanted` more would not fit otherwise.
    #[inline]
    pub fn make_room(&mut self, wanted: usize, held: impl Iterator<Item = Version>) {
        if self.entities.len() + wanted > self.room + self.free.len() {
            self.sweep(wanted, held);
        }
    }

    fn sweep(&mut self, wanted: usize, held: impl Iterator<Item = Version>) {
        let mut is_held = vec![false; self.entities.len()];
        held.for_each(|version| is_held[version.0 as usize] = true);
        self.free.clear();
        self.free.extend(
            (0..is_held.len()).rev().filter(|&place| !is_held[place]).map(|place| Version(place as u32)),
        );
        let in_use = self.entities.len() - self.free.len();
        self.room = self.entities.len().max(in_use + wanted + (in_use / 2).max(LEAST_FREED));
        self.entities.reserve_exact(self.room - self.entities.len());
    }

    #[inline(always)]
    pub fn add(&mut self, entity: Entity) -> Version {
        let version = self.free.pop().unwrap_or_else(|| self.grow());
        self.entities[version.0 as usize] = entity;
        version
    }

    #[cold]
    fn grow(&mut self) -> Version {
        self.entities.push(Entity::UNKNOWN);
        Version(self.entities.len() as u32 - 1)
    }
}

impl Index<Version> for Pool {
    type Output = Entity;

    fn index(&self, version: Version) -> &Entity {
        &self.entities[version.0 as usize]
    }
}
