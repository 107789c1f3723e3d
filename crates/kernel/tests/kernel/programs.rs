//! Programs in a real lab. Times are held to their physical lower bounds, with wide room above.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use tempfile::TempDir;
use wiretrial_base::{Diagnostic, Seed, Time};
use wiretrial_format::{LoadOptions, Scenario};
use wiretrial_kernel::{Lab, PhaseEnd, ProgramOutcome, Programs, Surroundings, is_program_fault};
use wiretrial_record::Ending;

tests![
    a_program_gets_its_environment_and_an_empty_input,
    programs_with_ready_start_in_turn_before_the_phase,
    a_port_is_a_sign_of_readiness_unless_it_is_on_loopback,
    a_program_that_does_not_get_going_is_named_with_its_last_words,
    a_sign_given_just_before_the_end_counts,
    programs_start_and_stop_at_their_times,
    a_bad_end_fails_the_run_at_once_unless_it_is_allowed,
    an_until_program_that_reaches_the_duration_fails_the_run,
    shutdown_waits_for_children_kills_the_deaf_and_outlasts_daemons,
    a_flood_is_counted_and_readings_after_it_are_found,
    readings_are_filed_with_their_times_and_sorted_into_spans,
    a_stop_ends_the_wait_for_readiness_and_the_phase,
];

const MS: i64 = 1_000_000;

/// A folder that is both the programs' directory and the run's folder.
struct Rig(TempDir);

struct Ran {
    end: PhaseEnd,
    programs: Vec<ProgramOutcome>,
}

/// A workload in the node `edge-1` that runs `script` in a shell.
fn shell(id: &str, script: &str, keys: &str) -> String {
    let script = serde_json::to_string(&script.replace('{', "{{").replace('}', "}}")).unwrap();
    format!("- {{ id: {id}, kind: command, node: edge-1, run: [sh, -c, {script}], {keys} }}\n")
}

impl Rig {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    fn run(&self, head: &str, workloads: &[String]) -> Ran {
        self.try_run(head, workloads, &|| false).unwrap()
    }

    fn refusal(&self, workload: String) -> Diagnostic {
        let error = self.try_run("duration: 60s", &[workload], &|| false).err().unwrap();
        assert!(is_program_fault(&error) && error.location.is_some(), "{error:?}");
        error
    }

    fn try_run(
        &self,
        head: &str,
        workloads: &[String],
        should_stop: &dyn Fn() -> bool,
    ) -> Result<Ran, Diagnostic> {
        let text = format!(
            "version: 0\nname: test\n{head}\ntopology:\n  nodes: [edge-1, far]\n  \
             links: [{{ id: wire, between: [edge-1, far] }}]\nworkloads:\n{}",
            workloads.concat()
        );
        let scenario =
            Scenario::from_text(&text, "test.yaml", self.path(), &LoadOptions::default()).unwrap();
        let plan = scenario.plan();
        let lab = Lab::start(&crate::rig::nodes(1)).unwrap();
        let surroundings = Surroundings {
            directory: self.path(),
            run_folder: Some(self.path()),
            seed: Seed(42),
            secrets: &Default::default(),
            foreground: false,
        };
        let mut programs = Programs::new(&lab, plan, |_| 0, surroundings);
        programs.start_ready(should_stop)?;
        let end = programs.run_phase(Instant::now() + Duration::from_millis(5), should_stop)?;
        Ok(Ran { end, programs: programs.finish()? })
    }
}

impl Ran {
    /// How the program ended, whether it succeeded, and the code of the failure that it caused.
    fn fate(&self, position: usize) -> (Option<Ending>, bool, Option<&str>) {
        let ProgramOutcome { record, failure, .. } = &self.programs[position];
        (record.ended, record.succeeded, failure.as_ref().map(|it| it.diagnostic.code.as_str()))
    }
}

const UNTIL_APP: &str = "duration: 60s\nuntil: app";
const SAYS_UP: &str = "ready: { stdout-line: up, within: 60s }";

fn a_program_gets_its_environment_and_an_empty_input() {
    let rig = Rig::new();
    let script = "cat; echo $WIRETRIAL_WORKLOAD $WIRETRIAL_NODE $WIRETRIAL_SEED; \
                  test \"$WIRETRIAL_ADDR_EDGE_1 $WIRETRIAL_ADDR_FAR\" = \"$BOTH\" || exit 1; \
                  echo kept > $WIRETRIAL_RUN_DIR/note; cat note >&2";
    let ran =
        rig.run(UNTIL_APP, &[shell("app", script, "env: { BOTH: '{edge-1.addr} {far.addr}' }")]);
    assert_eq!(ran.fate(0), (Some(Ending::OnItsOwn), true, None));
    assert_eq!(rig.read("program-app.stdout.log"), "app edge-1 42\n");
    assert_eq!(rig.read("program-app.stderr.log"), "kept\n");
    let record = &ran.programs[0].record;
    assert!(record.started_ns >= Some(0));
    assert_eq!(ran.end, PhaseEnd::Until(Time(record.ended_ns.unwrap() as u64)));
}

fn programs_with_ready_start_in_turn_before_the_phase() {
    let rig = Rig::new();
    fs::write(rig.path().join("flag"), "stale").unwrap();
    let ran = rig.run(
        UNTIL_APP,
        &[
            shell("app", "true", ""),
            shell("line", "printf u; sleep 0.05; echo p; exec sleep 600", SAYS_UP),
            shell("file", "sleep 0.05; touch flag", "ready: { file: flag, within: 60s }"),
            shell("delay", "exec sleep 600", "ready: { delay: 50ms }"),
        ],
    );
    let mut previous = i64::MIN;
    for ProgramOutcome { record, .. } in &ran.programs[1..] {
        let (started, ready) = (record.started_ns.unwrap(), record.ready_ns.unwrap());
        assert!(previous <= started && started + 50 * MS <= ready && ready < 0, "{record:?}");
        previous = ready;
    }
    assert_eq!(ran.fate(1), (Some(Ending::Stopped), true, None));
    assert_eq!(ran.programs[1].record.exit_signal, Some(libc::SIGTERM));
}

fn a_port_is_a_sign_of_readiness_unless_it_is_on_loopback() {
    let binder = |kind: &str, address: &str, ready: &str| {
        let script = format!(
            "sleep 0.05; exec perl -MIO::Socket::INET -e \
             '$s = IO::Socket::INET->new(LocalAddr => \"{address}:700\", {kind}) or die; sleep 600'"
        );
        shell(&ready[..3], &script, &format!("ready: {{ {ready} }}"))
    };
    let servers = [
        binder("Listen => 1", "0.0.0.0", "tcp-port: 700, within: 60s"),
        binder("Proto => \"udp\"", "0.0.0.0", "udp-port: 700, within: 60s"),
    ];
    for ProgramOutcome { record, .. } in Rig::new().run("duration: 10ms", &servers).programs {
        assert!(record.started_ns.unwrap() + 50 * MS <= record.ready_ns.unwrap(), "{record:?}");
    }
    let error =
        Rig::new().refusal(binder("Listen => 1", "127.0.0.1", "tcp-port: 700, within: 400ms"));
    assert!(error.help.unwrap().contains("loopback"));
}

fn a_program_that_does_not_get_going_is_named_with_its_last_words() {
    let rig = Rig::new();
    let missing = rig.refusal("- { id: app, kind: command, node: edge-1, run: [./absent] }".into());
    assert!(missing.message.starts_with("`app` (`./absent`) cannot start: No such file"));

    let died = rig.refusal(shell("app", "seq 50000 >&2; echo no config >&2; exit 3", SAYS_UP));
    assert_eq!(died.message, "`app` (`sh`) exited with code 3 before it was ready");
    assert_eq!(died.quoted[7..], ["49999", "50000", "no config"]);
    let early = rig.refusal(shell("app", "true", "ready: { delay: 60s }"));
    assert_eq!(early.code, "program.died");

    fs::write(rig.path().join("flag"), "stale").unwrap();
    for start in ["", "start: 10ms"] {
        let keys = format!("ready: {{ file: flag, within: 50ms }}, {start}");
        let never = rig.refusal(shell("app", "exec sleep 600", &keys));
        assert!(never.message.ends_with("did not write `flag` within 50ms"));
        assert!(never.help.unwrap().contains("before the run"));
    }
    assert_eq!(rig.read("flag"), "stale");
}

fn a_sign_given_just_before_the_end_counts() {
    let programs: Vec<_> = (0..20).map(|n| shell(&format!("p{n}"), "echo up", SAYS_UP)).collect();
    let ran = Rig::new().run("duration: 10ms", &programs);
    assert!(ran.programs.iter().all(|it| it.record.succeeded && it.record.ready_ns.is_some()));
}

fn programs_start_and_stop_at_their_times() {
    let ran = Rig::new().run(
        UNTIL_APP,
        &[
            shell("app", "exec sleep 600", "start: 50ms, stop: 150ms, shutdown: { signal: USR1 }"),
            shell("late", "true", "start: 59s"),
            shell("hung", "exec sleep 600", ""),
        ],
    );
    let app = &ran.programs[0].record;
    assert!(app.started_ns >= Some(50 * MS) && app.ended_ns >= Some(150 * MS), "{app:?}");
    assert_eq!(app.exit_signal, Some(libc::SIGUSR1));
    assert_eq!(ran.fate(0), (Some(Ending::Stopped), true, None));
    assert_eq!(ran.fate(1), (None, false, None));
    assert_eq!(ran.fate(2), (Some(Ending::Stopped), false, None));
}

fn a_bad_end_fails_the_run_at_once_unless_it_is_allowed() {
    let ran = Rig::new().run(
        "duration: 60s",
        &[
            shell("allowed", "echo up; exit 2", &format!("{SAYS_UP}, on-exit: continue")),
            shell("app", "sleep 0.1; echo oops >&2; kill -KILL $$", ""),
        ],
    );
    assert!(matches!(ran.end, PhaseEnd::Failure(at) if at >= Time::from_millis(100)));
    assert_eq!(ran.fate(0), (Some(Ending::OnItsOwn), false, None));
    assert_eq!(ran.fate(1), (Some(Ending::OnItsOwn), false, Some("program.failed")));
    let failure = ran.programs[1].failure.as_ref().unwrap();
    assert_eq!(failure.diagnostic.message, "`app` (`sh`) was ended by signal 9 (SIGKILL)");
    assert!(failure.diagnostic.quoted == ["oops"] && !failure.is_counted);
}

fn an_until_program_that_reaches_the_duration_fails_the_run() {
    let head = "duration: 100ms\nuntil: app\n\
                expect: { checks: [{ metric: app.succeeded, value: '>= 100%' }] }";
    let ran = Rig::new().run(head, &[shell("app", "trap 'exit 0' TERM; sleep 600 & wait", "")]);
    assert_eq!(ran.end, PhaseEnd::Duration);
    assert_eq!(ran.fate(0), (Some(Ending::Stopped), false, Some("program.timed-out")));
    assert!(ran.programs[0].failure.as_ref().unwrap().is_counted);
}

fn shutdown_waits_for_children_kills_the_deaf_and_outlasts_daemons() {
    let rig = Rig::new();
    let brief = format!("{SAYS_UP}, shutdown: {{ within: 200ms }}");
    let idle = "echo up; while :; do sleep 0.01; done";
    let ran = rig.run(
        "duration: 10ms",
        &[
            shell("deaf", "trap '' TERM; echo up; sleep 600", &brief),
            shell("daemon", "setsid sh -c 'echo up; exec yes' & wait", &brief),
            shell(
                "parent",
                &format!("(trap 'sleep 0.1; echo bye; exit' TERM; {idle}) & wait"),
                SAYS_UP,
            ),
            shell("grumpy", &format!("trap 'exit 1' TERM; {idle}"), SAYS_UP),
            shell("crash", &format!("trap 'kill -USR2 $$' TERM; {idle}"), SAYS_UP),
        ],
    );
    assert_eq!(ran.fate(0), (Some(Ending::Killed), false, None));
    assert!(ran.programs[0].record.ended_ns >= Some(210 * MS));
    assert_eq!(rig.read("program-parent.stdout.log"), "up\nbye\n");
    assert_eq!(ran.fate(3), (Some(Ending::Stopped), true, None));
    assert_eq!(ran.fate(4), (Some(Ending::Stopped), false, Some("program.failed")));
}

fn a_flood_is_counted_and_readings_after_it_are_found() {
    let rig = Rig::new();
    let script = r#"printf '{'; head -c 20000000 /dev/zero; echo; yes | head -n 1000
                    printf '{"metric":"done","value":1}'"#;
    let record = &rig.run(UNTIL_APP, &[shell("app", script, "")]).programs[0].record;
    assert_eq!(rig.read("program-app.stdout.log").len(), 1 << 20);
    assert_eq!((record.output.stdout_bytes, record.lines_dropped), (20_002_029, 1002));
    assert_eq!(record.metrics[0].name, "done");
}

fn readings_are_filed_with_their_times_and_sorted_into_spans() {
    let rig = Rig::new();
    let script = r#"echo '{"metric":"n","value":9,"unit":"jobs"}'; echo up
                    until test -e go; do sleep 0.01; done; echo '{"metric":"n","value":2}'"#;
    let head = format!(
        "{UNTIL_APP}\nexpect: {{ checks: [{{ metric: app.n.max, to: 59s, value: '< 5' }}] }}"
    );
    let ran = rig.run(&head, &[shell("app", script, SAYS_UP), shell("go", "touch go", "")]);
    let ProgramOutcome { record, spans, .. } = &ran.programs[0];
    assert_eq!((record.metrics[0].max, spans[0].1[0].max), (9.0, 2.0));
    let filed = rig.read(record.metrics_file.as_ref().unwrap());
    let filed: Vec<serde_json::Value> =
        filed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(filed[0]["t_ns"].as_i64() < Some(0) && filed[1]["t_ns"].as_i64() > Some(0));
    assert_eq!((filed[1]["value"].as_f64(), filed[1]["unit"].as_str()), (Some(2.0), Some("jobs")));
}

fn a_stop_ends_the_wait_for_readiness_and_the_phase() {
    for keys in [SAYS_UP, ""] {
        let rig = Rig::new();
        let app = shell("app", "touch running; exec sleep 600", keys);
        let ran = rig.try_run(UNTIL_APP, &[app], &|| rig.path().join("running").exists()).unwrap();
        assert!(matches!(ran.end, PhaseEnd::Stopped(_)));
        assert_eq!(ran.fate(0), (Some(Ending::Stopped), false, None));
    }
}
