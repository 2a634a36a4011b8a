//! What games share below their own messages: flows, ENet, sequences and round trips.

pub mod enet;
