//! Dates and durations (`print.c`).

use std::env;
use std::time::UNIX_EPOCH;

use crate::failure::{Result, not_modelled};
use crate::system::System;

const DAY: u64 = 24 * 60 * 60;

/// The real `lstart` follows the time zone and the locale.
pub fn require_plain_dates() -> Result<()> {
    let is_utc = matches!(env::var("TZ").as_deref(), Ok("UTC" | "UTC0"));
    if is_utc && matches!(&*super::locale("LC_TIME"), "C" | "POSIX" | "C.UTF-8") {
        return Ok(());
    }
    not_modelled("lstart without TZ=UTC0 and the C locale")
}

/// A time in seconds since 1970, as `%c` writes it.
pub fn date(time: u64) -> String {
    const WEEKDAYS: [&str; 7] = ["Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed"];
    const MONTHS: [&str; 12] = [
        "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
    ];
    let (mut year, mut month, mut day) = (1970, 0, time / DAY);
    let weekday = WEEKDAYS[day as usize % 7];
    while day >= days_in(year, month) {
        day -= days_in(year, month);
        (year, month) = (year + (month + 1) / 12, (month + 1) % 12);
    }
    let (month, day) = (MONTHS[month], day + 1);
    format!("{weekday} {month} {day:2} {} {year}", clock(time))
}

fn days_in(year: usize, month: usize) -> u64 {
    let is_leap = matches!((year % 4, year % 100, year % 400), (0, 1.., _) | (_, _, 0));
    let february = 28 + u64::from(is_leap);
    [31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month]
}

pub fn elapsed(system: System, since: u64) -> String {
    let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let seconds = now.saturating_sub(since);
    let (days, clock) = (seconds / DAY, clock(seconds));
    match (seconds, system) {
        (..3600, _) => clock["00:".len()..].into(),
        (..DAY, _) => clock,
        (_, System::MacOs) => format!("{days:02}-{clock}"),
        (_, System::FreeBsd) => format!("{days:3}-{clock}"),
        (_, System::OpenBsd) => format!("{days}-{clock}"),
    }
}

fn clock(time: u64) -> String {
    let (hours, minutes, seconds) = (time / 3600 % 24, time / 60 % 60, time % 60);
    format!("{hours:02}:{minutes:02}:{seconds:02}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_is_written_as_in_the_c_locale() {
        assert_eq!(date(1_767_603_787), "Mon Jan  5 09:03:07 2026");
        assert_eq!(date(1_709_251_199), "Thu Feb 29 23:59:59 2024");
    }
}
