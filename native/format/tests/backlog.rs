use gpuprof_format::backlog::{CAPACITY, END, FILE_BYTES, KEPT, Rest, WRITTEN, place, rest};

fn backlog(written: u64, kept: u64, end: u64) -> Vec<u8> {
    let mut file = vec![0; FILE_BYTES];
    for (at, mark) in [(WRITTEN, written), (KEPT, kept), (END, end)] {
        file[at..at + 8].copy_from_slice(&mark.to_le_bytes());
    }
    (written..kept).take(CAPACITY).for_each(|offset| file[place(offset)] = offset as u8);
    file
}

#[test]
fn it_goes_on_where_the_journal_ends_also_across_the_wrap() {
    let wrap = CAPACITY as u64;
    let file = backlog(wrap - 3, wrap + 2, wrap + 9);
    assert_eq!(rest(&file, wrap - 2), Some(Rest { bytes: vec![254, 255, 0, 1], missing: 7 }));
    assert_eq!(rest(&file, wrap + 20), Some(Rest::default()));
}

#[test]
fn one_that_is_damaged_or_of_a_longer_journal_adds_nothing() {
    assert_eq!(rest(&backlog(10, 20, 20), 9), None);
    assert_eq!(rest(&backlog(10, u64::MAX, 20), 10), None);
    assert_eq!(rest(&backlog(10, 20, 20)[1..], 10), None);
}
