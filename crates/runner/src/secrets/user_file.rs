//! The secrets that a user has stored: one file in their configuration folder, which only they
//! can read.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{check_secret_name, path_in, read_bounded, unusable, value_of};
use crate::formats::SECRETS;
use crate::store::folder_of;
use crate::{Error, codes, write_privately};

type Values = BTreeMap<String, String>;

/// Nothing outside this crate gets a value back from it.
pub struct UserSecrets {
    path: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Content {
    format: String,
    version: u32,
    secrets: Values,
}

impl UserSecrets {
    /// In `WIRETRIAL_CONFIG_DIR`, else in `wiretrial` inside the system's folder for a user's
    /// configuration.
    pub fn locate() -> Result<Self, Error> {
        let usual = || Some(dirs::config_dir()?.join("wiretrial"));
        let folder = path_in("WIRETRIAL_CONFIG_DIR").or_else(usual).ok_or_else(|| {
            let cause = "this user has none, and WIRETRIAL_CONFIG_DIR is not set";
            unusable(Path::new("the configuration folder"), cause)
        })?;
        Ok(Self { path: folder.join(SECRETS.file) })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// In order.
    pub fn names(&self) -> Result<Vec<String>, Error> {
        Ok(self.read()?.into_keys().collect())
    }

    /// Stores all of `value` but a line break at its end.
    pub fn set(&self, name: &str, value: impl Read) -> Result<(), Error> {
        check_secret_name(name)?;
        let bytes = read_bounded(value).map_err(|error| unusable(&self.path, error))?;
        let value = value_of(name, bytes)?.ok_or_else(|| codes::secret_empty(name))?;
        self.change(|values| {
            values.insert(name.to_owned(), value);
        })
    }

    pub fn delete(&self, name: &str) -> Result<(), Error> {
        check_secret_name(name)?;
        self.get(name)?.ok_or_else(|| codes::secret_not_stored(name))?;
        self.change(|values| {
            values.remove(name);
        })
    }

    pub(super) fn get(&self, name: &str) -> Result<Option<String>, Error> {
        Ok(self.read()?.remove(name))
    }

    fn read(&self) -> Result<Values, Error> {
        let bytes = match fs::read(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Values::new()),
            read => read.map_err(|error| unusable(&self.path, error))?,
        };
        // The parser's own words may quote a value.
        let damaged = |error: serde_json::Error| {
            unusable(&self.path, format!("it is damaged at line {}", error.line()))
        };
        SECRETS.admit(&self.path, serde_json::from_slice(&bytes).map_err(damaged)?)?;
        Ok(serde_json::from_slice::<Content>(&bytes).map_err(damaged)?.secrets)
    }

    /// A file that cannot be read is never replaced, and changes at the same time all count.
    fn change(&self, edit: impl FnOnce(&mut Values)) -> Result<(), Error> {
        let _turn = self.take_turn().map_err(Error::writing(&self.path))?;
        let mut secrets = self.read()?;
        edit(&mut secrets);
        let content =
            Content { format: SECRETS.name.to_owned(), version: SECRETS.version, secrets };
        let json = serde_json::to_vec_pretty(&content).expect("secrets are plain data");
        write_privately(&self.path, &json).map_err(Error::writing(&self.path))
    }

    fn take_turn(&self) -> io::Result<File> {
        fs::create_dir_all(folder_of(&self.path))?;
        let lock = File::create(self.path.with_extension("lock"))?;
        lock.lock().map(|()| lock)
    }
}
