//! Counts on the command line.

use std::ops::RangeInclusive;

use marl_core::settings::parse_count;

/// A value parser for clap that reads counts as people type them, as `--set` does.
///
/// ```
/// #[derive(clap::Parser)]
/// struct Arguments {
///     #[arg(long, value_parser = marl_cli::count::<usize>)]
///     trees: usize,
/// }
///
/// assert_eq!(<Arguments as clap::Parser>::parse_from(["grow", "--trees", "10k"]).trees, 10_000);
/// ```
pub fn count<T: TryFrom<u64>>(text: &str) -> Result<T, String> {
    let count = parse_count(text).ok_or("expected a whole number, such as 5000, 5e3 or 5k")?;
    T::try_from(count).map_err(|_| format!("{count} is out of range"))
}

/// Like [`count`], for a count that must lie in `range`.
///
/// ```
/// let threads = marl_cli::count_within::<u16>(1..=1024);
/// assert_eq!(threads("1k"), Ok(1000));
/// assert_eq!(threads("0"), Err("it must be at least 1".into()));
/// ```
pub fn count_within<T: TryFrom<u64>>(
    range: RangeInclusive<u64>,
) -> impl Fn(&str) -> Result<T, String> + Clone + Send + Sync + 'static {
    move |text| match count::<u64>(text)? {
        few if few < *range.start() => Err(format!("it must be at least {}", range.start())),
        many if many > *range.end() => Err(format!("it must be at most {}", range.end())),
        _ => count(text),
    }
}
