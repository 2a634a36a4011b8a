//! ENet, with its delivery rules.
