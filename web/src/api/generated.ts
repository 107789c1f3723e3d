// Made from the server's types by `npm run types`. Do not edit.

export type FolderFileKind = "experiment" | "scenario";
/**
 * The shape of a value.
 */
export type KeyOutline = {
  key: string;
  description: string;
  required: boolean;
  default?: unknown;
  /**
   * What an editor begins with, where that is not the default.
   */
  fresh?: {
    [k: string]: unknown;
  };
  /**
   * Of a number, its value; of a text, its characters; of a list, its items.
   */
  min?: number | null;
  max?: number | null;
  /**
   * The values of the map's first key with which this key goes; empty for all.
   */
  only_for?: string[];
} & KeyOutline1;
export type KeyOutline1 =
  | {
      type: "text";
      templated: Filled | null;
    }
  | {
      type: "integer";
    }
  | {
      type: "number";
    }
  | {
      type: "boolean";
    }
  | {
      type: "choice";
      words: string[];
    }
  | {
      type: "list";
      items: Outline;
    }
  | {
      type: "table";
      values: Outline;
    }
  | {
      type: "pairs";
      name: Outline;
      value: Outline;
    }
  | {
      type: "map";
      fields: KeyOutline[];
    }
  | {
      type: "tagged";
      tag: string;
      fields: KeyOutline[];
      kinds: KindOutline[];
    };
/**
 * What the `{{templates}}` of a text may use.
 */
export type Filled = "step" | "params" | "start" | "reply";
/**
 * The shape of a value.
 */
export type Outline =
  | {
      type: "text";
      templated: Filled | null;
    }
  | {
      type: "integer";
    }
  | {
      type: "number";
    }
  | {
      type: "boolean";
    }
  | {
      type: "choice";
      words: string[];
    }
  | {
      type: "list";
      items: Outline;
    }
  | {
      type: "table";
      values: Outline;
    }
  | {
      type: "pairs";
      name: Outline;
      value: Outline;
    }
  | {
      type: "map";
      fields: KeyOutline[];
    }
  | {
      type: "tagged";
      tag: string;
      fields: KeyOutline[];
      kinds: KindOutline[];
    };
export type ParamValue = string | number | boolean;
export type SuggestionKind =
  "parameter" | "variable" | "secret" | "builtin" | "generator" | "filter";
export type RunOutcome = "passed" | "failed" | "stopped";
/**
 * The root of all randomness in a run or a set.
 */
export type Seed = number;
/**
 * One of the two runs.
 */
export type Compared = "a" | "b";
/**
 * The smallest change for the worse that counts as a regression.
 */
export type Tolerance =
  | {
      relative: number;
    }
  | {
      absolute: number;
    };
/**
 * Ordered from best to worst.
 */
export type GateOutcome = "cannot-tell" | "passed" | "regressed";
/**
 * What a metric's number means.
 */
export type Unit = "seconds" | "bits-per-second" | "ratio" | "number";
/**
 * Which way a metric should go.
 */
export type Better = "lower" | "higher";
/**
 * What an interval shows, with what most needs a reader's eye first.
 */
export type Finding =
  ("worse" | "better" | "lower") | "higher" | "not-compared" | "unclear" | "same";
export type ResultKind = ("script" | "limit") | "experiment" | "scenario" | "set";
export type ResultOutcome = "passed" | "failed" | "undecided" | "interrupted";
export type Backend = "sim" | "kernel" | "host";
export type JobKind = ("experiment" | "scenario" | "emulator") | "node" | "netsim";
/**
 * Nanoseconds: a span, or an instant counted from the start of a run.
 *
 * Arithmetic saturates, so [`Time::NEVER`] stays never and a difference is never negative.
 */
export type Time = number;
export type StepState = ("running" | "passed" | "failed" | "repeating" | "load") | "retry";
export type Event =
  | {
      event: "set-started";
      seed: Seed;
      total: number;
    }
  | {
      event: "repetition-started";
      index: number;
      total: number;
    }
  | {
      event: "repetition-finished";
      index: number;
      total: number;
      seed: Seed;
      passed: boolean;
    }
  | {
      event: "provisioned";
      nodes: number;
      links: number;
    }
  | {
      event: "receivers-ready";
      count: number;
    }
  | {
      event: "started";
      seed: Seed;
      duration_ns: Time;
    }
  | {
      event: "door-opened";
      id: string;
      address: string;
    }
  | {
      event: "progress";
      elapsed_ns: Time;
      total_ns: Time;
    }
  | {
      event: "step-done";
      index: number;
      lateness_ns: Time;
    }
  | {
      event: "settling";
      wait_ns: Time;
    }
  | {
      event: "collecting";
    }
  | {
      event: "tearing-down";
    }
  | {
      event: "finished";
      passed: boolean;
    };
export type Protocol = "osc" | "udp" | "tcp" | "http" | "mqtt" | "ws";
export type Direction = "tx" | "rx";
export type CaptureFormat = "jsonl" | "txt";
export type OutageFault = "unavailable" | "reset" | "timeout";
/**
 * Why a request was not done.
 */
export type Refusal = Diagnostic & {
  /**
   * All of them, if there are several.
   */
  problems?: Diagnostic[];
  /**
   * The request is right, but the server's machine cannot do it.
   */
  local_fault?: boolean;
};
/**
 * Which way along a link: forward is from its first node to its second.
 */
export type Side = "forward" | "reverse";
/**
 * Every reason for which the network loses a frame.
 */
export type DropCause =
  | "listed"
  | "loss"
  | "too_big"
  | "overflow"
  | "aqm"
  | "outage"
  | "down"
  | "corrupted"
  | "no_route"
  | "ttl"
  | "unsettled";
export type FrameKind =
  "syn" | "syn-ack" | "data" | "ack" | "fin" | "reset" | "datagram" | "fragment" | "icmp" | "other";
/**
 * What a step did to a link.
 */
export type StepKind = "set" | "outage-start" | "outage-end" | "down" | "up";

export interface Api {
  Commands: Commands;
  Events: Events;
  Refusal: Refusal;
  RunResult: RunResult;
}
export interface Commands {
  app_info: {
    args: Nothing;
    result: AppInfo;
  };
  experiment_load: {
    args: Nothing;
    result: ExperimentJson;
  };
  experiment_save: {
    args: DocumentArguments;
    result: string;
  };
  experiment_parse: {
    args: ParseArguments;
    result: ExperimentJson;
  };
  experiment_export: {
    args: DocumentArguments;
    result: string;
  };
  experiment_templates: {
    args: Nothing;
    result: TemplateEntry[];
  };
  folder_list: {
    args: Nothing;
    result: FolderListing;
  };
  document_open: {
    args: OpenDocument;
    result: OpenedDocument;
  };
  document_save: {
    args: SaveDocument;
    result: Saved;
  };
  experiment_catalogue: {
    args: Nothing;
    result: Catalogue;
  };
  experiment_validate: {
    args: JudgeDocument;
    result: ProfileProblem[];
  };
  experiment_check: {
    args: JudgeDocument;
    result: DocumentCheck;
  };
  experiment_resolve: {
    args: ResolveArguments;
    result: ResolvedNode;
  };
  experiment_suggest: {
    args: SuggestArguments;
    result: Suggestion[];
  };
  load_curve: {
    args: CurveArguments;
    result: RateCurve;
  };
  scenario_open: {
    args: OpenScenario;
    result: OpenedScenario;
  };
  scenario_save: {
    args: SaveScenario;
    result: Saved;
  };
  scenario_check: {
    args: CheckScenario;
    result: ScenarioCheck;
  };
  experiment_runs: {
    args: RunsArguments;
    result: Summary[];
  };
  experiment_compare: {
    args: CompareArguments;
    result: Comparison;
  };
  history_compare: {
    args: CompareArguments;
    result: SetComparison;
  };
  history_page: {
    args: HistoryQuery;
    result: HistoryPage;
  };
  secret_status: {
    args: SecretNames;
    result: {
      [k: string]: boolean;
    };
  };
  secret_list: {
    args: Nothing;
    result: string[];
  };
  secret_set: {
    args: SecretValue;
    result: null;
  };
  secret_delete: {
    args: SecretName;
    result: null;
  };
  jobs_list: {
    args: Nothing;
    result: Job[];
  };
  job_state: {
    args: StateArguments;
    result: JobState;
  };
  job_stop: {
    args: StopArguments;
    result: boolean;
  };
  jobs_stop_all: {
    args: Nothing;
    result: null;
  };
  experiment_start: {
    args: StartExperiment;
    result: Job;
  };
  experiment_send_node: {
    args: SendNode;
    result: SentNode;
  };
  scenario_start: {
    args: StartScenario;
    result: Job;
  };
  inspect_set_enabled: {
    args: EnableCapture;
    result: CaptureStats;
  };
  inspect_stats: {
    args: Nothing;
    result: CaptureStats;
  };
  inspect_clear: {
    args: Nothing;
    result: CaptureStats;
  };
  inspect_snapshot: {
    args: SnapshotArguments;
    result: Frame[];
  };
  inspect_payload: {
    args: PayloadArguments;
    result: FramePayload;
  };
  inspect_export: {
    args: ExportCapture;
    result: string;
  };
  emulators_load: {
    args: Nothing;
    result: LoadedLibrary;
  };
  emulators_save: {
    args: SaveLibrary;
    result: string;
  };
  emulator_check: {
    args: CheckEmulator;
    result: null;
  };
  emulator_start: {
    args: StartEmulator;
    result: Job;
  };
  emulator_down: {
    args: HoldEmulator;
    result: null;
  };
  emulator_exchanges: {
    args: ExchangesArguments;
    result: EmulatorActivity;
  };
  netsim_start: {
    args: StartRelay;
    result: Job;
  };
  netsim_set_profile: {
    args: ChangeRelay;
    result: null;
  };
}
/**
 * For a command without arguments.
 */
export interface Nothing {}
export interface AppInfo {
  version: string;
  mode: string;
  secrets_writable: boolean;
  data_dir: string;
  /**
   * The project whose files are served.
   */
  folder: string | null;
  allow_programs: boolean;
  os: string;
  arch: string;
}
/**
 * An experiment in the form of its file. In an answer it has the current version, its defaults and
 * its `edges`, but nodes may lack `x` and `y`. A number that JavaScript would change, such as an
 * OSC `long` beyond 2^53, is in quotes.
 */
export interface ExperimentJson {
  [k: string]: unknown;
}
export interface DocumentArguments {
  document: ExperimentJson;
}
export interface ParseArguments {
  /**
   * JSON or YAML, of any version and up to 4 MiB.
   */
  text: string;
}
export interface TemplateEntry {
  /**
   * Such as `http-check`.
   */
  name: string;
  /**
   * Such as "HTTP check".
   */
  title: string;
  description: string;
  /**
   * Whether it passes with nothing else running.
   */
  self_contained: boolean;
  document: ExperimentJson;
}
export interface FolderListing {
  /**
   * The served folder's whole path on the server.
   */
  folder: string;
  /**
   * By path. Hidden files and folders, and links, are left out.
   */
  files: FolderFile[];
  /**
   * Whether the folder has too many files to list them all.
   */
  truncated: boolean;
}
export interface FolderFile {
  /**
   * From the served folder, with `/`.
   */
  path: string;
  kind: FolderFileKind;
}
export interface OpenDocument {
  /**
   * A file as `folder_list` names it. Without it, the working experiment.
   */
  path?: string | null;
}
export interface OpenedDocument {
  document: ExperimentJson;
  /**
   * What the next save must give. Null if no working experiment is stored yet, and `document` is
   * the template `http-check`.
   */
  revision: string | null;
  /**
   * The file's whole path on the server, to show to people.
   */
  kept_at: string;
  /**
   * Whether it is YAML with comments, which saving a change would drop.
   */
  drops_comments: boolean;
}
export interface SaveDocument {
  /**
   * In the served folder, ending in `.json`, `.yaml` or `.yml`, which decides how it is written.
   * Without it, the working experiment.
   */
  path?: string | null;
  document: ExperimentJson;
  /**
   * That of the copy which was edited; none for a new file. If the file's is another, the save is
   * refused with `file.changed`, or `file.exists` for a new one. Their `params.revision` is the
   * file's, or empty if it is gone: giving that writes over it.
   */
  revision?: string | null;
}
export interface Saved {
  /**
   * What the next save must give.
   */
  revision: string;
  /**
   * The file's whole path on the server, to show to people.
   */
  kept_at: string;
}
export interface Catalogue {
  /**
   * Of the format.
   */
  version: number;
  /**
   * Group by group.
   */
  nodes: NodeType[];
  /**
   * The keys that a node has besides those of its type: `id`, `x`, `y`, `retry`, `repeat`, `load`.
   */
  settings: KeyOutline[];
  relay_presets: RelayPresets;
  /**
   * The time limit of a document that has none.
   */
  default_timeout_ms: number;
}
/**
 * One type of node.
 */
export interface NodeType {
  type: string;
  label: string;
  /**
   * `actions`, `waits`, `emulation`, `faults`, `data`, `checks` or `flow`.
   */
  group: string;
  description: string;
  outputs: string[];
  /**
   * Those of `outputs` that need no edge.
   */
  optional_outputs: string[];
  /**
   * Those of `retry`, `repeat` and `load` that it takes.
   */
  settings: string[];
  /**
   * The keys of its own. [`node_settings`] has those of every node.
   */
  fields: KeyOutline[];
  /**
   * A new node of this type, without id or position.
   */
  fresh: {
    [k: string]: unknown;
  };
}
export interface KindOutline {
  word: string;
  description: string;
  fields: KeyOutline[];
}
/**
 * Values for a relay's `profile`, by its protocol.
 */
export interface RelayPresets {
  udp: {
    [k: string]: unknown;
  }[];
  tcp: {
    [k: string]: unknown;
  }[];
}
export interface JudgeDocument {
  document: ExperimentJson;
  overrides?: ParamValues | null;
  /**
   * The document's file in the served folder, from which its `ca` files are found.
   */
  path?: string | null;
}
/**
 * Values for parameters, by name.
 */
export interface ParamValues {
  [k: string]: ParamValue;
}
/**
 * The first reason why a profile would not run.
 */
export interface ProfileProblem {
  profile: string;
  error: Diagnostic;
}
/**
 * One problem with a file, a call or a run.
 */
export interface Diagnostic {
  /**
   * Stable, such as `key.unknown`.
   */
  code: string;
  message: string;
  /**
   * The field, such as `workloads[1].stop`.
   */
  path: string | null;
  file?: string;
  /**
   * From 1.
   */
  line?: number;
  /**
   * From 1, in characters.
   */
  column?: number;
  /**
   * The line's text; of a very long line, the part around the mark.
   */
  excerpt?: string;
  mark?: RangeOfUint;
  /**
   * The last lines that the program at fault wrote to its standard error.
   */
  quoted?: string[];
  /**
   * What to do about it.
   */
  help: string | null;
  /**
   * The uses of templates and included files that led here, innermost first.
   */
  chain: Location[];
  /**
   * The values in `message`, by name.
   */
  params?: {
    [k: string]: string;
  };
  /**
   * The id of the experiment's node that it is about.
   */
  node?: string | null;
  field?: FieldName | null;
  /**
   * What the system or a library said, in its own words.
   */
  detail?: string | null;
}
export interface RangeOfUint {
  start: number;
  end: number;
}
/**
 * A place in a user's file.
 */
export interface Location {
  file: string;
  /**
   * From 1.
   */
  line: number;
  /**
   * From 1, in characters.
   */
  column: number;
  /**
   * The line's text; of a very long line, the part around the mark.
   */
  excerpt: string;
  mark: RangeOfUint;
}
/**
 * A field of an experiment's node.
 */
export interface FieldName {
  key: string;
  /**
   * The row of a list, from 1.
   */
  index?: number | null;
}
export interface DocumentCheck {
  /**
   * All that keeps it from running with its active profile, missing secrets too. Each has its
   * `node` and `field` if it is about one, and a `path` such as `nodes[3].request.url`.
   */
  problems: Diagnostic[];
  /**
   * The ids of the nodes to which no edges lead from Start.
   */
  unreachable: string[];
  /**
   * The outputs that need an edge and have none.
   */
  unwired: UnwiredOutput[];
  /**
   * Of the other profiles. Empty while the document itself has a problem.
   */
  profile_issues: ProfileProblem[];
  /**
   * The secrets that it names, and whether each is set.
   */
  secrets: {
    [k: string]: boolean;
  };
}
export interface UnwiredOutput {
  node: string;
  port: string;
}
export interface ResolveArguments {
  document: ExperimentJson;
  nodeId: string;
  /**
   * The variables that are known so far.
   */
  vars?: {
    [k: string]: unknown;
  };
}
export interface ResolvedNode {
  /**
   * With its templates filled in, and secrets as `••••`. A field that cannot be filled in stays
   * as it is written.
   */
  node: {
    [k: string]: unknown;
  };
  /**
   * The names that have no value yet, such as `token` or `secret.KEY`.
   */
  missing: string[];
}
export interface SuggestArguments {
  document: ExperimentJson;
  nodeId: string;
  /**
   * The field's `templated` in the catalogue. By default `step`.
   */
  filled?: Filled | null;
}
export interface Suggestion {
  /**
   * What goes between the braces, such as `api`, `secret.KEY` or `random_int(1, 100)`; of a
   * filter, what goes after the `|`.
   */
  text: string;
  kind: SuggestionKind;
  /**
   * A parameter's value, the node that sets a variable, or what it gives.
   */
  detail: string;
}
export interface CurveArguments {
  /**
   * A node's `load.profile`.
   */
  profile: {
    [k: string]: unknown;
  };
}
export interface RateCurve {
  /**
   * Straight lines join them. A jump is two points at one time.
   */
  points: RatePoint[];
  duration_ms: number;
  /**
   * In requests a second.
   */
  peak: number;
  /**
   * How many requests are planned; with random gaps, how many are to be expected.
   */
  requests: number;
}
export interface RatePoint {
  at_ms: number;
  /**
   * In requests a second.
   */
  rate: number;
}
export interface OpenScenario {
  /**
   * A file as `folder_list` names it.
   */
  path: string;
}
export interface OpenedScenario {
  text: string;
  /**
   * What the next save must give.
   */
  revision: string;
  /**
   * The file's whole path on the server, to show to people.
   */
  kept_at: string;
}
export interface SaveScenario {
  /**
   * In the served folder, ending in `.yaml`, `.yml` or `.json`.
   */
  path: string;
  /**
   * It is saved whatever its problems.
   */
  text: string;
  /**
   * As for `document_save`.
   */
  revision?: string | null;
}
export interface CheckScenario {
  /**
   * Its file in the served folder, which need not exist yet.
   */
  path: string;
  text: string;
}
export interface ScenarioCheck {
  /**
   * In file order. One whose `file` is the `path` that was given has its `line` and `column` in
   * the text; one in an included file has that place last in its `chain`.
   */
  problems: Diagnostic[];
  /**
   * Null if the scenario does not load.
   */
  topology: TopologyPicture | null;
}
export interface TopologyPicture {
  name: string;
  /**
   * Such as `10s`.
   */
  duration: string;
  nodes: TopologyNode[];
  links: TopologyLink[];
  /**
   * The workloads that send from one node to another.
   */
  flows: TopologyFlow[];
}
export interface TopologyNode {
  id: string;
  /**
   * `host` or `router`.
   */
  role: string;
  /**
   * The emulators, experiments and programs on it, such as `emulator api`.
   */
  hosted: string[];
}
export interface TopologyLink {
  id: string;
  from: string;
  to: string;
  /**
   * What it does from `from` to `to` at the start, such as `10mbit · 20ms · 1% loss`. Empty if
   * it is clean.
   */
  forward: string;
  reverse: string;
}
export interface TopologyFlow {
  id: string;
  /**
   * Those on its way, from the sender to the receiver.
   */
  nodes: string[];
  links: string[];
}
export interface RunsArguments {
  /**
   * Only the runs of the experiment with this name.
   */
  name?: string | null;
  /**
   * By default 50, and at most 500.
   */
  limit?: number | null;
}
/**
 * A run in the history.
 */
export interface Summary {
  /**
   * The name of the report's file.
   */
  name: string;
  experiment: string;
  started_ms: number;
  ended_ms: number;
  outcome: RunOutcome;
  seed: Seed;
  profile: string | null;
  loads: LoadSummary[];
}
export interface LoadSummary {
  node: string;
  sent: number;
  rps: number | null;
  p95_ms: number | null;
  error_rate: number | null;
  /**
   * Whether every threshold did, and the run did not fail at this node for another reason.
   */
  held: boolean;
}
export interface CompareArguments {
  /**
   * The result before, by its name in the history.
   */
  a: string;
  /**
   * The one after.
   */
  b: string;
}
/**
 * `a` is the run before, and `b` the one after.
 */
export interface Comparison {
  a: Summary;
  b: Summary;
  /**
   * Matched by node id: those of `a` in its order, then those that only `b` has.
   */
  steps: LoadComparison[];
}
export interface LoadComparison {
  node: string;
  missing_in?: Compared | null;
  /**
   * @minItems 2
   * @maxItems 2
   */
  sent: [number, number];
  /**
   * One for each of [`LoadRecord::METRICS`].
   */
  metrics: Change[];
  thresholds_a: ThresholdRecord[];
  thresholds_b: ThresholdRecord[];
}
/**
 * A figure that one run lacks has no change, and is neither worse nor better.
 */
export interface Change {
  metric: string;
  a: number | null;
  b: number | null;
  /**
   * `b` − `a`.
   */
  change: number | null;
  /**
   * Of `a`, unless that is 0.
   */
  percent: number | null;
  /**
   * By at least 5%, or from 0.
   */
  worse: boolean;
  better: boolean;
}
export interface ThresholdRecord {
  /**
   * One of [`LoadRecord::METRICS`].
   */
  metric: string;
  /**
   * `lt`, `le`, `gt` or `ge`.
   */
  op: string;
  value: number;
  actual?: number | null;
  /**
   * Never without `actual`.
   */
  held: boolean;
}
/**
 * `a` came before a change, and `b` after it.
 */
export interface SetComparison {
  /**
   * `wiretrial-comparison`.
   */
  format: string;
  version: number;
  a: ComparedSet;
  b: ComparedSet;
  /**
   * At which all the intervals hold together.
   */
  level: number;
  /**
   * How many intervals share that level.
   */
  intervals: number;
  level_of_each: number;
  /**
   * Null unless a tolerance was given.
   */
  gate: Gate | null;
  /**
   * Things that a reader might miss or misread, as sentences.
   */
  notes: string[];
  /**
   * Those of `a` in its order, then those that only `b` has. Two sets have one.
   */
  points: ComparedPoint[];
}
export interface ComparedSet {
  /**
   * Of the scenario or experiment.
   */
  name: string;
  /**
   * The name of the result's folder.
   */
  result: string;
  /**
   * In decimal, since it may be too large for JavaScript.
   */
  seed: string;
  /**
   * At all points together.
   */
  runs: number;
  /**
   * Those that the other side lacks or has another value for, apart from a sweep's axes.
   */
  params: {
    [k: string]: string;
  };
}
export interface Gate {
  tolerance: Tolerance;
  outcome: GateOutcome;
}
export interface ComparedPoint {
  /**
   * Of a sweep's axes.
   */
  params: {
    [k: string]: string;
  };
  /**
   * Whether runs with the same seed were compared with each other.
   */
  paired: boolean;
  /**
   * How many of `a` and of `b` were used.
   *
   * @minItems 2
   * @maxItems 2
   */
  runs: [number, number];
  metrics: Difference[];
}
export interface Difference {
  metric: string;
  /**
   * Null if neither side has it in all runs.
   */
  unit: Unit | null;
  better: Better | null;
  finding: Finding;
  /**
   * The mean of the runs.
   */
  a: number | null;
  b: number | null;
  /**
   * `b` − `a`.
   */
  difference: number | null;
  /**
   * The ends of its interval.
   */
  low: number | null;
  high: number | null;
  /**
   * The difference as a share of `a`, unless that is 0.
   */
  relative: number | null;
  /**
   * Every run of both sides gave the same value.
   */
  constant: boolean;
  /**
   * Why it was not compared.
   */
  reason: string | null;
  gate: MetricGate | null;
}
export interface MetricGate {
  outcome: GateOutcome;
  /**
   * The tolerance, in the metric's unit.
   */
  allowed: number | null;
  /**
   * The largest change for the worse that is not ruled out, in the metric's unit.
   */
  at_most: number | null;
  /**
   * If it cannot tell, about how many runs on each side would.
   */
  runs_to_settle: number | null;
  /**
   * If it cannot tell and no number of runs is given, why.
   */
  reason: string | null;
}
export interface HistoryQuery {
  /**
   * The `next` of the page before. Without it, the newest results.
   */
  after?: string | null;
  /**
   * By default 50, and at most 500.
   */
  limit?: number | null;
  /**
   * Only results with this in their `name`, whatever its case.
   */
  text?: string | null;
  kind?: ResultKind | null;
  outcome?: ResultOutcome | null;
}
export interface HistoryPage {
  /**
   * Newest first.
   */
  entries: HistoryRow[];
  /**
   * Null once the oldest result has been looked at. A search reads only so many results at a
   * time, so its page may be short or empty though this is set: ask on until there are enough.
   */
  next: string | null;
  /**
   * How many results are kept, whatever the filter.
   */
  total: number;
}
export interface HistoryRow {
  /**
   * Its name in the history. `/api/reports/<id>` is its report as a page.
   */
  id: string;
  kind: ResultKind;
  /**
   * Of the experiment, scenario or script.
   */
  name: string;
  /**
   * RFC 3339, in UTC.
   */
  started_at: string;
  outcome: ResultOutcome;
  backend: Backend;
  /**
   * In decimal, since a scenario's may be too large for JavaScript. A script has none.
   */
  seed: string | null;
  /**
   * More than 1 in a set.
   */
  runs: number;
  /**
   * Of its JSON record, for `/api/files`.
   */
  path: string;
}
export interface SecretNames {
  names: string[];
}
export interface SecretValue {
  name: string;
  /**
   * Up to 16 KiB. No answer ever holds it.
   */
  value: string;
}
export interface SecretName {
  name: string;
}
export interface Job {
  /**
   * From 1, while this server runs.
   */
  id: number;
  kind: JobKind;
  /**
   * The name of what it runs.
   */
  label: string;
  params: JobParams;
  started_ms: number;
}
export interface JobParams {
  seed: Seed | null;
  profile: string | null;
  /**
   * Whether values were given for this run alone.
   */
  overridden: boolean;
  /**
   * The file of the served folder that is run.
   */
  path?: string | null;
  /**
   * The node that is tried.
   */
  node_id?: string | null;
  /**
   * Where an emulator or a relay listens.
   */
  local?: string | null;
}
export interface StateArguments {
  /**
   * A job that is running, or one of the last 128 runs that ended.
   */
  jobId: number;
  /**
   * The `seq` of the first step that is wanted.
   */
  from?: number;
}
export interface JobState {
  job: Job;
  /**
   * About a megabyte of them at most. While they fall short of `step_count`, ask for the rest.
   */
  steps: StepEvent[];
  /**
   * How many steps it has taken so far.
   */
  step_count: number;
  /**
   * The last that a scenario has told.
   */
  progress: ScenarioProgress | null;
  /**
   * Null while it runs.
   */
  ended: JobEnded | null;
}
export interface StepEvent {
  job_id: number;
  ts: number;
  at_ns: Time;
  node_id: string;
  state: StepState;
  /**
   * In English. Empty for `running` and `failed`.
   */
  detail: string;
  message_key: string | null;
  message_params: {
    [k: string]: unknown;
  } | null;
  /**
   * The variables that the step wrote.
   */
  vars?: {
    [k: string]: unknown;
  } | null;
  /**
   * With `failed` and `retry`.
   */
  error?: Diagnostic | null;
  /**
   * The `seq` of the captured frame that a wait matched.
   */
  frame?: number | null;
  /**
   * With the last event of a load, passed or failed.
   */
  load?: LoadRecord | null;
  /**
   * In a report of version 6, how many events were left out just before this one.
   */
  omitted?: number | null;
}
/**
 * Latency runs from the time a request was due to its last byte. A request without an answer, be
 * it refused, broken, timed out or missed, counts as its full timeout.
 */
export interface LoadRecord {
  planned: number;
  /**
   * Finished attempts: `ok`, `failed` and `local`.
   */
  sent: number;
  /**
   * Answered with 2xx.
   */
  ok: number;
  /**
   * Any other status, or no answer.
   */
  failed: number;
  /**
   * Not sent, since `concurrency` left no room in time.
   */
  missed: number;
  /**
   * Requests that this machine could not make. They are in no rate and no latency.
   */
  local: number;
  /**
   * The profile's length, or the time to the last dispatch if that is longer. Of a load that was
   * cut short, the time for which it sent.
   */
  duration_ms: number;
  /**
   * `ok` and `failed`, for each second of `duration_ms`.
   */
  rps?: number | null;
  /**
   * `failed` and `missed`, in percent of those and `ok`.
   */
  error_rate?: number | null;
  min_ms?: number | null;
  mean_ms?: number | null;
  max_ms?: number | null;
  p50_ms?: number | null;
  p90_ms?: number | null;
  p95_ms?: number | null;
  p99_ms?: number | null;
  /**
   * Of bodies.
   */
  received_bytes: number;
  /**
   * By status, such as `204`, or by cause, such as `refused`.
   */
  statuses: {
    [k: string]: number;
  };
  /**
   * How many seconds each item of `seconds` covers: 1, unless the load is long.
   */
  bin_seconds: number;
  /**
   * By due time. At most [`Self::MOST_BINS`].
   */
  seconds: LoadBin[];
  histogram: LatencyBand[];
  /**
   * In file order.
   */
  thresholds: ThresholdRecord[];
}
/**
 * The requests that were due in one span of a load. The counts are for the whole span.
 */
export interface LoadBin {
  planned: number;
  sent: number;
  failed: number;
  missed: number;
  mean_ms?: number | null;
  p95_ms?: number | null;
}
/**
 * The latencies above the band before, and up to `upto_ms`.
 */
export interface LatencyBand {
  upto_ms: number | null;
  count: number;
}
export interface ScenarioProgress {
  job_id: number;
  /**
   * Of a set, how many runs have ended.
   */
  runs_finished: number;
  stage: Event;
}
export interface JobEnded {
  job_id: number;
  kind: JobKind;
  outcome: RunOutcome;
  /**
   * The first failure. A scenario that only fails its checks has none.
   */
  error: Diagnostic | null;
  seed: Seed | null;
  profile: string | null;
  overridden: boolean;
  /**
   * An experiment's report, or the folder of a scenario's result.
   */
  report_path: string | null;
  /**
   * What the history calls it.
   */
  report_name: string | null;
  report_error: Diagnostic | null;
  /**
   * What an experiment's emulators counted, even if it was stopped.
   */
  emulators: EmulatorRecord[];
  /**
   * The same of its relays.
   */
  impairments: ImpairmentRecord[];
  /**
   * Those of its nodes that waited for answers, with how long they took.
   */
  timed_nodes: NodeRecord[];
}
export interface EmulatorRecord {
  node: string;
  name: string;
  /**
   * As in the file, such as `http`.
   */
  protocol: string;
  /**
   * The address that it listened on.
   */
  local: string;
  counts: EmulatorCounts;
}
export interface EmulatorCounts {
  total: number;
  /**
   * No rule took them. A fallback's answers count here.
   */
  unmatched: number;
  /**
   * They could not be answered, as when a reply could not be filled in.
   */
  failed: number;
  /**
   * They came during an outage.
   */
  down: number;
  /**
   * For each rule or route, in order.
   */
  hits: number[];
  /**
   * Messages that a slow MQTT client did not get.
   */
  missed?: number;
  /**
   * Connections over the limit.
   */
  refused?: number;
}
export interface ImpairmentRecord {
  node: string;
  protocol?: Protocol;
  listen: string;
  target: string;
  counts: RelayCounts;
  /**
   * Oldest first. The last lasted until the record was made.
   */
  phases: Phase[];
  /**
   * How many came before those and were not kept. `counts` includes their traffic.
   */
  earlier_phases?: number;
  opened_ms: number;
  /**
   * Why it died.
   */
  error?: Diagnostic | null;
}
/**
 * Datagrams or chunks, of both directions.
 */
export interface RelayCounts {
  received: number;
  /**
   * Each copy of a duplicate is one.
   */
  forwarded: number;
  /**
   * While offline, in a burst or by chance.
   */
  dropped: number;
  /**
   * Datagrams that found the queue full, or times that a stream had to wait for it.
   */
  throttled: number;
  duplicated: number;
  corrupted: number;
  reordered: number;
  /**
   * Of what was forwarded.
   */
  bytes: number;
  connections?: number;
  reset?: number;
  stalled?: number;
  /**
   * By the target, or by the network on the way to it.
   */
  refused?: number;
  /**
   * This machine lacked the sockets, ports or memory.
   */
  failed?: number;
}
/**
 * The time that a relay spent with one profile.
 */
export interface Phase {
  /**
   * The profile's name, or else its summary.
   */
  profile: string;
  /**
   * From the relay's opening.
   */
  from_ms: number;
  to_ms: number;
  counts: RelayCounts;
}
export interface NodeRecord {
  id: string;
  /**
   * As in the file, such as `http`.
   */
  type: string;
  /**
   * What people call that type, such as `HTTP request`.
   */
  label: string;
  /**
   * Each send of a Repeat is one.
   */
  executions: number;
  /**
   * The executions, and their retries.
   */
  attempts: number;
  /**
   * Executions that failed for good.
   */
  failures: number;
  latency_ns?: Latency | null;
  /**
   * What its last load measured.
   */
  load?: LoadRecord | null;
}
export interface Latency {
  samples: number;
  min: Time;
  mean: Time;
  p50: Time;
  p90: Time;
  p95: Time;
  p99: Time;
  max: Time;
}
export interface StopArguments {
  id: number;
}
export interface StartExperiment {
  document: {
    [k: string]: unknown;
  };
  /**
   * Its file in the served folder, from where the files that it names are found.
   */
  path?: string | null;
  overrides?: ParamValues | null;
  /**
   * In place of the document's active profile. Empty text means the defaults.
   */
  profile?: string | null;
  seed?: Seed | null;
  /**
   * The time limit in seconds. Without it the document's, else 300.
   */
  timeout?: number | null;
}
export interface SendNode {
  /**
   * Its other nodes may be unfinished.
   */
  document: {
    [k: string]: unknown;
  };
  /**
   * Its file in the served folder, from where the files that it names are found.
   */
  path?: string | null;
  nodeId: string;
  /**
   * The variables that are known. If one that the node needs is absent, nothing is sent and the
   * error is `name.missing`; if it is masked, `name.masked`.
   */
  vars?: {
    [k: string]: unknown;
  };
}
/**
 * A step that fails is an error instead, except for an HTTP request, whose `response` says why.
 */
export interface SentNode {
  /**
   * What happened, in one line.
   */
  detail: string;
  /**
   * Of an HTTP request.
   */
  response: HttpResponse | null;
  /**
   * What a wait received, and what the Extract nodes right after a request take from it.
   */
  vars: {
    [k: string]: unknown;
  };
  /**
   * Why some of those Extract nodes took nothing.
   */
  problems: Diagnostic[];
  /**
   * The `seq` of its captured frame.
   */
  frame: number | null;
}
export interface HttpResponse {
  /**
   * Whether the status is 2xx.
   */
  ok: boolean;
  /**
   * 0 if no response came.
   */
  status: number;
  status_text: string;
  latency_ms: number;
  /**
   * Names in lower case, and values.
   */
  headers: [string, string][];
  body: string;
  /**
   * The size of the whole body.
   */
  body_bytes: number;
  /**
   * Whether `body` is only its start.
   */
  truncated: boolean;
  /**
   * Why no response came, and the code of that.
   */
  error: string | null;
  cause: string | null;
}
export interface StartScenario {
  /**
   * A file of the served folder.
   */
  path: string;
  /**
   * In place of what the file holds.
   */
  text?: string | null;
  params?: ParamValues | null;
  seed?: Seed | null;
}
export interface EnableCapture {
  enabled: boolean;
}
export interface CaptureStats {
  enabled: boolean;
  /**
   * The frames captured since the last clearing, and their size on the wire.
   */
  total: number;
  bytes: number;
  /**
   * Passed over by sampling.
   */
  skipped: number;
  /**
   * The frames in the buffer, and the most it takes.
   */
  buffered: number;
  capacity: number;
  /**
   * The bytes in the buffer, and the most it takes.
   */
  held: number;
  held_limit: number;
}
export interface SnapshotArguments {
  limit: number;
}
export interface Frame {
  /**
   * Rising, and never used twice.
   */
  seq: number;
  ts: number;
  proto: Protocol;
  dir: Direction;
  /**
   * What captured it, such as `experiment` or `emulator`.
   */
  source: string;
  job_id: number;
  local: string;
  remote: string;
  /**
   * Its size on the wire.
   */
  bytes: number;
  /**
   * How many of those were kept.
   */
  kept: number;
  summary: string;
  /**
   * A decoded view.
   */
  detail: string | null;
  /**
   * A dump of the first KiB.
   */
  hex: string | null;
  /**
   * What became of it, and how many like it were not captured.
   */
  verdict: string | null;
  publish?: Publish | null;
  /**
   * In an export, the bytes that were kept, in Base64.
   */
  data?: string | null;
}
/**
 * An MQTT publish, with all that is needed to send it again.
 */
export interface Publish {
  broker: string;
  topic: string;
  qos: number;
  retain: boolean;
  /**
   * Absent if the payload is not UTF-8.
   */
  text: string | null;
}
export interface PayloadArguments {
  seq: number;
}
export interface FramePayload {
  seq: number;
  /**
   * The frame's size on the wire, and how much of that was kept.
   */
  bytes: number;
  kept: number;
  /**
   * In rows of 16 bytes, with their offset and their ASCII.
   */
  dump: string;
  /**
   * Pairs of digits with spaces between, as a node takes them.
   */
  hex: string;
}
export interface ExportCapture {
  format: CaptureFormat;
}
export interface LoadedLibrary {
  path: string;
  /**
   * `{version: 1, emulators: [{id, note, emulator}]}`.
   */
  library: {
    [k: string]: unknown;
  };
  /**
   * Whether there is no file yet, so that `library` is a new one.
   */
  seeded: boolean;
}
export interface SaveLibrary {
  /**
   * It is refused with `file.changed` if the file is not as this server last read or wrote it.
   */
  library: {
    [k: string]: unknown;
  };
}
export interface CheckEmulator {
  /**
   * As in an `emulator` node.
   */
  emulator: {
    [k: string]: unknown;
  };
  params?: ParamValues | null;
}
export interface StartEmulator {
  /**
   * As in an `emulator` node.
   */
  emulator: {
    [k: string]: unknown;
  };
  params?: ParamValues | null;
  seed?: Seed | null;
}
export interface HoldEmulator {
  jobId: number;
  down: boolean;
  /**
   * What an HTTP emulator does with a request meanwhile.
   */
  fault?: OutageFault | null;
}
export interface ExchangesArguments {
  jobId: number;
  /**
   * Only those with a higher `seq`.
   */
  after?: number | null;
  /**
   * Only the newest so many. The last 500 are kept.
   */
  limit?: number | null;
}
export interface EmulatorActivity {
  job_id: number;
  counts: EmulatorCounts;
  /**
   * Oldest first.
   */
  exchanges: NumberedExchange[];
}
/**
 * One request to an emulator and what became of it.
 */
export interface NumberedExchange {
  /**
   * From 1.
   */
  seq: number;
  ts: number;
  /**
   * `IP:port`.
   */
  from: string;
  /**
   * In a few words, such as `GET /orders/7`.
   */
  request: string;
  /**
   * The rule or route that took it, from 1.
   */
  rule: number | null;
  /**
   * In a few words, such as `200 OK · 17 B`; empty if nothing was sent.
   */
  reply: string;
  /**
   * Of an HTTP response.
   */
  status?: number | null;
  /**
   * The fault that was played, as in the file.
   */
  fault?: string | null;
  /**
   * It came during an outage.
   */
  down?: boolean;
  /**
   * How long the answer was held back.
   */
  ms: number;
  /**
   * Why it could not be answered.
   */
  error?: Diagnostic | null;
}
export interface StartRelay {
  config: RelayConfig;
}
/**
 * The keys of an `impairment` node, and a seed.
 */
export interface RelayConfig {
  /**
   * The `IP:port` that senders are pointed at.
   */
  listen: string;
  /**
   * The `host:port` that their traffic goes on to.
   */
  target: string;
  profile?: {
    [k: string]: unknown;
  };
  /**
   * `udp`, which is the default, or `tcp`.
   */
  protocol?: string | null;
  seed?: Seed | null;
}
export interface ChangeRelay {
  jobId: number;
  profile: {
    [k: string]: unknown;
  };
}
export interface Events {
  "job://started": Job;
  "job://ended": JobEnded;
  "job://stopped": JobEnded;
  "experiment://step": NumberedStep;
  "experiment://ended": JobEnded;
  "scenario://progress": ScenarioProgress;
  "inspect://batch": FrameBatch;
  "emulator://activity": EmulatorActivity;
  "netsim://stat": RelayStat;
  "server://lagged": {
    skipped: number;
  };
}
export interface NumberedStep {
  /**
   * Its position among the steps of its run, from 0.
   */
  seq: number;
  job_id: number;
  ts: number;
  at_ns: Time;
  node_id: string;
  state: StepState;
  /**
   * In English. Empty for `running` and `failed`.
   */
  detail: string;
  message_key: string | null;
  message_params: {
    [k: string]: unknown;
  } | null;
  /**
   * The variables that the step wrote.
   */
  vars?: {
    [k: string]: unknown;
  } | null;
  /**
   * With `failed` and `retry`.
   */
  error?: Diagnostic | null;
  /**
   * The `seq` of the captured frame that a wait matched.
   */
  frame?: number | null;
  /**
   * With the last event of a load, passed or failed.
   */
  load?: LoadRecord | null;
  /**
   * In a report of version 6, how many events were left out just before this one.
   */
  omitted?: number | null;
}
export interface FrameBatch {
  /**
   * The newest of those captured since the last batch, up to 250 and oldest first.
   */
  frames: Frame[];
  stats: CaptureStats;
  /**
   * How many came before those, which `inspect_snapshot` may still have.
   */
  skipped_now: number;
}
/**
 * Datagrams or chunks, of both directions.
 */
export interface RelayStat {
  job_id: number;
  received: number;
  /**
   * Each copy of a duplicate is one.
   */
  forwarded: number;
  /**
   * While offline, in a burst or by chance.
   */
  dropped: number;
  /**
   * Datagrams that found the queue full, or times that a stream had to wait for it.
   */
  throttled: number;
  duplicated: number;
  corrupted: number;
  reordered: number;
  /**
   * Of what was forwarded.
   */
  bytes: number;
  connections?: number;
  reset?: number;
  stalled?: number;
  /**
   * By the target, or by the network on the way to it.
   */
  refused?: number;
  /**
   * This machine lacked the sockets, ports or memory.
   */
  failed?: number;
}
/**
 * The result of a run.
 */
export interface RunResult {
  job_id: number;
  overridden: boolean;
  version: number;
  /**
   * Its name.
   */
  experiment: string;
  document_version: number;
  /**
   * The file or bundled template that was run, as the caller named it.
   */
  file?: string | null;
  seed: Seed;
  /**
   * Absent for the defaults.
   */
  profile: string | null;
  /**
   * The values that were given for this run alone.
   */
  overrides: {
    [k: string]: string;
  };
  /**
   * Every value that the run used.
   */
  params: {
    [k: string]: string;
  };
  started_ms: number;
  ended_ms: number;
  elapsed_ns: Time;
  outcome: RunOutcome;
  /**
   * The first failure.
   */
  error: Diagnostic | null;
  /**
   * Every metric that has a value, by path. A scenario's result has them among its own instead.
   */
  metrics?: {
    [k: string]: number;
  };
  emulators?: EmulatorRecord[];
  impairments?: ImpairmentRecord[];
  /**
   * Of a run behind a link, as is `network`.
   */
  link?: LinkRecord | null;
  network?: NetworkRecord | null;
  /**
   * In the order of the file, reached or not.
   */
  nodes: NodeRecord[];
  report_path?: string | null;
  report_error?: Diagnostic | null;
  /**
   * It failed through the server's machine, and so says nothing of its peers.
   */
  local_fault?: boolean;
  steps?: StepEvent[];
}
/**
 * The link that an experiment was put behind, and what it carried.
 */
export interface LinkRecord {
  backend: Backend;
  /**
   * The words of a command line that describe it.
   */
  flags: string[];
  directions: DirectionRecord[];
  /**
   * Of a run in real time.
   */
  lab: LabHealth | null;
}
/**
 * The frames of one direction. Once it is empty, `sent + duplicated = delivered + dropped`.
 */
export interface DirectionRecord {
  link: string;
  direction: Side;
  from: string;
  to: string;
  /**
   * Offered to the direction.
   */
  sent: number;
  /**
   * Handed to the far node, and by a router onwards.
   */
  delivered: number;
  /**
   * Ethernet frame bytes of those.
   */
  delivered_bytes: number;
  /**
   * Copies that the direction added.
   */
  duplicated: number;
  /**
   * Had a bit flipped, whether or not that lost them.
   */
  corrupted: number;
  /**
   * Marked "congestion experienced" in place of a drop.
   */
  marked: number;
  /**
   * Left ahead of a frame that was sent before them.
   */
  overtook: number;
  /**
   * The sum of the counters that follow `lost_in_queue`.
   */
  dropped: number;
  /**
   * `dropped_overflow + dropped_aqm`.
   */
  lost_in_queue: number;
  dropped_listed: number;
  dropped_loss: number;
  dropped_too_big: number;
  dropped_overflow: number;
  dropped_aqm: number;
  dropped_outage: number;
  dropped_down: number;
  dropped_corrupted: number;
  dropped_no_route: number;
  dropped_ttl: number;
  dropped_unsettled: number;
}
export interface LabHealth {
  /**
   * How long after they were due frames were handed to their nodes; absent if none was.
   */
  lateness_ns: Lateness | null;
  /**
   * Frames that the lab lost, not the network.
   */
  dropped: number;
  valid: boolean;
  /**
   * Why it is not valid.
   */
  cause: string | null;
  /**
   * The causes of the earlier tries with this seed that were not valid.
   */
  earlier_tries: string[];
  /**
   * The most that a TCP socket could buffer, each way.
   */
  tcp_buffer_bytes: number;
}
export interface Lateness {
  p50: Time;
  p99: Time;
  max: Time;
}
/**
 * Its times are on the network's clock.
 */
export interface NetworkRecord {
  origin_ns: Time;
  /**
   * Those that an experiment's traffic can use.
   */
  directions: DirectionHistory[];
  directions_omitted: number;
  /**
   * The first steps of those directions, without a trace's.
   */
  events: StepRecord[];
  events_omitted: number;
}
export interface DirectionHistory {
  link: string;
  direction: Side;
  from: string;
  to: string;
  grain_ns: Time;
  /**
   * In order of time. Every frame is in one.
   */
  points: FramePoint[];
  /**
   * The first that were lost, in order of time, without those of built-in UDP and TCP workloads.
   */
  lost: LostFrame[];
  /**
   * Those that came too late for that list.
   */
  lost_omitted: number;
}
export interface FramePoint {
  at_ns: Time;
  delivered: number;
  lost: number;
  /**
   * From entering the link to leaving it, so with the wait in its queue.
   */
  delay_ns: DelayRange | null;
}
export interface DelayRange {
  min: Time;
  mean: Time;
  max: Time;
}
export interface LostFrame {
  at_ns: Time;
  /**
   * Among the direction's frames, from 1, as `drop` counts.
   */
  number: number;
  cause: DropCause;
  /**
   * From the Ethernet header on.
   */
  bytes: number;
  kind: FrameKind;
  /**
   * The source and the destination, of TCP and UDP.
   *
   * @minItems 2
   * @maxItems 2
   */
  ends: [string, string] | null;
}
/**
 * A step as it was applied. An event for both directions is two steps.
 */
export interface StepRecord {
  /**
   * The position in the timeline; absent for a model's step.
   */
  event: number | null;
  kind: StepKind;
  link: string;
  /**
   * Absent for `down` and `up`.
   */
  direction: Side | null;
  /**
   * What a `set` changed, such as `rate 2mbit`.
   */
  changes: string[];
  scheduled_ns: Time;
  applied_ns: Time;
  /**
   * The next sequence number of the first workload that uses this direction.
   */
  packet: number | null;
  from_model: boolean;
  /**
   * One of the many steps of a trace, which a plot leaves unmarked.
   */
  from_trace: boolean;
  /**
   * It was asked for while the run went on.
   */
  live?: boolean;
}
