//! `send http`.

use std::path::Path;

use clap::{Args, value_parser};
use serde_json::json;
use wiretrial_base::{Diagnostic, Time};
use wiretrial_format::experiment::fields;
use wiretrial_protocol::Context;
use wiretrial_protocol::http::{Auth, Client, Login, Request, RequestParts, Response};
use wiretrial_report::number;
use wiretrial_runner::Error;
use wiretrial_workload::experiment::codes::check_status_failed;

use super::output::PeerOutput;
use super::parts::{Headers, Trust, login, read, timeout};
use super::{Fault, argument, tell};
use crate::console::Console;

#[derive(Args)]
#[command(after_help = "Example:
  wiretrial send http POST http://localhost:8080/orders --body @order.json --expect-status 201")]
pub(crate) struct Http {
    /// Such as GET
    method: String,

    /// http or https; redirects are followed
    url: String,

    #[command(flatten)]
    headers: Headers,

    /// The body, or after @ the file that holds it
    #[arg(long, value_name = "TEXT|@FILE", allow_hyphen_values = true)]
    body: Option<String>,

    /// Fail on another status [default: any response passes]
    #[arg(long, value_name = "STATUS", value_parser = value_parser!(u16).range(100..600))]
    expect_status: Option<u16>,

    /// For the whole exchange: milliseconds, or such as 5s
    #[arg(long, value_name = "MS", default_value = "10000", value_parser = timeout)]
    timeout: Time,

    /// Log in, by Basic authentication unless --digest is given
    #[arg(short, long, value_name = "USER:PASSWORD")]
    user: Option<String>,

    /// Answer the server's Digest challenge with the login
    #[arg(long, requires = "user")]
    digest: bool,

    /// Send a Bearer token
    #[arg(long, value_name = "TOKEN", conflicts_with = "user")]
    bearer: Option<String>,

    #[command(flatten)]
    trust: Trust,
}

impl Http {
    pub(super) async fn send(&self, context: &Context, console: &Console) -> Result<(), Fault> {
        let (request, client) = (self.request()?, Client::new(context.clone(), true));
        let response = if console.json {
            client.send(&request).await?
        } else {
            let mut output = PeerOutput::new(console);
            client.download(&request, move |bytes| output.write(bytes)).await?
        };
        describe(&response, console);
        match self.expect_status.filter(|&expected| expected != response.status) {
            None => Ok(()),
            Some(expected) => {
                let problem = check_status_failed(expected, response.status);
                Err(Diagnostic { help: None, ..problem }.into())
            }
        }
    }

    fn request(&self) -> Result<Request, Error> {
        let body = self.body.as_deref().map(|text| match text.strip_prefix('@') {
            Some(path) => read("--body", Path::new(path)),
            None => Ok(text.into()),
        });
        let login = self.user.as_deref().map(login);
        let auth =
            match (login.map(|(username, password)| Login { username, password }), &self.bearer) {
                (Some(login), _) if self.digest => Auth::Digest(login),
                (Some(login), _) => Auth::Basic(login),
                (None, Some(token)) => {
                    Auth::Bearer(argument("--bearer", fields::bearer_token(token))?)
                }
                (None, None) => Auth::None,
            };
        let parts = RequestParts {
            method: argument("METHOD", fields::method(&self.method))?,
            url: argument("URL", fields::http_url(&self.url))?,
            headers: self.headers.fields()?,
            body: body.transpose()?.map(Into::into),
            auth,
            timeout: self.timeout,
            tls: self.trust.tls()?,
        };
        Ok(Request::new(parts)?)
    }
}

fn describe(response: &Response, console: &Console) {
    let Response { version, status, body_bytes, latency, unanswered, .. } = response;
    let line = json!({
        "type": "response",
        "ok": (200..300).contains(status),
        "status": status,
        "status_text": response.status_text(),
        "latency_ms": latency.as_millis_f64(),
        "headers": response.all_headers().collect::<Vec<_>>(),
        "body": response.body,
        "body_bytes": body_bytes,
        "truncated": response.truncated,
    });
    let (size, latency) = (number::bytes(*body_bytes), number::time(*latency));
    let mut words = format!("{version} {status} {} · {size} · {latency}", response.status_text());
    words.extend(unanswered.iter().map(|problem| format!(" · {}", problem.message)));
    tell(console, line, &words);
}
