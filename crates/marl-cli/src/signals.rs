//! Listening for Ctrl-C, and for the system's other requests to stop.

use anyhow::{Context, Result};

/// From now on, calls `stop` on another thread at each request. Later calls change nothing, and
/// neither does this one if the program has set a handler of its own through `ctrlc`.
pub fn listen(stop: fn()) -> Result<()> {
    match ctrlc::set_handler(stop) {
        Err(ctrlc::Error::MultipleHandlers) => return Ok(()),
        result => result.context("cannot listen for Ctrl-C")?,
    }
    #[cfg(unix)]
    unix::listen(stop).context("cannot listen for signals")?;
    Ok(())
}

#[cfg(unix)]
mod unix {
    use std::process::Command;
    use std::{io, thread};

    use signal_hook::consts::{SIGHUP, SIGTERM};
    use signal_hook::iterator::Signals;

    pub fn listen(stop: fn()) -> io::Result<()> {
        let hang_up = hang_up_is_fatal().then_some(SIGHUP);
        let mut signals = Signals::new(hang_up.into_iter().chain([SIGTERM]))?;
        thread::Builder::new().spawn(move || signals.forever().for_each(|_| stop()))?;
        Ok(())
    }

    /// `nohup` has a process ignore hang-ups, and listening would undo that. Asking the system takes
    /// `unsafe`, but a child inherits the setting, so this sees whether one survives a hang-up.
    fn hang_up_is_fatal() -> bool {
        let child = Command::new("/bin/sh").args(["-c", "kill -HUP $$"]).output();
        child.is_ok_and(|child| !child.status.success())
    }
}
