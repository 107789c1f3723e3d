//! `GET /api/files`: reports, exports and captures, and nothing else of the data folder.

use std::fs::File;
use std::path::{Component, Path, PathBuf};

use axum::body::Body;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use tokio::io::AsyncReadExt;
use tokio_util::io::ReaderStream;
use wiretrial_base::quoted;

use super::answer::{Refusal, blocking};
use super::{PIECE, Shared, codes};

const LARGEST: u64 = 256 << 20;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

#[derive(Deserialize)]
pub(super) struct Wanted {
    /// As the server gave it, or from the data folder.
    path: String,
}

pub(super) async fn download(
    State(site): Shared,
    wanted: Result<Query<Wanted>, QueryRejection>,
) -> Result<Response, Refusal> {
    let Query(Wanted { path }) = wanted.map_err(Refusal::malformed)?;
    let missing = Refusal::new(StatusCode::NOT_FOUND, codes::file_not_offered(quoted(&path)));
    let path = PathBuf::from(path);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let disposition =
        format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(&name, ESCAPED));
    let (file, size) =
        blocking(move || open(site.bench.store.root(), &path)).await?.ok_or(missing)?;
    let headers = [
        (CONTENT_TYPE, "application/octet-stream".to_owned()),
        (CONTENT_DISPOSITION, disposition),
        (CONTENT_LENGTH, size.to_string()),
    ];
    let content = ReaderStream::with_capacity(tokio::fs::File::from(file).take(size), PIECE);
    Ok((headers, Body::from_stream(content)).into_response())
}

/// Gives the size too.
fn open(data_folder: &Path, path: &Path) -> Option<(File, u64)> {
    let path = path.strip_prefix(data_folder).unwrap_or(path);
    let first = path.iter().next()?.to_str()?;
    let is_offered = match path.iter().count() {
        1 => {
            first.starts_with("capture-") && (first.ends_with(".jsonl") || first.ends_with(".txt"))
        }
        _ => matches!(first, "runs" | "exports"),
    };
    let file = File::open(inside(data_folder, path).filter(|_| is_offered)?).ok()?;
    let size = file.metadata().ok()?.len();
    (size <= LARGEST).then_some((file, size))
}

/// The plain file at `path` in `folder`, if the way to it has no `..` and no link.
pub(super) fn inside(folder: &Path, path: &Path) -> Option<PathBuf> {
    let step = |so_far: PathBuf, part| match part {
        Component::Normal(name) => Some(so_far.join(name)).filter(|next| !next.is_symlink()),
        _ => None,
    };
    path.components().try_fold(folder.to_owned(), step).filter(|path| path.is_file())
}
