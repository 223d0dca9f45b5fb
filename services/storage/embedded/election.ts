// Of all the processes that have a folder open, one runs each service. The rest stand by.

import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import type { GroupName, Membership } from "../backend.js";
import type { Database } from "./database.js";
import { electionName } from "./lock-out.js";

const RENEW_MS = 1000;
const LEASE_MS = 3000;
const STANDBY_MS = 100;

type Holder = [token: string, host: string, pid: number, seenAt: number];

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

export class Election implements Membership {
  private readonly token = randomUUID();
  private timer: NodeJS.Timeout;
  private leading: boolean | undefined;

  constructor(
    private readonly database: Database,
    private readonly service: GroupName,
    private readonly partitions: number,
    private readonly assign: (partitions: number[]) => void,
  ) {
    this.timer = setTimeout(() => this.stand(), 0);
  }

  reportProgress(): void {}

  async leave(): Promise<void> {
    clearTimeout(this.timer);
    try {
      if (this.leading) this.database.run("DELETE FROM members WHERE token = ?", this.token);
    } catch {
      // The lease runs out by itself.
    }
  }

  private isVacant(): boolean {
    const [holder] = this.database.rows<Holder>(
      "SELECT token, host, pid, seen_at FROM members WHERE service = ?",
      electionName(this.database, this.service),
    );
    if (!holder) return true;
    const [token, host, pid, seenAt] = holder;
    return (
      token === this.token ||
      Math.abs(Date.now() - seenAt) > LEASE_MS ||
      (host === hostname() && !isAlive(pid))
    );
  }

  private take(): boolean {
    if (!this.isVacant()) return false;
    const sql = "INSERT OR REPLACE INTO members VALUES (?, ?, ?, ?, ?)";
    this.database.run(
      sql,
      electionName(this.database, this.service),
      this.token,
      hostname(),
      process.pid,
      Date.now(),
    );
    return true;
  }

  private stand(): void {
    try {
      const leading = this.isVacant() && this.database.transaction("derived", () => this.take());
      if (leading !== this.leading)
        this.assign(leading ? Array.from({ length: this.partitions }, (_, partition) => partition) : []);
      this.leading = leading;
    } catch {
      // The file is busy or the disk full. The workers report that, and fencing keeps a stale leader harmless.
    }
    this.timer = setTimeout(() => this.stand(), this.leading ? RENEW_MS : STANDBY_MS).unref();
  }
}
