//! Keeps the examples and the documentation true.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Parser};
use wiretrial_record::catalogue::{self, Subject};

use crate::needs::lacks_user_namespaces;
use crate::rig::{Ended, Rig, entries};

const MARKER: &str = "<!-- The rest is generated. -->\n";
const REWRITE: &str = "WIRETRIAL_REWRITE_DOCS";

pub(crate) fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let mut files = entries(&in_project(folder));
    files.retain(|file| file.extension().is_some_and(|it| it == extension));
    files
}

/// A scenario that needs a lab is skipped on a machine that cannot build one.
#[track_caller]
fn assert_passes(rig: &Rig, file: &Path) {
    let ended = Ended::of(rig.command("run").arg(file));
    if ended.code != Some(3) || !lacks_user_namespaces() {
        ended.with_code(0);
    }
}

#[test]
fn every_example_passes() {
    let rig = Rig::new();
    files("examples", "yaml").iter().for_each(|file| assert_passes(&rig, file));
}

#[test]
fn the_changes_that_examples_suggest_fail_them() {
    for (example, param) in [("call", "loss=5%"), ("bufferbloat", "discipline=fifo")] {
        let file = in_project(&format!("examples/{example}.yaml"));
        assert!(fs::read_to_string(&file).unwrap().contains(&format!("`-p {param}`")));
        Ended::of(Rig::new().command("run").arg(file).args(["-p", param])).with_code(1);
    }
}

#[test]
fn every_whole_scenario_in_the_documentation_passes() {
    let rig = Rig::new();
    let mut scenarios = 0;
    for page in [files("", "md"), files("docs", "md")].concat() {
        let text = fs::read_to_string(&page).unwrap();
        let blocks = text.split("```yaml").skip(1).filter_map(|rest| rest.split("```").next());
        // A job's manifest has a version too.
        let is_whole = |block: &&str| block.contains("\nversion:") && !block.contains("\ntype:");
        for block in blocks.filter(is_whole) {
            println!("in {}:{block}", page.display());
            let name = block.lines().find_map(|line| line.strip_prefix("name: ")).unwrap();
            let file = format!("{}.yaml", name.split_whitespace().next().unwrap());
            rig.write(&file, block);
            assert_passes(&rig, Path::new(&file));
            scenarios += 1;
        }
    }
    assert!(scenarios >= 3, "only {scenarios} were found");
}

#[test]
fn every_metric_is_defined() {
    let page = fs::read_to_string(in_project("docs/metrics.md")).unwrap();
    let mut defined = BTreeSet::new();
    for event in Parser::new(&page) {
        let Event::Code(code) = event else { continue };
        // `jitter.{last,mean}` stands for two names.
        let (stem, endings) = code.trim_end_matches('}').split_once('{').unwrap_or((&code, ""));
        defined.extend(endings.split(',').map(|ending| format!("{stem}{ending}")));
    }
    let subjects = [
        Subject::Udp { echo: true },
        Subject::Direction,
        Subject::TcpBulk,
        Subject::RequestResponse,
        Subject::Door,
        Subject::Program,
    ];
    let names = subjects.into_iter().flat_map(catalogue::names).map(|(name, _)| name);
    let missing: Vec<_> = names.filter(|name| !defined.contains(name)).collect();
    assert!(missing.is_empty(), "docs/metrics.md lacks {missing:?}");
}

#[test]
fn the_command_reference_is_the_help_of_the_executable() {
    let rig = Rig::new();
    let section = |command: &str| {
        let help = rig.call(&format!("{command} -h"), 0).stdout;
        let help: String = help.lines().map(|line| format!("{}\n", line.trim_end())).collect();
        format!("\n## `{}`\n\n```text\n{help}```\n", format!("wiretrial {command}").trim_end())
    };
    let (mut sections, mut pending) = (String::new(), vec![String::new()]);
    while let Some(command) = pending.pop() {
        let text = section(command.trim_start());
        let listed = text.lines().skip_while(|line| *line != "Commands:").skip(1);
        let names = listed.map_while(|line| line.split_whitespace().next());
        let names: Vec<_> = names.filter(|name| *name != "help").collect();
        pending.extend(names.iter().rev().map(|name| format!("{command} {name}")));
        sections += &text;
    }
    assert_generated("docs/cli.md", &sections);
}

/// The page must end in `text`, after the part that is written by hand.
#[track_caller]
pub(crate) fn assert_generated(name: &str, text: &str) {
    let path = in_project(name);
    let page = fs::read_to_string(&path).unwrap();
    let (written, _) = page.split_once(MARKER).unwrap();
    let fresh = [written, MARKER, text].concat();
    if std::env::var_os(REWRITE).is_some() {
        fs::write(path, fresh).unwrap();
    } else {
        assert!(page == fresh, "{name} is stale: run this test with {REWRITE}=1");
    }
}
