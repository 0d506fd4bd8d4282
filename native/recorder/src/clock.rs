/// Nanoseconds of `CLOCK_MONOTONIC`, the clock of `System.nanoTime()`. CUPTI is given it too.
#[inline]
pub extern "C" fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: writes one timespec.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}
