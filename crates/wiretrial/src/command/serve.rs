//! `wiretrial serve`.

use std::net::SocketAddr;
use std::path::{self, Path, PathBuf};

use clap::builder::BoolishValueParser;
use clap::{Args, ValueEnum};
use serde_json::json;
use wiretrial_base::Diagnostic;
use wiretrial_report::{Tone, printable};
use wiretrial_runner::{Error, Store};
use wiretrial_server::{Entrance, Limits, News, Premises, Server, Token, Workbench};

use super::Outcome;
use crate::arguments::PROJECT_DATA;
use crate::console::Console;
use crate::exit::Exit;
use crate::flags::values::{folder, listen};
use crate::interrupt::Interrupt;

#[derive(Args)]
#[command(mut_args = |it| it.hide_env_values(true))]
pub(crate) struct Serve {
    /// A project whose files to open and save, and whose history to share [default: none; the work
    /// is kept in Documents/wiretrial]
    #[arg(value_name = "DIR", value_parser = folder)]
    folder: Option<PathBuf>,

    /// Show the editor in the browser
    #[arg(long)]
    open: bool,

    /// A port, or an IP address and a port
    #[arg(long, value_name = "ADDRESS", env = "WIRETRIAL_LISTEN", value_parser = listen)]
    #[arg(default_value = "127.0.0.1:1430")]
    listen: SocketAddr,

    /// A file with the token that clients must show [default: one that is made, and kept in the
    /// data folder]
    #[arg(long, value_name = "FILE", env = "WIRETRIAL_TOKEN_FILE")]
    token_file: Option<PathBuf>,

    /// The token itself. Other users can read a command line, so prefer the variable or a file
    #[arg(long, value_name = "TOKEN", env = "WIRETRIAL_TOKEN")]
    token: Option<String>,

    /// Use the token in the data folder, and make it if need be, as happens when none is given
    #[arg(long, env = "WIRETRIAL_GENERATE_TOKEN", value_parser = BoolishValueParser::new())]
    generate_token: bool,

    /// Answer to this name beside `localhost`; may be repeated
    #[arg(long = "allowed-host", value_name = "NAME", env = "WIRETRIAL_ALLOWED_HOST")]
    #[arg(value_delimiter = ',', value_parser = host)]
    allowed_hosts: Vec<String>,

    /// Have browsers send their cookie only over TLS, as behind a proxy
    #[arg(long, env = "WIRETRIAL_SECURE_COOKIE", value_parser = BoolishValueParser::new())]
    secure_cookie: bool,

    /// Let clients' documents start programs, and read files outside DIR
    #[arg(long)]
    allow_programs: bool,

    /// A folder with a file for each secret [default: /run/secrets/wiretrial]
    #[arg(long, value_name = "DIR", value_parser = folder)]
    secrets_dir: Option<PathBuf>,

    /// What to log: `warn` has wrong tokens, and `info` also sign-ins and the starts of jobs
    #[arg(long, value_name = "LEVEL", env = "WIRETRIAL_LOG", default_value = "info")]
    #[arg(ignore_case = true)]
    log: Level,

    /// How the log on standard error is written
    #[arg(long, value_name = "FORMAT", env = "WIRETRIAL_LOG_FORMAT", default_value = "text")]
    log_format: LogFormat,
}

#[derive(Clone, Copy, PartialEq, PartialOrd, ValueEnum)]
enum Level {
    #[value(alias = "error")]
    Off,
    Warn,
    #[value(aliases = ["debug", "trace"])]
    Info,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

impl Serve {
    /// `data_dir` is the one that the user chose.
    pub(crate) fn execute(&self, console: &Console, data_dir: Option<&Path>) -> Outcome {
        let given = match (&self.token_file, &self.token) {
            (Some(file), _) => Some(Token::read(file)?),
            (None, Some(text)) => Some(Token::new(text, "`--token` or WIRETRIAL_TOKEN")?),
            (None, None) => None,
        };
        if self.generate_token && given.is_some() {
            let message = "`--generate-token` cannot be used with a token of your own";
            let help = "leave it out, or `--token-file`, `--token` and their variables";
            return Err(Diagnostic::new("option.unused", message).with_help(help).into());
        }
        let premises = self.premises(data_dir)?;
        let store = Store::new(premises.data_dir.clone());
        store.create()?;
        let is_given = given.is_some();
        let entrance = Entrance {
            address: self.listen,
            token: given.map_or_else(|| Token::kept_in(&store), Ok)?,
            allowed_hosts: self.allowed_hosts.clone(),
            secure_cookie: self.secure_cookie,
            limits: Limits::default(),
        };
        let interrupt = Interrupt::listen(console)?;
        let (log, level, format) = (console.clone(), self.log, self.log_format);
        let bench = Workbench::new(premises.clone());
        let server = Server::bind(bench, entrance, move |news| tell(&news, level, format, &log))?;
        // Whoever gave the token has it, and may not want it in a log.
        let link = if is_given { format!("{}/login", server.url()) } else { server.link() };
        announce(&server, &link, &premises, console);
        if self.open
            && let Err(error) = server.single_use_link().and_then(open::that_detached)
        {
            console.tell(&format!("cannot start a browser ({error}); open the link yourself\n"));
        }
        server.serve(&interrupt.control);
        Ok(Exit::Passed)
    }

    fn premises(&self, data_dir: Option<&Path>) -> Result<Premises, Error> {
        let documents =
            || dirs::document_dir().or_else(|| Some(dirs::home_dir()?.join("Documents")));
        let data_dir = (data_dir.map(Path::to_owned))
            .or_else(|| Some(self.folder.as_ref()?.join(PROJECT_DATA)))
            .or_else(|| Some(documents()?.join("wiretrial")))
            .ok_or_else(|| {
                Diagnostic::new("option.invalid", "this user has no folder for documents")
                    .with_help("name a project's folder, or give `--data-dir`")
            })?;
        let absolute = |path: &PathBuf| path::absolute(path).map_err(Error::writing(path));
        Ok(Premises {
            data_dir: absolute(&data_dir)?,
            folder: self.folder.as_ref().map(absolute).transpose()?,
            secrets_dir: self.secrets_dir.clone(),
            allow_programs: self.allow_programs,
        })
    }
}

fn announce(server: &Server, link: &str, premises: &Premises, console: &Console) {
    let shown = |path: &PathBuf| path.display().to_string();
    let (data_dir, folder) = (shown(&premises.data_dir), premises.folder.as_ref().map(shown));
    if console.json {
        return console.emit_json(&json!({
            "type": "listening",
            "address": server.address(),
            "url": server.url(),
            "link": link,
            "data_dir": data_dir,
            "folder": folder,
        }));
    }
    let place = match folder {
        Some(folder) => format!("It serves {folder}, and keeps the results in {data_dir}."),
        None => format!("It keeps your work in {data_dir}."),
    };
    let notes = Tone::Faint.paint(&format!("{} Ctrl-C stops it.", printable(&place)));
    console.show(&format!("Open the editor at\n\n    {link}\n\n{notes}\n"));
    if !server.address().ip().is_loopback() {
        let risk = "is open to other machines without TLS, so the token travels as plain text";
        console.tell(&(Tone::Doubtful.paint(&format!("{} {risk}", server.address())) + "\n"));
    }
}

fn tell(news: &News, level: Level, format: LogFormat, console: &Console) {
    let is_warning = matches!(news, News::SignIn { accepted: false, .. });
    if level < if is_warning { Level::Warn } else { Level::Info } {
        return;
    }
    if console.json {
        return console.emit_json(news);
    }
    console.tell(&match news {
        _ if matches!(format, LogFormat::Json) => format!("{}\n", json!(news)),
        News::SignIn { client, accepted: true } => format!("{client} signed in\n"),
        News::SignIn { client, accepted: false } => format!("{client} gave a wrong token\n"),
        News::Job { client, command } => format!("{client} started a job: {command}\n"),
    });
}

/// As a browser would send it.
fn host(text: &str) -> Result<String, &'static str> {
    let host = url::Host::parse(text.trim()).ok().filter(|_| !text.contains('*'));
    Ok(host
        .ok_or("write one name, such as `bench.example`, without a scheme or a port")?
        .to_string())
}
