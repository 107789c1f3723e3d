//! Every captured frame, as a line of JSON in a file.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use wiretrial_protocol::inspector::{Export, Inspector};

use crate::Error;
use crate::store::folder_of;

/// It holds no frame, so unlike an Inspector's buffer it evicts none.
pub struct FrameLog {
    path: PathBuf,
    inspector: Inspector,
    /// The first error takes the file's place.
    file: Arc<Mutex<io::Result<BufWriter<File>>>>,
}

impl FrameLog {
    /// Makes or empties the file.
    pub fn create(path: &Path) -> Result<Self, Error> {
        let file = fs::create_dir_all(folder_of(path)).and_then(|()| File::create(path));
        let file = BufWriter::with_capacity(1 << 16, file.map_err(Error::writing(path))?);
        let file = Arc::new(Mutex::new(Ok(file)));
        let shared = file.clone();
        let inspector = Inspector::streaming(move |frame| {
            let mut file = shared.lock().unwrap_or_else(PoisonError::into_inner);
            if let Ok(Err(error)) = file.as_mut().map(|file| frame.write(Export::JsonLines, file)) {
                *file = Err(error);
            }
        });
        Ok(Self { path: path.to_owned(), inspector, file })
    }

    pub fn inspector(&self) -> &Inspector {
        &self.inspector
    }

    /// Fails if any frame could not be written.
    pub fn finish(self) -> Result<(), Error> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let file = std::mem::replace(&mut *file, Err(io::ErrorKind::BrokenPipe.into()));
        file.and_then(|mut file| file.flush()).map_err(Error::writing(&self.path))
    }
}
