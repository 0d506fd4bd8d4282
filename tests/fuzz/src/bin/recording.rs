#![no_main]

use gpuprof_fuzz::recording;

libfuzzer_sys::fuzz_target!(|input: &[u8]| recording::run(input));

libfuzzer_sys::fuzz_mutator!(|room: &mut [u8], len: usize, most: usize, seed: u32| {
    match recording::mutate(&room[..len], seed).filter(|plan| plan.len() <= most) {
        Some(plan) => {
            room[..plan.len()].copy_from_slice(plan.as_bytes());
            plan.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(room, len, most),
    }
});
