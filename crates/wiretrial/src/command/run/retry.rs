//! `--retry` and `--flaky`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgMatches, Args, Command, FromArgMatches, ValueEnum};
use wiretrial_base::Diagnostic;
use wiretrial_format::retry::RetrySettings;
use wiretrial_runner::Request;

#[derive(Args)]
pub(super) struct RetryFlags {
    /// Retry what fails: by default each Testcase or file, 3 times, 10 s apart. Settings are words
    /// such as `retries=2 retry_wait=1`, JSON, either in Base64, or a YAML or JSON file
    #[arg(long, value_name = "SETTINGS", num_args = 0..)]
    retry: Option<Vec<OsString>>,

    /// Whether the command fails if something passed only on a retry [default: pass]
    #[arg(long)]
    flaky: Option<Flaky>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Flaky {
    Pass,
    Fail,
}

/// Where on the command line each file stands, and each word after `--retry`.
pub(super) struct Places {
    files: Vec<usize>,
    words: Vec<usize>,
}

impl RetryFlags {
    pub(super) fn is_given(&self) -> bool {
        self.retry.is_some()
    }

    pub(super) fn fails_on_flaky(&self) -> bool {
        self.flaky == Some(Flaky::Fail)
    }

    /// Adds the settings to `request`, and the words that follow them to its files.
    pub(super) fn complete(
        &self,
        mut request: Request,
        places: &Places,
    ) -> Result<Request, Diagnostic> {
        let Some(words) = &self.retry else { return Ok(request) };
        let (settings, files) = RetrySettings::from_words(words)?;
        let later = places.words.iter().skip(words.len() - files.len());
        for (earlier, (place, file)) in later.zip(files).enumerate() {
            let before = places.files.partition_point(|other| other < place);
            request.files.insert(before + earlier, PathBuf::from(file));
        }
        if request.files.is_empty() {
            return Err(Diagnostic::new("option.retry", "there is no file to run")
                .with_help("every word after `--retry` is a setting; name a file as well"));
        }
        Ok(Request { retry: Some(settings), ..request })
    }
}

impl FromArgMatches for Places {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let places = |id| matches.indices_of(id).into_iter().flatten().collect();
        Ok(Self { files: places("files"), words: places("retry") })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|places| *self = places)
    }
}

impl Args for Places {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}
