export interface Credentials {
  readonly username: string;
  readonly password: string;
}

export interface Listener {
  readonly name: string;
  readonly protocol: "PLAINTEXT" | "SASL_PLAINTEXT" | "SSL" | "SASL_SSL";
  /** A name or address of loopback, with an IPv6 one in brackets. By default 127.0.0.1. */
  readonly host?: string;
  readonly port: number;
  readonly advertisedPort?: number;
}

export interface StackOptions {
  /** Holds data, logs and pid files. Starting again in the same folder finds the same data. */
  readonly dir: string;
  /** "free" picks unused ports once and remembers them in `dir`. */
  readonly ports?: "default" | "free";
  readonly brokers?: 1 | 3;
  /** Three masters without replicas. */
  readonly redisCluster?: boolean;
  readonly redisPassword?: string;
  /** On by default. Without it a restart keeps only what an explicit SAVE wrote. */
  readonly redisAppendOnly?: boolean;
  /** Adds a SCRAM-SHA-256 listener. The user is created with the data, so it needs a fresh `dir`. */
  readonly sasl?: Credentials;
  /** For each broker, the port of a loopback proxy that clients are told to use in its place. */
  readonly advertisedPorts?: readonly number[];
  /** Broker settings that add to or replace ours. */
  readonly kafkaProperties?: Readonly<Record<string, string>>;
  /** More listeners for a single broker. Their certificates and logins go in `kafkaProperties`. */
  readonly kafkaListeners?: readonly Listener[];
  /** A folder of plug-in classes for the brokers. */
  readonly kafkaPlugins?: string;
  readonly kafkaJavaOptions?: readonly string[];
}

export interface Server {
  /** Where the server itself listens for clients, even behind a proxy. */
  readonly port: number;
  /** May be emptied or replaced while the server is stopped. */
  readonly dataDir: string;
  readonly logFile: string;
  /** Resolves once it answers requests. A clustered server needs its peers for that: start them together. */
  start(): Promise<void>;
  /** Resolves once the process is gone. One that outlasts the signal by 30 s is killed. */
  stop(signal?: NodeJS.Signals): Promise<void>;
  /** Sends a signal without waiting, such as SIGSTOP and SIGCONT to pause and resume. */
  signal(signal: NodeJS.Signals): void;
}

export interface StackUrls {
  readonly ledger: string;
  readonly redis: string;
  readonly registry: string;
  /** The SASL listeners, without credentials. */
  readonly saslLedger?: string;
}

export interface Stack extends StackUrls {
  readonly kafka: Server[];
  readonly redisNodes: Server[];
  readonly registryServer: Server;
  /** Stops every server and keeps the data. */
  stop(): Promise<void>;
}
