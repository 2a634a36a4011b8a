//! The chain of snapshots, each a delta from one that the client has acknowledged.

use rustc_hash::FxHashMap;

use super::delta::{Entity, PlayerState, entity, player};
use super::{Bits, Malformed};

/// How many snapshots a client keeps as bases.
const KEPT: usize = 32;
pub(super) const END_OF_ENTITIES: u32 = 1023;
/// The pool is swept once it has grown by this many versions since the last sweep.
const SWEEP_AFTER: usize = 512;

/// One entity of a snapshot. Snapshots share the versions that did not change between them.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub number: u16,
    /// Its [`entity::TYPE`].
    pub kind: u8,
    version: u32,
}

#[derive(Clone, Debug)]
pub struct Snapshot {
    /// Of the message that carried it.
    pub sequence: u32,
    pub time: i32,
    /// How many messages back its base is; 0 for none.
    pub distance: u8,
    pub flags: u8,
    pub player: PlayerState,
    /// In order of number.
    pub members: Vec<Member>,
    /// False if its chain began before the capture did, so that it may hold entities never seen.
    pub is_complete: bool,
    /// Its own base is not in the capture, so another snapshot stood in for it, or none did.
    pub lacks_base: bool,
    is_filled: bool,
}

impl Snapshot {
    pub fn follows_throttling(&self) -> bool {
        self.flags & 1 != 0
    }

    /// Whether the client is in the game.
    pub fn is_active(&self) -> bool {
        self.flags & 2 == 0
    }

    /// Flips at each restart.
    pub fn restart_bit(&self) -> bool {
        self.flags & 4 != 0
    }

    fn empty() -> Box<Self> {
        let (player, members) = (PlayerState::UNKNOWN, Vec::new());
        Box::new(Self {
            sequence: 0,
            time: 0,
            distance: 0,
            flags: 0,
            player,
            members,
            is_complete: false,
            lacks_base: false,
            is_filled: false,
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Snapshots {
    kept: [Option<Box<Snapshot>>; KEPT],
    /// What was read last. It joins `kept` only if its whole message proves sound.
    draft: Option<Box<Snapshot>>,
    pool: Vec<Entity>,
    spare_pool: Vec<Entity>,
    moved: Vec<u32>,
    swept_to: usize,
    /// `None` until a gamestate has been seen.
    baselines: Option<FxHashMap<u16, Entity>>,
}

impl Snapshots {
    pub fn starting_from(baselines: FxHashMap<u16, Entity>) -> Self {
        Self { baselines: Some(baselines), ..Self::default() }
    }

    pub fn entity(&self, member: Member) -> &Entity {
        &self.pool[member.version as usize]
    }

    pub fn get(&self, sequence: u32) -> Option<&Snapshot> {
        self.kept[sequence as usize % KEPT]
            .as_deref()
            .filter(|kept| kept.is_filled && kept.sequence == sequence)
    }

    /// Reads the snapshot of message `sequence`, which [`Self::keep`] then makes available.
    pub fn read(&mut self, bits: &mut Bits, sequence: u32) -> Result<(), Malformed> {
        if self.pool.len() > 2 * self.swept_to + SWEEP_AFTER {
            self.sweep();
        }
        let (mut draft, mut pool) =
            (self.draft.take().unwrap_or_else(Snapshot::empty), std::mem::take(&mut self.pool));
        let result = self.read_into(&mut draft, &mut pool, bits, sequence);
        (self.draft, self.pool) = (Some(draft), pool);
        result
    }

    pub fn keep(&mut self) {
        if let Some(draft) = &mut self.draft {
            draft.is_filled = true;
            let place = draft.sequence as usize % KEPT;
            std::mem::swap(&mut self.draft, &mut self.kept[place]);
        }
    }

    fn read_into(
        &self,
        new: &mut Snapshot,
        pool: &mut Vec<Entity>,
        bits: &mut Bits,
        sequence: u32,
    ) -> Result<(), Malformed> {
        new.sequence = sequence;
        new.time = bits.read(32) as i32;
        new.distance = bits.read(8) as u8;
        new.flags = bits.read(8) as u8;
        let area_bytes = Some(bits.read(8)).filter(|&count| count <= 32).ok_or(Malformed)?;
        bits.skip_bytes(area_bytes)?;

        // Where the capture missed the base, a later snapshot differs from it only in what is sent anyway.
        let earlier = |back: u8| self.get(super::netchan::earlier(sequence, back.into()));
        let base = (1..=new.distance).rev().find_map(earlier);
        let stale = (base.is_none() && new.distance > 0).then(|| (1..KEPT as u8).find_map(earlier)).flatten();
        new.lacks_base = new.distance > 0 && earlier(new.distance).is_none();
        new.is_complete = base.map_or(new.distance == 0, |base| base.is_complete);
        new.player = match base.or(stale) {
            Some(base) => base.player,
            None if new.is_complete => PlayerState::ZERO,
            None => PlayerState::UNKNOWN,
        };
        let stale_members = stale.map(|stale| {
            new.player.forget(player::ORIGIN);
            without_positions(&stale.members, pool)
        });
        new.player.read_delta(bits)?;
        let old = stale_members.as_deref().or(base.map(|base| &base.members[..])).unwrap_or_default();
        self.read_members(new, old, pool, bits)
    }

    fn read_members(
        &self,
        new: &mut Snapshot,
        mut old: &[Member],
        pool: &mut Vec<Entity>,
        bits: &mut Bits,
    ) -> Result<(), Malformed> {
        new.members.clear();
        let mut lowest = 0;
        loop {
            let number = bits.read(10);
            bits.check()?;
            if number < lowest {
                return Err(Malformed);
            }
            lowest = number + 1;
            let unchanged = old.iter().take_while(|member| u32::from(member.number) < number).count();
            new.members.extend_from_slice(&old[..unchanged]);
            old = &old[unchanged..];
            if number == END_OF_ENTITIES {
                return Ok(());
            }
            let number = number as u16;
            let before = old.first().filter(|member| member.number == number).copied();
            old = &old[usize::from(before.is_some())..];
            if bits.flag() {
                continue;
            }
            let version = pool.len();
            match before {
                Some(before) => pool.extend_from_within(before.version as usize..=before.version as usize),
                None if new.is_complete => pool.push(*self.baseline(number)),
                None => pool.push(Entity::UNKNOWN),
            }
            let fields = &mut pool[version];
            if bits.flag() {
                fields.read_delta(bits)?;
            }
            // An entity that is told its type has just come into view, so it starts from its baseline.
            if before.is_none() && !new.is_complete && fields.known(entity::TYPE).is_some() {
                fields.complete_from(self.baseline(number));
            }
            new.members.push(Member {
                number,
                kind: fields.get(entity::TYPE) as u8,
                version: version as u32,
            });
        }
    }

    fn baseline(&self, number: u16) -> &Entity {
        self.baselines.as_ref().and_then(|baselines| baselines.get(&number)).unwrap_or(&Entity::ZERO)
    }

    /// Drops the versions that no kept snapshot holds.
    fn sweep(&mut self) {
        self.spare_pool.clear();
        self.moved.clear();
        self.moved.resize(self.pool.len(), u32::MAX);
        for member in self.kept.iter_mut().flatten().flat_map(|snapshot| &mut snapshot.members) {
            let moved = &mut self.moved[member.version as usize];
            if *moved == u32::MAX {
                *moved = self.spare_pool.len() as u32;
                self.spare_pool.push(self.pool[member.version as usize]);
            }
            member.version = *moved;
        }
        std::mem::swap(&mut self.pool, &mut self.spare_pool);
        self.swept_to = self.pool.len();
    }
}

/// The members of a snapshot older than the missing base: they may have moved unseen in between.
fn without_positions(members: &[Member], pool: &mut Vec<Entity>) -> Vec<Member> {
    let unplace = |member: &Member| {
        let mut fields = pool[member.version as usize];
        fields.forget(entity::POSITION);
        pool.push(fields);
        Member { version: pool.len() as u32 - 1, ..*member }
    };
    members.iter().map(unplace).collect()
}
