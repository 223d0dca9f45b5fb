import { proxyActivities } from "@temporalio/workflow";

const { echo } = proxyActivities({ startToCloseTimeout: "1 minute" });

export async function lead(task) {
  for (let trip = 0; trip < 20; trip += 1) await echo(task);
}
