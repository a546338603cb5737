//! Timing several ways of doing one job, side by side.

use std::time::{Duration, Instant};

use crate::Outcome;

/// One way of doing a job, if the library has one.
pub type Way<'a> = Option<Box<dyn Fn() -> Outcome + 'a>>;

/// A job is timed for at least this many rounds, and at least this long.
const LEAST_ROUNDS: u32 = 9;
const LEAST_TIME: Duration = Duration::from_secs(4);
/// How long each way runs in one round.
const TURN: Duration = Duration::from_millis(20);

pub fn way<'a, T, E: Into<Box<dyn std::error::Error>>>(
    call: impl Fn() -> Result<T, E> + 'a,
) -> Way<'a> {
    Some(Box::new(move || call().map(drop).map_err(Into::into)))
}

/// Gives each way a short turn, over and over, so that drift hits them all alike. Returns their
/// medians in milliseconds.
pub fn medians<const N: usize>(ways: [Way<'_>; N]) -> Outcome<[Option<f64>; N]> {
    let start = Instant::now();
    let mut times = [const { Vec::new() }; N];
    for round in 0.. {
        if round >= LEAST_ROUNDS && start.elapsed() > LEAST_TIME {
            break;
        }
        for (way, times) in ways.iter().zip(&mut times) {
            let Some(way) = way else {
                continue;
            };
            let turn = Instant::now();
            while turn.elapsed() < TURN {
                let call = Instant::now();
                way()?;
                times.push(call.elapsed().as_secs_f64() * 1e3);
            }
        }
    }
    Ok(times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times.get(times.len() / 2).copied()
    }))
}

/// A figure to about three digits, or nothing.
pub fn cell(figure: Option<f64>) -> String {
    match figure {
        Some(value) if value < 1.0 => format!("{value:.3}"),
        Some(value) if value < 10.0 => format!("{value:.2}"),
        Some(value) => format!("{value:.1}"),
        None => String::new(),
    }
}
