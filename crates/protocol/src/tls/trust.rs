//! Whose certificates are believed: those of a step's `ca`, and those of the system.

use std::sync::LazyLock;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

/// Reading them takes longer than many a run, so it waits until a certificate needs them.
static SYSTEM_ROOTS: LazyLock<RootCertStore> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    roots
});

#[derive(Debug)]
pub(super) struct Trust {
    own: Vec<CertificateDer<'static>>,
    own_roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Trust {
    pub(super) fn new(
        ca: Option<&[u8]>,
        algorithms: WebPkiSupportedAlgorithms,
    ) -> Result<Self, String> {
        let own: Vec<_> = CertificateDer::pem_slice_iter(ca.unwrap_or_default())
            .collect::<Result<_, _>>()
            .map_err(|error| format!("`ca` is not a PEM file: {error}"))?;
        let mut own_roots = RootCertStore::empty();
        own_roots.add_parsable_certificates(own.iter().cloned());
        if ca.is_some() && own_roots.is_empty() {
            return Err("`ca` holds no certificate".into());
        }
        Ok(Self { own, own_roots, algorithms })
    }
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        shown: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        use CertificateError::{BadSignature, Other, UnknownIssuer};

        let parsed = ParsedCertificate::try_from(shown)?;
        let chain_to = |roots| {
            let all = self.algorithms.all;
            verify_server_cert_signed_by_trust_anchor(&parsed, roots, intermediates, now, all)
        };
        match chain_to(&self.own_roots) {
            // A server's own certificate, named as `ca`, needs no issuer, and may be marked as an
            // authority, as `openssl req -x509` marks it. Its dates are checked before either.
            Err(Error::InvalidCertificate(UnknownIssuer | Other(_)))
                if self.own.iter().any(|own| own == shown) => {}
            Err(Error::InvalidCertificate(UnknownIssuer | BadSignature)) => {
                chain_to(&SYSTEM_ROOTS)?
            }
            outcome => outcome?,
        }
        verify_server_name(&parsed, name)?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
