#![no_main]

use gpuprof_fuzz::recording;

libfuzzer_sys::fuzz_target!(|input: &[u8]| recording::merging::run(input));

libfuzzer_sys::fuzz_mutator!(|room: &mut [u8], len: usize, most: usize, seed: u32| {
    recording::mutate(room, len, most, seed).unwrap_or_else(|| libfuzzer_sys::fuzzer_mutate(room, len, most))
});
