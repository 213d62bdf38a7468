//! A progress bar on standard error that also listens for Ctrl-C.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use crate::{note, signals};

const BAR_LENGTH: u64 = 1000;
const BAR_PERIOD: Duration = Duration::from_millis(100);
/// Where standard error is a file, a plain line takes the bar's place.
const LINE_PERIOD: Duration = Duration::from_secs(5);
const INTERRUPTED_STATUS: i32 = 130;

static WORKING: AtomicBool = AtomicBool::new(false);
static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// While it lives, Ctrl-C or a polite kill asks the work to stop, instead of ending the process.
pub struct Meter {
    bar: ProgressBar,
    shown: Mutex<Instant>,
}

impl Meter {
    /// Shows the bar, if standard error is a terminal.
    pub fn start() -> Result<Self> {
        WORKING.store(true, SeqCst);
        signals::listen(|| match WORKING.load(SeqCst) {
            true => INTERRUPTED.store(true, SeqCst),
            false => std::process::exit(INTERRUPTED_STATUS),
        })?;
        let style =
            ProgressStyle::with_template("{bar:30} {percent:>3}% {elapsed:>3}  {wide_msg}")?;
        Ok(Self {
            bar: ProgressBar::new(BAR_LENGTH).with_style(style),
            shown: Mutex::new(Instant::now()),
        })
    }

    /// Shows the progress now and then, and says whether to go on.
    pub fn update(&self, fraction: f64, message: impl FnOnce() -> String) -> ControlFlow<()> {
        let period = if self.bar.is_hidden() { LINE_PERIOD } else { BAR_PERIOD };
        if let Ok(mut shown) = self.shown.try_lock()
            && shown.elapsed() >= period
        {
            *shown = Instant::now();
            self.bar.set_position((fraction * BAR_LENGTH as f64) as u64);
            self.bar.set_message(message());
            if self.bar.is_hidden() {
                note(format_args!("{:3.0}%  {}", 100.0 * fraction, self.bar.message()));
            }
        }
        if INTERRUPTED.load(SeqCst) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// Hides the bar while `print` writes.
    pub fn suspend<R>(&self, print: impl FnOnce() -> R) -> R {
        self.bar.suspend(print)
    }

    /// Ends the process as Ctrl-C does, with a last message.
    pub fn exit_interrupted(&self, message: &str) -> ! {
        self.finish();
        note(message);
        std::process::exit(INTERRUPTED_STATUS)
    }

    /// Clears the bar. Returns the seconds that it ran.
    pub fn finish(&self) -> f64 {
        WORKING.store(false, SeqCst);
        self.bar.finish_and_clear();
        self.bar.elapsed().as_secs_f64()
    }
}
