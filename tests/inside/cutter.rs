//! Cutting a job's bytes out of a log.

use proptest::prelude::*;

use super::*;

const JOB: Markers = Markers { id: 1 };
const ANOTHER: Markers = Markers { id: 2 };

/// Bytes that are often a part of some marker.
fn output() -> impl Strategy<Value = String> {
    let [first, ..] = ANOTHER.first_in_bytes();
    let [last, ..] = ANOTHER.last_in_bytes();
    let parts = [
        "\x1b", "\x1b\\", "\r\n", "[", "a\t ", "\x1b7", &first, &last,
    ];
    let parts = prop::sample::select(parts.map(String::from).to_vec());
    prop::collection::vec(parts, 0..8).prop_map(|parts| parts.concat())
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn it_gives_what_is_between_the_markers_however_the_log_is_split(
        (before, own, after) in (output(), output(), output()),
        line_end in 0..3usize,
        size in 1..50usize,
    ) {
        let (first, last) = (&JOB.first_in_bytes()[line_end], &JOB.last_in_bytes()[line_end]);
        let log = format!("{before}{first}{own}{last}{after}");
        let mut cutter = Cutter::new(JOB, 100);
        let given = Vec::from_iter(log.as_bytes().chunks(size).flat_map(|it| cutter.take(it)));
        prop_assert_eq!(given, own.as_bytes());
        prop_assert!(cutter.has_last_marker());
        prop_assert_eq!(cutter.offset() as usize, 100 + before.len() + first.len() + own.len());
    }

    #[test]
    fn a_job_with_no_last_marker_ends_where_it_is_told(
        (own, after) in (output(), output()),
        size in 1..50usize,
    ) {
        let [first, ..] = JOB.first_in_bytes();
        let log = format!("{first}{own}{after}");
        let mut cutter = Cutter::new(JOB, 0);
        cutter.end_at(Some((first.len() + own.len()) as u64));
        let given = Vec::from_iter(log.as_bytes().chunks(size).flat_map(|it| cutter.take(it)));
        prop_assert_eq!(given, own.as_bytes());
        prop_assert!(cutter.is_done() && cutter.has_begun());
    }
}

#[test]
fn a_gap_counts_only_as_far_as_the_job_goes() {
    let mut cutter = Cutter::new(JOB, 10);
    cutter.end_at(Some(30));
    assert_eq!(cutter.lose(15), 15);
    assert_eq!(cutter.take(b"ab\x1b"), b"ab");
    assert_eq!(cutter.lose(100), 3);
    assert_eq!(cutter.take(b"another job's"), b"");
    assert!(cutter.is_done());
}
