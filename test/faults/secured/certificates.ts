// Authorities that exist for one test run.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../../support/cli.js";

export function newAuthority(name) {
  const dir = scratch();
  const make = (subject, ...more) => {
    const [cert, key] = ["pem", "key"].map((ending) => join(dir, `${subject}.${ending}`));
    const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2".split(" ");
    execFileSync("openssl", [...request, "-subj", `/CN=${subject}`, "-out", cert, "-keyout", key, ...more], {
      stdio: "pipe",
    });
    return { cert, key, pem: { cert: readFileSync(cert), key: readFileSync(key) } };
  };
  const root = make(name);
  const signed = ["-CA", root.cert, "-CAkey", root.key, "-addext", "basicConstraints=CA:FALSE"];
  return {
    file: root.cert,
    pem: root.pem.cert,
    issue: (subject, names = "DNS:localhost") =>
      make(subject, ...signed, "-addext", `subjectAltName=${names}`),
  };
}
