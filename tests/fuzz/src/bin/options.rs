#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| gpuprof_fuzz::options::run(input));
