/** The icons and words of nodes, their groups and their outputs. */

import {
  ArrowLeftRight,
  Box,
  Braces,
  CircleCheck,
  CloudLightning,
  Ear,
  Equal,
  FileSearch,
  Flag,
  Gauge,
  GitFork,
  Globe,
  Heading,
  Inbox,
  type LucideIcon,
  Merge,
  MessageSquare,
  MessagesSquare,
  Play,
  Plug,
  Power,
  Radio,
  Repeat,
  Rss,
  ScrollText,
  Send,
  Server,
  SlidersHorizontal,
  Split,
  Timer,
  Unplug,
  Webhook,
  AudioLines,
} from "lucide-react";
import { labelOf } from "../document/catalogue";
import type { Node } from "../document/types";
import { capitalised } from "../forms/looks/look";

const ICONS: Record<string, LucideIcon> = {
  http: Globe,
  tcp: ArrowLeftRight,
  udp: Send,
  osc: AudioLines,
  mqtt: Radio,
  ws_connect: Plug,
  ws_send: MessageSquare,
  ws_close: Unplug,
  wait_osc: Ear,
  wait_udp: Inbox,
  wait_mqtt: Rss,
  wait_ws: MessagesSquare,
  wait_http: Webhook,
  emulator: Server,
  emulator_state: Power,
  impairment: CloudLightning,
  impairment_change: SlidersHorizontal,
  extract: Braces,
  log: ScrollText,
  assert_status: CircleCheck,
  assert_body: FileSearch,
  assert_header: Heading,
  assert_latency: Gauge,
  assert_value: Equal,
  start: Play,
  end: Flag,
  delay: Timer,
  branch_status: Split,
  branch_value: Split,
  fork: GitFork,
  join: Merge,
  loop: Repeat,
};

export function iconOf(type: string): LucideIcon {
  return ICONS[type] ?? Box;
}

/** `branch1` is "Branch 1". */
export function titled(word: string): string {
  return capitalised(word).replace(/\d+$/, " $&");
}

/** Tells nodes of one type apart. */
export function nameOf({ id, type }: Pick<Node, "id" | "type">): string {
  return id === type ? labelOf(type) : `${labelOf(type)} (${id})`;
}
