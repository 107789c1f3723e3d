//! Digest authentication, by RFC 7616: MD5 and SHA-256, their `-sess` forms, and `auth`,
//! `auth-int` or no quality of protection.

use std::cell::Cell;
use std::fmt::Write;

use ::http::HeaderValue;
use http_auth::{ChallengeParser, ChallengeRef};
use md5::Md5;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sha2::{Digest, Sha256};
use wiretrial_base::Diagnostic;

use super::request::{Login, Request};
use super::wire::Fields;

pub mod codes {
    wiretrial_base::codes! {
        http_digest_not_offered() = "http.digest_not_offered",
            "the server asks for a login, but not by Digest",
            "its `WWW-Authenticate` header names the scheme to use";
        http_digest_unsupported(offer) = "http.digest_unsupported",
            "the server asks for Digest with {offer}, which is not supported",
            "it must offer MD5 or SHA-256, and as its qop `auth`, `auth-int` or none";
        http_digest_invalid() = "http.digest_invalid",
            "the server's Digest challenge is not well formed",
            "it needs a `realm` and a `nonce`, in ASCII";
        http_digest_other_origin(origin) = "http.digest_other_origin",
            "a redirect led to {origin}, which asks for a login and is not given this one",
            "if the login is meant for it, send the request there";
    }
}

/// The weaker first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Hash {
    Md5,
    Sha256,
}

impl Hash {
    /// Of `parts` joined by colons, in hex.
    fn of(self, parts: &[&[u8]]) -> String {
        let joined = parts.join(&b':');
        match self {
            Self::Md5 => hex::encode(Md5::digest(joined)),
            Self::Sha256 => hex::encode(Sha256::digest(joined)),
        }
    }
}

/// A server's challenge, which any number of requests may answer.
#[derive(Debug)]
pub(super) struct Challenge {
    realm: String,
    nonce: String,
    opaque: Option<String>,
    /// As the server wrote it.
    algorithm: Option<String>,
    hash: Hash,
    is_session: bool,
    qop: Option<&'static str>,
    /// Whether the last answer was refused only for the age of its nonce.
    pub is_stale: bool,
    /// One for all answers, since a `-sess` server keeps the key that the first one made.
    client_nonce: String,
    answers: Cell<u32>,
}

impl Challenge {
    /// The strongest challenge in `fields` that can be answered. `client_nonce` is given its nonce.
    pub(super) fn choose(
        fields: Fields,
        client_nonce: impl FnOnce(&str) -> String,
    ) -> Result<Self, Diagnostic> {
        let (mut best, mut problem) = (None::<Self>, None);
        for line in fields.all("www-authenticate").map(String::from_utf8_lossy) {
            for offer in ChallengeParser::new(&line) {
                let challenge = match offer {
                    Ok(offer) if offer.scheme.eq_ignore_ascii_case("digest") => Self::read(&offer),
                    Err(error) if line.to_ascii_lowercase().contains("digest") => {
                        Err(codes::http_digest_invalid().with_detail(error))
                    }
                    _ => continue,
                };
                match challenge {
                    Ok(it) if best.as_ref().is_none_or(|best| it.hash > best.hash) => {
                        best = Some(it)
                    }
                    Ok(_) => {}
                    Err(why) => problem = problem.or(Some(why)),
                }
            }
        }
        let best = best.ok_or_else(|| problem.unwrap_or_else(codes::http_digest_not_offered))?;
        Ok(Self { client_nonce: client_nonce(&best.nonce), ..best })
    }

    fn read(offer: &ChallengeRef) -> Result<Self, Diagnostic> {
        let param = |name: &str| {
            let found = offer.params.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
            found.map(|(_, value)| value.to_unescaped())
        };
        let algorithm = param("algorithm");
        let name = algorithm.as_deref().unwrap_or("MD5");
        let (hash, is_session) = match name.to_ascii_lowercase().as_str() {
            "md5" => (Hash::Md5, false),
            "md5-sess" => (Hash::Md5, true),
            "sha-256" => (Hash::Sha256, false),
            "sha-256-sess" => (Hash::Sha256, true),
            _ => return Err(codes::http_digest_unsupported(format!("the algorithm {name}"))),
        };
        let qop = param("qop").map(|offered| {
            let is_offered =
                |qop: &&str| offered.split(',').any(|it| it.trim().eq_ignore_ascii_case(qop));
            let chosen = ["auth", "auth-int"].into_iter().find(is_offered);
            chosen.ok_or_else(|| codes::http_digest_unsupported(format!("the qop {offered}")))
        });
        Ok(Self {
            realm: param("realm").ok_or_else(codes::http_digest_invalid)?,
            nonce: param("nonce").ok_or_else(codes::http_digest_invalid)?,
            opaque: param("opaque"),
            algorithm,
            hash,
            is_session,
            qop: qop.transpose()?,
            is_stale: param("stale").is_some_and(|it| it.eq_ignore_ascii_case("true")),
            client_nonce: String::new(),
            answers: Cell::new(0),
        })
    }

    /// Whether both would count their answers against one nonce of the server.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        (&self.realm, &self.nonce, &self.opaque, &self.algorithm, self.qop)
            == (&other.realm, &other.nonce, &other.opaque, &other.algorithm, other.qop)
    }

    /// The next `Authorization`.
    pub(super) fn answer(&self, login: &Login, request: &Request) -> Option<HeaderValue> {
        self.answers.update(|count| count.wrapping_add(1));
        let count = format!("{:08x}", self.answers.get());
        let response = self.response(login, request, &count);

        let mut value = format!("Digest {}", username_param(&login.username));
        let has_client_nonce = self.qop.is_some() || self.is_session;
        let params = [
            ("realm", Some(quoted(&self.realm))),
            ("uri", Some(quoted(request.target()))),
            ("algorithm", self.algorithm.clone()),
            ("nonce", Some(quoted(&self.nonce))),
            ("nc", self.qop.map(|_| count)),
            ("cnonce", has_client_nonce.then(|| quoted(&self.client_nonce))),
            ("qop", self.qop.map(str::to_owned)),
            ("response", Some(quoted(&response))),
            ("opaque", self.opaque.as_deref().map(quoted)),
        ];
        for (name, text) in params.into_iter().filter_map(|(name, text)| Some((name, text?))) {
            write!(value, ", {name}={text}").ok()?;
        }
        value.try_into().ok()
    }

    fn response(&self, login: &Login, request: &Request, count: &str) -> String {
        let hash = |parts: &[&str]| {
            self.hash.of(&parts.iter().map(|part| part.as_bytes()).collect::<Vec<_>>())
        };
        let mut key = hash(&[&login.username, &self.realm, &login.password]);
        if self.is_session {
            key = hash(&[&key, &self.nonce, &self.client_nonce]);
        }
        let (method, target) = (request.method().as_str(), request.target());
        let subject = match self.qop {
            Some("auth-int") => hash(&[method, target, &self.hash.of(&[request.body()])]),
            _ => hash(&[method, target]),
        };
        match self.qop {
            Some(qop) => hash(&[&key, &self.nonce, count, &self.client_nonce, qop, &subject]),
            None => hash(&[&key, &self.nonce, &subject]),
        }
    }
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

/// A name that cannot stand in quotes is encoded as RFC 8187 says.
fn username_param(name: &str) -> String {
    const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    if name.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return format!("username={}", quoted(name));
    }
    format!("username*=UTF-8''{}", utf8_percent_encode(name, ENCODED))
}

#[cfg(test)]
mod tests {
    use wiretrial_base::Time;

    use super::*;
    use crate::http::RequestParts;
    use crate::http::wire::ResponseHead;

    /// The answer to `offers` for the request of the examples.
    fn answer(offers: &[&str], [username, password, client_nonce]: [&str; 3]) -> String {
        let lines: String = offers.iter().flat_map(|it| ["WWW-Authenticate: ", it, "\n"]).collect();
        let head = format!("HTTP/1.1 401 \n{lines}\n");
        let fields = ResponseHead::parse(head.as_bytes(), "GET").unwrap().unwrap().fields;
        let challenge = Challenge::choose(fields, |_| client_nonce.into()).unwrap();
        let url = "http://www.example.org/dir/index.html".parse().unwrap();
        let bare = RequestParts::new(::http::Method::GET, url, Time::NEVER);
        let request = Request::new(RequestParts { body: Some("body".into()), ..bare }).unwrap();
        let login = Login { username: username.into(), password: password.into() };
        challenge.answer(&login, &request).unwrap().to_str().unwrap().to_owned()
    }

    #[test]
    fn the_examples_of_rfc_7616_come_out() {
        let realm = r#"realm="http-auth@example.org""#;
        let nonce = r#"nonce="7ypf/xlj9XXwfDPEoM4URrv/xwf94BcCAzFZH4GiTo0v""#;
        let opaque = r#"opaque="FQhe/qaU925kfnzjCev0ciny7QMkPqMAFRtzCUYo5tdS""#;
        let cnonce = "f2/wE4q74E6zIJEtWaHKaf5wv/H5QzzpXusqGemxURZJ";
        let [md5, sha] = ["MD5", "SHA-256"].map(|name| {
            format!(r#"Digest {realm}, qop="auth, auth-int", algorithm={name}, {nonce}, {opaque}"#)
        });
        let by_sha = "753927fa0e85d155564e2e272a28d1802ca10daf4496794697cf8db5856cb6c1";
        let on_one_line = format!("Basic realm=x, {md5}, {sha}");
        let cases: [(&[&str], _, _); _] = [
            (&[&md5], "MD5", "8ca523f5e9506fed4657c9700eebdbec"),
            (&[&sha, &md5], "SHA-256", by_sha),
            (&["Negotiate YQ==", &on_one_line], "SHA-256", by_sha),
        ];
        for (offers, name, response) in cases {
            let expected = format!(
                "Digest username=\"Mufasa\", {realm}, uri=\"/dir/index.html\", algorithm={name}, \
                 {nonce}, nc=00000001, cnonce=\"{cnonce}\", qop=auth, response=\"{response}\", \
                 {opaque}"
            );
            assert_eq!(answer(offers, ["Mufasa", "Circle of Life", cnonce]), expected);
        }
    }

    #[test]
    fn the_other_forms_follow_the_formulas() {
        let md5 = |text: &str| hex::encode(Md5::digest(text));
        let (key, subject) = (md5("u:r:p"), md5("GET:/dir/index.html"));
        let with_body = md5(&format!("GET:/dir/index.html:{}", md5("body")));
        let session_key = md5(&format!("{key}:n:c"));
        for (params, hashed) in [
            ("", format!("{key}:n:{subject}")),
            (", qop=auth-int", format!("{key}:n:00000001:c:auth-int:{with_body}")),
            (
                ", qop=auth, algorithm=md5-SESS",
                format!("{session_key}:n:00000001:c:auth:{subject}"),
            ),
        ] {
            let answer = answer(&[&format!("digest realm=r, nonce=n{params}")], ["u", "p", "c"]);
            assert!(answer.ends_with(&format!("response=\"{}\"", md5(&hashed))), "{answer}");
            assert_eq!(answer.contains(" nc="), !params.is_empty());
        }
    }

    #[test]
    fn a_name_cannot_break_out_of_its_quotes() {
        assert_eq!(username_param(r#"a"\b"#), r#"username="a\"\\b""#);
        assert_eq!(username_param("Jäsøn Doe"), "username*=UTF-8''J%C3%A4s%C3%B8n%20Doe");
        assert_eq!(username_param("a\r\n"), "username*=UTF-8''a%0D%0A");
    }
}
