//! Tables, plots and CSV of sweeps.

use std::collections::BTreeMap;

use roxmltree::{Document, Node};

use crate::docs::in_project;
use crate::rig::{Ended, Rig, assert_contains};

/// `lossy.yaml` with a `note` that changes nothing, and the result in `out`.
fn swept(matrix: &str, code: i32) -> (Rig, Ended) {
    let rig = Rig::new();
    let text = rig.read("lossy.yaml").replace("params: { ", "params: { note: a, level: 1, ");
    rig.write("lossy.yaml", &text);
    let ended =
        rig.call(&format!("run lossy.yaml {matrix} --repetitions 8 --seed 1 --out out"), code);
    (rig, ended)
}

/// Of CSV without quotes.
fn rows(text: &str) -> Vec<BTreeMap<&str, &str>> {
    let names = text.lines().next().unwrap().split(',');
    text.lines().skip(1).map(|line| names.clone().zip(line.split(',')).collect()).collect()
}

fn with_class<'a>(picture: &'a Document, class: &str) -> Vec<Node<'a, 'a>> {
    let has =
        |it: &Node| it.attribute("class").is_some_and(|all| all.split(' ').any(|it| it == class));
    picture.descendants().filter(has).collect()
}

fn percent(node: Node, attribute: &str) -> f64 {
    node.attribute(attribute).unwrap().trim_end_matches('%').parse().unwrap()
}

#[test]
fn each_point_has_a_row_and_a_junit_case() {
    let (rig, ended) = swept("-m loss=0%,10%,100% --junit out.xml", 1);
    let row = |start| ended.stdout.lines().find(|it| it.trim_start().starts_with(start)).unwrap();
    assert_contains(row("loss "), "flow.loss_ratio");
    assert_contains(row("10% "), "passed");
    assert_contains(row("100% "), "failed");
    assert_contains(&ended.stdout, "FAILED lossy: 1 of 3 points failed");
    assert_contains(&rig.call("report out", 0).stdout, "| 100% | 100% |");

    let xml = rig.read("out.xml");
    let xml = Document::parse(&xml).unwrap();
    let cases = xml.descendants().filter(|it| it.has_tag_name("testcase"));
    let fails = |case: Node| case.children().any(|it| it.has_tag_name("failure"));
    let cases: Vec<_> = cases.map(|it| (it.attribute("classname").unwrap(), fails(it))).collect();
    assert_eq!(
        cases,
        [("lossy.loss=0%", false), ("lossy.loss=10%", false), ("lossy.loss=100%", true)]
    );
}

#[test]
fn csv_is_tidy_and_in_base_units() {
    let (rig, _) = swept("-m loss=5%,10% -m rate=80kbit,0.8mbit --csv out.csv", 0);
    let [summary, each] = [rig.read("out.csv"), rig.call("report out --format csv-runs", 0).stdout];
    assert_eq!(summary, rig.call("report out --format csv", 0).stdout);
    let (summary, each) = (rows(&summary), rows(&each));
    let is = |row: &BTreeMap<_, _>, metric| {
        [row["loss"], row["rate"], row["metric"]] == ["0.1", "800000", metric]
    };
    let find = |metric| summary.iter().find(|row| is(row, metric)).unwrap();
    assert_eq!(find("flow.sent")["estimate"], "1000");
    assert_eq!(
        [find("flow.delay.max")["mean"], find("flow.delay.max")["unit"]],
        ["0.01", "seconds"]
    );

    let [low, mean, high] =
        ["low", "mean", "high"].map(|it| find("flow.loss_ratio")[it].parse::<f64>().unwrap());
    assert!(0.08 < low && low < mean && mean < high && high < 0.12, "{low} {mean} {high}");
    let runs: Vec<_> = each.iter().filter(|row| is(row, "flow.loss_ratio")).collect();
    let sum: f64 = runs.iter().map(|row| row["value"].parse::<f64>().unwrap()).sum();
    assert!(runs.len() == 8 && (sum / 8.0 - mean).abs() < 1e-12);

    let again = format!("run lossy.yaml -p loss=10% --seed {} --csv one.csv", runs[3]["seed"]);
    rig.call(&again, 0);
    assert_contains(&rig.read("one.csv"), &format!("flow.loss_ratio,{}\n", runs[3]["value"]));
}

#[test]
fn a_plain_set_has_csv_and_several_results_do_not() {
    let rig = Rig::new();
    rig.call("run lossy.yaml --repetitions 5 --csv set.csv", 0);
    assert_contains(&rig.read("set.csv"), "\nflow.sent,number,mean,1000,1000,1000,0.95,");
    assert_contains(&rig.call("run lossy.yaml lossy.yaml --csv no.csv", 2).stderr, "--repetitions");
    assert_contains(&rig.call("report last --plot flow.sent", 2).stderr, "only a sweep");
}

#[test]
fn users_text_stays_text() {
    let (rig, _) = swept("-m 'note==1+1,@A1,<b>&' -m level=-1,1", 0);
    let csv = rig.call("report out --format csv", 0).stdout;
    let cells: std::collections::BTreeSet<_> =
        rows(&csv).iter().map(|row| (row["note"], row["param.level"])).collect();
    let low: Vec<_> = cells.iter().filter(|it| it.1 == "-1").map(|it| it.0).collect();
    assert_eq!(low, ["'=1+1", "'@A1", "<b>&"]);
    for flags in ["--format svg", "--x level --series note", "--x level --facet note"] {
        let svg = rig.call(&format!("report out {flags}"), 0).stdout;
        let picture = Document::parse(&svg).unwrap();
        assert!(picture.descendants().any(|it| it.text().is_some_and(|it| it.ends_with("<b>&"))));
    }
    assert!(!rig.call("report out --format html", 0).stdout.contains("<b>"));
}

#[test]
fn a_curve_puts_points_and_bounds_where_their_values_are() {
    let (rig, _) = swept("-m loss=100%,0%,25%", 1);
    let svg = rig.call("report out --plot flow.loss_ratio", 0).stdout;
    let picture = Document::parse(&svg).unwrap();
    assert_eq!(percent(with_class(&picture, "bound")[0], "y1"), 80.0);
    let spans = with_class(&picture, "span");
    let [first, middle, last] = [0, 1, 2].map(|at| percent(spans[at], "x1"));
    assert!(((middle - first) / (last - first) - 0.25).abs() < 0.001);
    assert!((percent(spans[1], "y2")..percent(spans[1], "y1")).contains(&75.0));
}

#[test]
fn a_plot_takes_the_callers_words_and_needs_no_browser() {
    let (rig, _) = swept("-m loss=0%,5% -m note=a,b", 0);
    let plot = "report out --plot flow.lost --x loss --series note";
    let labels = "--label flow.lost=Lost --label 'loss=Loss rate' --label a=First";
    let svg = rig.call(&format!("{plot} {labels}"), 0).stdout;
    let picture = Document::parse(&svg).unwrap();
    let texts = Vec::from_iter(picture.descendants().filter_map(|it| it.text()));
    for words in ["Lost", "Loss rate", "First", "note=b"] {
        assert!(texts.contains(&words), "{words}");
    }
    assert!(!svg.contains("var(") && !svg.contains("@media"));
    assert_contains(&rig.call(&format!("{plot} --label los=L"), 2).stderr, "did you mean `loss`");
}

#[test]
fn a_heat_map_marks_the_cells_that_fail() {
    let (rig, _) = swept("-m loss=0%,5%,100% -m rate=400kbit,800kbit", 1);
    let svg = rig.call("report out --plot flow.sent", 0).stdout;
    let picture = Document::parse(&svg).unwrap();
    let tiles = with_class(&picture, "tile").into_iter().map(|tile| {
        let is_framed = tile.children().any(|it| it.attribute("class") == Some("frame"));
        format!(
            "{}{}",
            tile.last_element_child().unwrap().text().unwrap(),
            if is_framed { "!" } else { "" }
        )
    });
    assert_eq!(Vec::from_iter(tiles), ["500", "500", "500!", "1,000", "1,000", "1,000!"]);
    assert_contains(&rig.call("report out --format html", 0).stdout, "class=\"heat\"");
}

#[test]
fn a_plot_that_cannot_be_drawn_is_refused_by_name() {
    let (rig, _) = swept("-m loss=0%,5% -m rate=400kbit,800kbit -m note=a,b", 0);
    for (flags, phrase) in [
        ("--plot flow.los_ratio", "did you mean `flow.loss_ratio`"),
        ("--x los", "no axis `los`"),
        ("--x loss --series rate", "`note` is left over, with 2 values"),
        ("--x loss --series loss", "`loss` is given twice"),
        ("--where note=c", "`note=c`"),
        ("--x loss --format junit", "SVG or HTML"),
    ] {
        assert_contains(&rig.call(&format!("report out {flags}"), 2).stderr, phrase);
    }
    let svg = rig.call("report out --x loss --series rate --where note=b", 0).stdout;
    assert_eq!(with_class(&Document::parse(&svg).unwrap(), "span").len(), 4);
}

#[test]
fn the_manuals_sweep_shows_that_a_deep_buffer_costs_delay() {
    let rig = Rig::new();
    let words =
        "run -m cc=cubic,reno -m trace=data/commute.csv,data/tunnel.csv -m buffer=15kb,240kb";
    let mut command = rig.command(&format!("{words} --repetitions 5 --seed 1 --csv out.csv"));
    Ended::of(command.arg(in_project("examples/buffers.yaml"))).with_code(0);
    let csv = rig.read("out.csv");
    let rtts = rows(&csv).into_iter().filter(|row| row["metric"] == "download.rtt.max");
    let rtts: Vec<f64> = rtts.map(|row| row["mean"].parse().unwrap()).collect();
    assert!(rtts.len() == 8 && rtts.chunks(2).all(|pair| pair[0] < pair[1]), "{rtts:?}");

    let plot = "report last --plot download.goodput.mean --x buffer --series cc --facet trace";
    let svg = rig.call(plot, 0).stdout;
    assert_eq!(with_class(&Document::parse(&svg).unwrap(), "area").len(), 4);
}
