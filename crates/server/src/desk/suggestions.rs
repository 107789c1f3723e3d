//! What may follow `{{` in a field.

use wiretrial_format::experiment::Filled;
use wiretrial_runner::Error;

use super::wire::SuggestionKind::{self, Builtin, Filter, Generator, Parameter, Secret, Variable};
use super::wire::{SuggestArguments, Suggestion};
use crate::Workbench;

/// Of a parameter's value, in characters.
const LONGEST_DETAIL: usize = 80;

const OF_A_RUN: [(&str, SuggestionKind, &str); 10] = [
    ("run.id", Builtin, "the number of the run"),
    ("run.seed", Builtin, "the seed of the run"),
    ("node.id", Builtin, "the id of this node"),
    ("counter", Builtin, "how often this node has run, from 1"),
    ("now", Builtin, "the time, in Unix milliseconds"),
    ("now.iso", Builtin, "the time in UTC, as text"),
    ("uuid", Generator, "a random UUID"),
    ("random_int(1, 100)", Generator, "a whole number in this range"),
    ("random_float(0, 1)", Generator, "a number in this range"),
    ("pick(a, b, c)", Generator, "one of these"),
];

const FILTERS: [(&str, SuggestionKind, &str); 4] = [
    ("json", Filter, "as a JSON value, in quotes if it is text"),
    ("url", Filter, "percent-encoded, for a URL"),
    ("base64", Filter, "in Base64"),
    ("hex", Filter, "in hex"),
];

impl Workbench {
    pub(crate) fn experiment_suggest(
        &self,
        asked: SuggestArguments,
    ) -> Result<Vec<Suggestion>, Error> {
        let draft = self.draft(&asked.document.0, None)?;
        let (filled, keyring) = (asked.filled.unwrap_or(Filled::Step), self.full_keyring());
        let mut all = Vec::new();
        let mut offer = |(text, kind, detail): (&str, SuggestionKind, &str)| {
            all.push(Suggestion { text: text.to_owned(), kind, detail: detail.to_owned() });
        };
        for (name, value) in draft.values() {
            offer((&name, Parameter, &keyring.secrets().excerpt(&value, LONGEST_DETAIL)));
        }
        match filled {
            Filled::Step => {
                for (name, node) in draft.variables_before(&asked.node_id) {
                    offer((name, Variable, &format!("set by {node}")));
                }
            }
            Filled::Reply => offer(("request", Variable, "the request that is answered")),
            Filled::Params | Filled::Start => {}
        }
        if matches!(filled, Filled::Step | Filled::Start) {
            keyring.names().for_each(|name| offer((&format!("secret.{name}"), Secret, "set")));
            for name in draft.secrets().keys().filter(|it| keyring.secrets().get(it).is_none()) {
                offer((&format!("secret.{name}"), Secret, "not set"));
            }
        }
        if matches!(filled, Filled::Step | Filled::Reply) {
            OF_A_RUN.into_iter().for_each(&mut offer);
        }
        FILTERS.into_iter().for_each(offer);
        Ok(all)
    }
}
