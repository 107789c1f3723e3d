//! Servers that agree on HTTP/2 and then misbehave.

use std::sync::Arc;

use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_rustls::TlsAcceptor;
use wiretrial_protocol::http::{Client, RequestParts};

use super::{parts, prepared};
use crate::certificates::Certificates;
use crate::peers::on_this_machine;
use crate::rig::{at, ms};

const SETTINGS: &[u8] = b"\0\0\0\x04\0\0\0\0\0";
/// Status 200 on stream 1, with a body to come, and without.
const HEAD: &[u8] = b"\0\0\x01\x01\x04\0\0\0\x01\x88";
const WHOLE: &[u8] = b"\0\0\x01\x01\x05\0\0\0\x01\x88";
/// Both say that stream 1 was not, or was, acted on.
const GO_AWAY_BEFORE: &[u8] = b"\0\0\x08\x07\0\0\0\0\0\0\0\0\0\0\0\0\0";
const GO_AWAY_AFTER: &[u8] = b"\0\0\x08\x07\0\0\0\0\0\0\0\0\x01\0\0\0\x02";

#[test]
fn only_a_request_that_was_turned_away_is_sent_again_and_never_on_that_connection() {
    let Some(certificates) = Certificates::make() else { return };
    let chain = vec![CertificateDer::from_pem_file(certificates.file("server.pem")).unwrap()];
    let key = PrivateKeyDer::from_pem_file(certificates.file("server.key")).unwrap();
    #[allow(deprecated, reason = "it stands for the only provider that is built")]
    let config = ServerConfig::builder().with_no_client_auth().with_single_cert(chain, key);
    let mut config = config.unwrap();
    config.alpn_protocols = vec![b"h2".to_vec()];
    let acceptor = TlsAcceptor::from(Arc::new(config));

    // What the first connection sends, and whether it then ends. The second always answers.
    let cases: [(&[u8], _, _); _] = [
        (GO_AWAY_BEFORE, true, Ok(200)),
        (GO_AWAY_AFTER, true, Err("transport.reset")),
        (HEAD, true, Err("transport.reset")),
        (b"this is no frame", false, Err("transport.failed")),
        (b"", false, Err("transport.timeout")),
    ];
    for (fault, ends, expected) in cases {
        on_this_machine(async |here| {
            let listener = here.host.listen(at("127.0.0.1:0"), None).unwrap();
            let line = format!("POST https://localhost:{}", listener.address().unwrap().port());
            let acceptor = acceptor.clone();
            let _server = here.host.spawn(async move {
                let mut kept = Vec::new();
                for (frames, ends) in [(fault, ends), (WHOLE, false)] {
                    let stream = acceptor.accept(listener.accept().await.unwrap().0);
                    let mut stream = stream.await.unwrap();
                    stream.read_exact(&mut [0; 24]).await.unwrap();
                    let mut frame = [0; 9];
                    // Up to the end of the request's HEADERS.
                    while frame[3] != 1 {
                        stream.read_exact(&mut frame).await.unwrap();
                        stream.read_exact(&mut vec![0; frame[2].into()]).await.unwrap();
                    }
                    stream.write_all(&[SETTINGS, frames].concat()).await.unwrap();
                    if ends {
                        stream.shutdown().await.unwrap();
                    }
                    kept.push(stream);
                }
                kept
            });
            let client = Client::new(here, false);
            let send = async |timeout| {
                let tls = certificates.trusting("ca.pem");
                let request = prepared(RequestParts { tls, timeout, ..parts(&line, &[]) });
                client.measure(&request).await.map(|it| it.status).map_err(|it| it.code)
            };
            let timeout = if fault.is_empty() { ms(1000) } else { ms(60_000) };
            assert_eq!(send(timeout).await, expected.map_err(str::to_owned));
            if expected.is_err() {
                assert_eq!(send(ms(60_000)).await, Ok(200));
            }
        });
    }
}
