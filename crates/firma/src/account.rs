//! The account that runs firma. Containers often have no variable that names it.

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::ptr;

/// Its name, or its number if it has none.
pub(crate) fn name() -> String {
    let id = rustix::process::getuid().as_raw();
    let (mut entry, mut found) = (MaybeUninit::<libc::passwd>::uninit(), ptr::null_mut());
    let mut texts = vec![0; 16 * 1024];
    // SAFETY: each pointer is valid for writing, the buffer's for the length that is given. If an
    // entry is found, it is `entry`, and its name is a C string in `texts`.
    let name = unsafe {
        libc::getpwuid_r(
            id,
            entry.as_mut_ptr(),
            texts.as_mut_ptr(),
            texts.len(),
            &mut found,
        );
        found.as_ref().map(|it| CStr::from_ptr(it.pw_name))
    };
    name.map_or_else(|| id.to_string(), |it| it.to_string_lossy().into_owned())
}
