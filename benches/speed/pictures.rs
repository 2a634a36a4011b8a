pub fn run(_binary: &std::path::Path) {}
