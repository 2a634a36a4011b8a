pub fn run(_long_capture: &std::path::Path) {}
