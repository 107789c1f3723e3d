//! The flags that name a server to use.

use std::path::PathBuf;

use clap::Args;
use url::Url;
use wiretrial_base::Diagnostic;
use wiretrial_runner::Remote;
use wiretrial_server::Token;

use super::given::{Given, Scope};

const TOKEN_VARIABLE: &str = "WIRETRIAL_TOKEN";

#[derive(Args)]
pub(crate) struct ServerFlags {
    /// Use the `wiretrial serve` at this address, with its secrets and its network
    #[arg(long, value_name = "URL", env = "WIRETRIAL_SERVER", hide_env_values = true)]
    server: Option<String>,

    /// A file with that server's token [default: the variable WIRETRIAL_TOKEN]
    #[arg(long, value_name = "FILE", env = "WIRETRIAL_TOKEN_FILE", hide_env_values = true)]
    token_file: Option<PathBuf>,
}

impl ServerFlags {
    /// `local_flags` are those given that a server cannot follow.
    pub(crate) fn remote(
        &self,
        mut local_flags: impl Iterator<Item = Given>,
    ) -> Result<Option<Remote>, Diagnostic> {
        let Some(address) = self.address() else { return Ok(None) };
        if let Some(Given { name, .. }) = local_flags.next() {
            let message = format!("`{name}` cannot be used with `--server`");
            return Err(
                Diagnostic::new("option.unused", message).with_help("leave out one of them")
            );
        }
        let url = plain_url(address).ok_or_else(|| {
            // It is not quoted, since a sign-in link holds the token.
            Diagnostic::new("option.invalid", "`--server` is not just a server's address")
                .with_help("write it as `http://127.0.0.1:1430`; a token goes in `--token-file`")
        })?;
        let token = match (&self.token_file, std::env::var(TOKEN_VARIABLE)) {
            (Some(file), _) => Some(Token::read(file)?),
            (None, Ok(text)) => Some(Token::new(&text, TOKEN_VARIABLE)?),
            (None, Err(_)) => None,
        };
        Ok(Some(Remote { url, token: token.map(|token| token.reveal().to_owned()) }))
    }

    /// An empty variable counts as unset.
    fn address(&self) -> Option<&str> {
        self.server.as_deref().filter(|address| !address.is_empty())
    }

    pub(crate) fn given(&self) -> impl Iterator<Item = Given> {
        let file = self.address().and(self.token_file.as_ref()).map(|file| file.display());
        let flags = [
            Given::valued("--server", self.address(), Scope::Experiments),
            Given::valued("--token-file", file, Scope::Experiments),
        ];
        flags.into_iter().flatten()
    }
}

fn plain_url(address: &str) -> Option<Url> {
    let url = Url::parse(address).ok()?;
    let is_plain = url.query().is_none() && !url.authority().contains('@');
    (is_plain && matches!(url.scheme(), "http" | "https")).then_some(url)
}
