//! The long form as one line of JSON. It is written once, and serves every seed.

use sha2::{Digest, Sha256};

use crate::document::Document;
use crate::section::Written;
use crate::text_writer::to_json;

#[derive(Debug)]
pub(crate) struct Canonical {
    without_seed: String,
    /// Where a seed's key goes.
    seed_at: usize,
}

impl Canonical {
    pub(crate) fn of(document: &Document) -> Self {
        let mut json = document.write();
        json.as_object_mut().map(|keys| keys.shift_remove("seed"));
        let without_seed = to_json(&json);
        let seed_at = without_seed.find(r#","duration":"#).expect("a scenario has a duration");
        Self { without_seed, seed_at }
    }

    pub(crate) fn text(&self, seed: Option<u64>) -> String {
        self.with_pieces(seed, |pieces| pieces.concat())
    }

    pub(crate) fn hash(&self, seed: Option<u64>) -> String {
        let digest = self.with_pieces(seed, |pieces| {
            pieces.iter().fold(Sha256::new(), Sha256::chain_update).finalize()
        });
        format!("sha256:{}", hex::encode(digest))
    }

    fn with_pieces<T>(&self, seed: Option<u64>, take: impl FnOnce([&str; 3]) -> T) -> T {
        let (head, rest) = self.without_seed.split_at(self.seed_at);
        let seed = seed.map(|seed| format!(r#","seed":{}"#, seed.write())).unwrap_or_default();
        take([head, &seed, rest])
    }
}
