// Two projectors and two auditors, as processes.
import { root, start, startNode } from "../support/cli.js";

export const IDLE_SECONDS = 6;

export class Fleet {
  members = [];
  /** Those that ended without being told to. */
  deaths = [];

  /** `sabotage` names a safeguard to take out of the projectors. */
  constructor(where, { sabotage = undefined, idleSeconds = IDLE_SECONDS, each = 2 } = {}) {
    Object.assign(this, { where, sabotage, idleSeconds });
    for (let count = 0; count < each; count += 1) for (const name of ["projector", "auditor"]) this.add(name);
  }

  add(name) {
    const args = [name, "--idle-seconds", `${this.idleSeconds}`];
    const options = { where: this.where, env: { SABOTAGE: this.sabotage } };
    const service =
      this.sabotage && name === "projector"
        ? startNode(
            ["--import", `${root}test/faults/sabotage.mjs`, `${root}dist/services/cli/main.js`, ...args],
            options,
          )
        : start(args, options);
    const member = Object.assign(service, { name });
    this.members.push(member);
    service.done.then(({ stderr }) => this.members.includes(member) && this.deaths.push(stderr.slice(-1000)));
    return member;
  }

  named(name) {
    return this.members.filter((member) => member.name === name);
  }

  /** The partitions that it was last assigned. */
  partitionsOf(member) {
    return JSON.parse([...member.stderr.matchAll(/"partitions":(\[.*?\])/g)].at(-1)?.[1] ?? "[]");
  }

  async remove(member, signal) {
    this.members = this.members.filter((other) => other !== member);
    await member.stop(signal);
  }

  stop() {
    return Promise.all(this.members.map((member) => this.remove(member, "SIGTERM")));
  }
}
