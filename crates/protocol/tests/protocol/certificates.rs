//! An authority and server certificates, made by `openssl`.

use std::path::{Path, PathBuf};

use wiretrial_format::experiment::plan::Tls;

use crate::peers::program;

/// A folder with `NAME.pem` and `NAME.key` for `ca`, for `server`, which `ca` signed, and for `own`,
/// which signed itself. The last two are for the name `localhost` alone.
pub(crate) struct Certificates(tempfile::TempDir);

impl Certificates {
    /// `None` without `openssl`.
    pub(crate) fn make() -> Option<Self> {
        let folder = tempfile::tempdir().unwrap();
        let for_server = "-addext subjectAltName=DNS:localhost";
        let by_ca = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE";
        for (name, more) in
            [("ca", ["", ""]), ("server", [for_server, by_ca]), ("own", [for_server, ""])]
        {
            let arguments = format!(
                "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 \
                 -subj /CN={name} -keyout {name}.key -out {name}.pem {}",
                more.join(" ")
            );
            let mut openssl = program("openssl")?;
            let made = openssl.args(arguments.split_whitespace()).current_dir(&folder).output();
            assert!(made.as_ref().unwrap().status.success(), "{made:?}");
        }
        Some(Self(folder))
    }

    pub(crate) fn folder(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    pub(crate) fn trusting(&self, name: &str) -> Tls {
        Tls { ca: Some(std::fs::read(self.file(name)).unwrap().into()) }
    }
}
