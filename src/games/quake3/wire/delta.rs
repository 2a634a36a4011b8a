//! Entities and player states, each sent as the fields that differ from an earlier one.

use glam::Vec3;

use super::bits::value;
use super::{Bits, Malformed};

/// The width that stands for a float.
pub(super) const F: u8 = 0;

#[rustfmt::skip]
pub(super) const ENTITY_WIDTHS: [u8; 51] = [
    32, F, F, F, F, F, F, F, F, 10, F, 8, 8, 8, 8, 10, 8,
    19, 10, 8, 8, F, 32, 8, F, F, F, 24, 16, 8, 10, 8, 8, F,
    F, F, 8, F, 32, 32, 32, F, F, F, F, 32, F, F, F, 32, 16,
];

#[rustfmt::skip]
pub(super) const PLAYER_WIDTHS: [u8; 48] = [
    32, F, F, 8, F, F, F, F, 16, F, F, 8, 16, 16, 8, 4,
    8, 8, 8, 16, 10, 4, 16, 10, 16, 16, 16, 8, 8, 8, 8, 8,
    8, 8, 8, 16, 16, 12, 8, 8, 8, 5, F, F, F, F, 10, 16,
];

/// The places of an entity's fields.
pub mod entity {
    pub const POSITION: [usize; 3] = [1, 2, 5];
    pub const VELOCITY: [usize; 3] = [3, 4, 7];
    pub const TYPE: usize = 11;
    pub const EVENT_PARAMETER: usize = 13;
    pub const FLAGS: usize = 17;
    pub const OTHER: usize = 18;
    pub const WEAPON: usize = 19;
    pub const CLIENT: usize = 20;
    pub const SOLID: usize = 27;
    pub const SECOND_OTHER: usize = 30;
    pub const SECOND_ORIGIN: [usize; 3] = [34, 35, 33];
}

/// The places of a player state's fields, with its four arrays after them.
pub mod player {
    pub const COMMAND_TIME: usize = 0;
    pub const ORIGIN: [usize; 3] = [1, 2, 9];
    pub const VELOCITY: [usize; 3] = [4, 5, 10];
    /// Pitch and yaw.
    pub const VIEW_ANGLES: [usize; 2] = [7, 6];
    pub const WEAPON_TIME: usize = 8;
    pub const MOVE_TIME: usize = 12;
    pub const MOVE_FLAGS: usize = 19;
    pub const GROUND: usize = 20;
    pub const WEAPON_STATE: usize = 21;
    pub const FLAGS: usize = 22;
    pub const GRAVITY: usize = 24;
    pub const SPEED: usize = 25;
    pub const DELTA_ANGLES: [usize; 2] = [35, 26];
    pub const DAMAGE_EVENT: usize = 29;
    pub const MOVE_TYPE: usize = 34;
    pub const CLIENT: usize = 40;
    pub const WEAPON: usize = 41;
    pub const STATS: usize = 48;
    pub const HITS: usize = 65;
    pub const AMMO: usize = 80;
    pub const HASTE: usize = 99;
}

/// Field values, floats as their bits. In a capture that starts mid-game a field is 0 until it is known.
#[derive(Clone, Copy, Debug)]
pub struct Fields<const N: usize> {
    values: [u32; N],
    known: [u64; 2],
}

/// The fields that nothing reads share the last place.
pub type Entity = Fields<37>;
pub type PlayerState = Fields<112>;

impl<const N: usize> Fields<N> {
    pub const ZERO: Self = Self { values: [0; N], known: [u64::MAX; 2] };
    pub const UNKNOWN: Self = Self { values: [0; N], known: [0; 2] };

    #[inline]
    pub fn get(&self, field: usize) -> u32 {
        self.values[field]
    }

    #[inline]
    pub fn known(&self, field: usize) -> Option<u32> {
        (self.known[field / 64] >> (field % 64) & 1 == 1).then_some(self.values[field])
    }

    #[inline]
    pub fn vector(&self, fields: [usize; 3]) -> Vec3 {
        let float = |axis: usize| f32::from_bits(self.values[fields[axis]]);
        Vec3::new(float(0), float(1), float(2))
    }

    /// `None` if a coordinate is unknown, or is nowhere that a map reaches.
    #[inline]
    pub fn point(&self, fields: [usize; 3]) -> Option<Vec3> {
        let point = self.vector(fields);
        let is_known = !self.known[0] & (1 << fields[0] | 1 << fields[1] | 1 << fields[2]) == 0;
        (is_known && point.abs().cmplt(Vec3::splat(1e6)).all()).then_some(point)
    }

    pub fn forget(&mut self, fields: [usize; 3]) {
        fields.into_iter().for_each(|field| self.known[0] &= !(1 << field));
    }

    /// Takes each field that is still unknown from `other`.
    pub fn complete_from(&mut self, other: &Self) {
        for field in 0..N {
            if let (None, Some(value)) = (self.known(field), other.known(field)) {
                self.set(field, value);
            }
        }
    }

    #[inline(always)]
    fn set(&mut self, field: usize, value: u32) {
        self.values[field.min(N - 1)] = value;
        self.known[field / 64 % 2] |= 1 << (field % 64);
    }

    /// Reads a count, then that many flags, each set one followed by its field's new value.
    #[inline(always)]
    fn read_changes<const ZERO_FLAG: bool>(
        &mut self,
        stream: &mut Bits,
        widths: &[u8],
    ) -> Result<(), Malformed> {
        // The flags skipped at one look must leave the longest value inside the same look.
        const LOOK: u32 = 10;
        let mut bits = *stream;
        let widths = widths.get(..bits.read(8) as usize).ok_or(Malformed)?;
        let (mut field, mut changed) = (0, 0);
        loop {
            let word = bits.peek();
            let unchanged = (word | 1 << LOOK).trailing_zeros();
            let Some(&width) = widths.get(field + unchanged as usize) else {
                bits.skip((widths.len() - field) as u32);
                break;
            };
            field += unchanged as usize;
            if unchanged == LOOK {
                bits.skip(LOOK);
                continue;
            }
            let word = word >> (unchanged + 1);
            let (value, length) = match (ZERO_FLAG, word & 1) {
                (true, 0) => (0, 0),
                _ => field_value(word >> u32::from(ZERO_FLAG), width),
            };
            bits.skip(unchanged + 1 + u32::from(ZERO_FLAG) + length);
            self.values[field.min(N - 1)] = value;
            changed |= 1 << field;
            field += 1;
        }
        self.known[0] |= changed;
        *stream = bits;
        Ok(())
    }
}

#[inline(always)]
fn field_value(word: u64, width: u8) -> (u32, u32) {
    match width {
        F if word & 1 == 0 => {
            let (biased, length) = value(word >> 1, 13);
            (((biased as i32 - 4096) as f32).to_bits(), length + 1)
        }
        F => {
            let (float, length) = value(word >> 1, 32);
            (float, length + 1)
        }
        8 => value(word, 8),
        32 => value(word, 32),
        _ => value(word, width.into()),
    }
}

impl Entity {
    /// Applies the fields of a delta that is known to have some.
    pub fn read_delta(&mut self, bits: &mut Bits) -> Result<(), Malformed> {
        self.read_changes::<true>(bits, &ENTITY_WIDTHS)
    }
}

impl PlayerState {
    pub fn read_delta(&mut self, bits: &mut Bits) -> Result<(), Malformed> {
        self.read_changes::<false>(bits, &PLAYER_WIDTHS)?;
        if bits.flag() {
            for (array, width) in [16, 16, 16, 32].into_iter().enumerate() {
                let mut mask = if bits.flag() { bits.read(16) } else { 0 };
                while mask != 0 {
                    self.set(player::STATS + 16 * array + mask.trailing_zeros() as usize, bits.read(width));
                    mask &= mask - 1;
                }
            }
        }
        Ok(())
    }
}
