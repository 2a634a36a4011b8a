//! What each system needs before it lets a program capture.

use crate::recording::Error;

pub(super) fn how_to_get_permission() -> String {
    if cfg!(windows) {
        return "run lagscope as administrator, or install Npcap again with \"Restrict Npcap driver's access to \
                Administrators only\" unticked"
            .into();
    }
    if !cfg!(target_os = "linux") {
        return "allow it until the next restart with: sudo chown \"$USER\" /dev/bpf*".into();
    }
    let program = std::env::current_exe().ok();
    let quoted = program.as_ref().and_then(|path| shlex::try_quote(path.to_str()?).ok());
    format!(
        "allow it once with: sudo setcap cap_net_raw=ep {}",
        quoted.unwrap_or("\"$(which lagscope)\"".into())
    )
}

/// The program is linked to load wpcap.dll at its first use, which would crash if that were missing.
/// Npcap also keeps it outside the search path, so it is loaded here by its full name.
#[cfg(windows)]
pub(super) fn load_library() -> Result<(), Error> {
    use std::ffi::c_void;
    use std::os::windows::ffi::OsStrExt;

    /// Finds the library's own dependency, Packet.dll, beside it.
    const LOAD_WITH_ALTERED_SEARCH_PATH: u32 = 8;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn LoadLibraryExW(name: *const u16, file: *mut c_void, flags: u32) -> *mut c_void;
    }

    let windows = std::env::var_os("SystemRoot").unwrap_or_else(|| r"C:\Windows".into());
    let path = std::path::Path::new(&windows).join(r"System32\Npcap\wpcap.dll");
    let name: Vec<u16> = path.as_os_str().encode_wide().chain([0]).collect();
    // SAFETY: `name` ends in a zero and outlives the call, and the library is never unloaded.
    let library =
        unsafe { LoadLibraryExW(name.as_ptr(), std::ptr::null_mut(), LOAD_WITH_ALTERED_SEARCH_PATH) };
    match library.is_null() {
        true => {
            Err(Error::new("live capture needs Npcap: install it from https://npcap.com, then attach again"))
        }
        false => Ok(()),
    }
}

#[cfg(not(windows))]
pub(super) fn load_library() -> Result<(), Error> {
    Ok(())
}
