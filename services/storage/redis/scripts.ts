// Except in `hold` and `journal`, KEYS[1] is the progress hash of a service in a partition. Any script may run twice after a reconnect.

const FENCE = `
local owner, version = unpack(redis.call('HMGET', KEYS[1], 'owner', 'version'))
if owner ~= ARGV[1] then return false end
`;

/** Follows the ledger's id once it has left format 1. Release 1 prints it when it halts. */
const MARK = " (format 2: upgrade handoff-ledger)";

const IS_OURS = `
local function isOurs(stored, ledger) return stored == ledger or stored == ledger .. '${MARK}' end
`;

const READY = `${IS_OURS}
local ledger, ready = unpack(redis.call('HMGET', KEYS[1], 'ledger', 'ready'))
if not isOurs(ledger, ARGV[1]) or ready ~= '1' then return false end
`;

const NOW = `
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
`;

/** Appends a stub and whether its run is active, for each run from ARGV[first] on. */
const STUBS = `
for i = first, #ARGV do
  reply[#reply + 1] = redis.call('HGET', KEYS[2], ARGV[i]) or ''
  reply[#reply + 1] = redis.call('ZSCORE', KEYS[3], ARGV[i]) or ''
end
return reply
`;

export const SCRIPTS = {
  /** KEYS: a lock. ARGV: its holder, and how much longer it holds. */
  hold: `return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('PEXPIRE', KEYS[1], ARGV[2])`,

  /** KEYS: progress, pending, quarantine. ARGV: owner, ledger. */
  acquire: `${IS_OURS}
local ledger, offset, snapshot, trouble = unpack(redis.call('HMGET', KEYS[1], 'ledger', 'offset', 'snapshot', 'trouble'))
if ledger and not isOurs(ledger, ARGV[2]) then return { ledger } end
redis.call('HSET', KEYS[1], 'owner', ARGV[1], 'ledger', ledger or ARGV[2], 'version', '0', 'ready', '0', 'stamp', ARGV[1])
return { ARGV[2], offset or '0', snapshot or '', redis.call('HGETALL', KEYS[2]), redis.call('HKEYS', KEYS[3]), trouble or '' }`,

  /** KEYS: progress. ARGV: ledger. The owner may be of release 1, so it must acquire the partition again. */
  lockOut: `
local ledger = redis.call('HGET', KEYS[1], 'ledger')
if ledger and ledger ~= ARGV[1] then return false end
redis.call('HSET', KEYS[1], 'ledger', ARGV[1] .. '${MARK}')
return redis.call('HDEL', KEYS[1], 'owner')`,

  /**
   * ARGV: owner, version, next version, and the commands as `Commands` packs them.
   * Scripts do not roll back, so the commands are idempotent and the offset is the last of them.
   * The version counts an owner's commits: it shows a rewind as the previous offset would, and a resend too.
   * An account may have no channels, and readers also poll, so a PUBLISH may fail.
   */
  commit: `${FENCE}
if version == ARGV[3] then return 1 end
if version ~= ARGV[2] then return false end
local packed, at, large = ARGV[4], 1, 5
while at <= #packed do
  local command, words = {}
  words, at = struct.unpack('>i4', packed, at)
  for i = 1, math.abs(words) do command[i], at = struct.unpack('>I4c0', packed, at) end
  if words < 0 then command[1 - words], large = ARGV[large], large + 1 end
  if command[1] == 'PUBLISH' then redis.pcall(unpack(command)) else redis.call(unpack(command)) end
end
redis.call('HSET', KEYS[1], 'version', ARGV[3])
return 1`,

  /** ARGV: owner, version, trouble. It may overlap a commit, so it takes no notice of the version. */
  trouble: `${FENCE}
if ARGV[3] == '' then redis.call('HDEL', KEYS[1], 'trouble') else redis.call('HSET', KEYS[1], 'trouble', ARGV[3]) end
return 1`,

  /** KEYS: progress, quarantine. ARGV: owner. */
  setAside: `${FENCE}
return redis.call('HKEYS', KEYS[2])`,

  /** KEYS: a journal, whose chunks are named by their first offsets. ARGV: an offset, and the most chunks and bytes. */
  journal: `
if redis.call('HLEN', KEYS[1]) > tonumber(ARGV[2]) then return false end
local from, room, start, reply = tonumber(ARGV[1]), tonumber(ARGV[3]), -1, {}
local names = redis.call('HKEYS', KEYS[1])
for _, name in ipairs(names) do
  local first = tonumber(name)
  if first <= from and first > start then start = first end
end
for _, name in ipairs(names) do
  if tonumber(name) >= start then
    local chunk = redis.call('HGET', KEYS[1], name)
    room, reply[#reply + 1] = room - #chunk, chunk
    if room < 0 then return false end
  end
end
return reply`,

  /** KEYS: progress, pending, due, approvals, offers, work. ARGV: ledger. */
  openRuns: `${IS_OURS}
local ledger, offset = unpack(redis.call('HMGET', KEYS[1], 'ledger', 'offset'))
if not isOurs(ledger, ARGV[1]) then return false end
return { offset or '0', redis.call('HKEYS', KEYS[2]), redis.call('ZRANGE', KEYS[3], 0, -1),
  redis.call('SMEMBERS', KEYS[4]), redis.call('HKEYS', KEYS[5]), redis.call('ZRANGE', KEYS[6], 0, -1) }`,

  /** KEYS: progress, stubs, active. ARGV: owner, version, runs. */
  stubs: `${FENCE}
if version ~= ARGV[2] then return false end
local reply, first = {}, 3
${STUBS}`,

  /**
   * KEYS: progress, stubs, active. ARGV: ledger, the stamp of a snapshot that need not be sent, runs.
   * An owner of release 1 leaves the stamp as it is, so one that does not begin with the owner's token says nothing.
   */
  locate: `${IS_OURS}
local ledger, offset, owner, stamp = unpack(redis.call('HMGET', KEYS[1], 'ledger', 'offset', 'owner', 'stamp'))
if not isOurs(ledger, ARGV[1]) then return false end
if not (owner and stamp and string.sub(stamp, 1, #owner) == owner) then stamp = '' end
local snapshot = (stamp == '' or stamp ~= ARGV[2]) and redis.call('HGET', KEYS[1], 'snapshot')
local reply, first = { offset or '0', snapshot or '', stamp }, 3
${STUBS}`,

  /** KEYS: progress, active, pending. ARGV: owner, version, time, count. */
  idle: `${FENCE}
if version ~= ARGV[2] then return false end
local reply = {}
for _, run in ipairs(redis.call('ZRANGEBYSCORE', KEYS[2], '-inf', '(' .. ARGV[3], 'LIMIT', 0, ARGV[4])) do
  if redis.call('HEXISTS', KEYS[3], run) == 0 then reply[#reply + 1] = run end
end
return reply`,

  /** KEYS: progress, statuses, quarantine, and the envelope if it is wanted. ARGV: ledger, handoff, run. */
  handoff: `${READY}
local status = redis.call('HGET', KEYS[2], ARGV[2])
if status then return { status, KEYS[4] and redis.call('GET', KEYS[4]) or '' } end
local setAside = redis.call('HGET', KEYS[3], ARGV[3])
return setAside and { '', '', setAside }`,

  /** KEYS: progress, inbox, offers. ARGV: ledger, lease, envelope prefix, runs' prefixes. An offer's score is when it is next free. */
  claim: `${READY}${NOW}
local function oldest()
  local free, first = redis.call('ZCOUNT', KEYS[2], '-inf', string.format('%d', now)), 0
  while first < free do
    local last = math.min(2 * first, first + 1000, free - 1)
    for _, name in ipairs(redis.call('ZRANGE', KEYS[2], first, last)) do
      for i = 4, #ARGV do
        if string.sub(name, 1, #ARGV[i]) == ARGV[i] then return name end
      end
    end
    first = last + 1
  end
end
local offer = oldest()
if not offer then return false end
redis.call('ZADD', KEYS[2], string.format('%d', now + ARGV[2]), offer)
return { offer, redis.call('HINCRBY', KEYS[3], offer, 1), redis.call('GET', ARGV[3] .. offer) }`,

  /** KEYS: progress, inbox, offers. ARGV: offer, attempt, lease. */
  renew: `${NOW}
if redis.call('HGET', KEYS[3], ARGV[1]) ~= ARGV[2] then return false end
return redis.call('ZADD', KEYS[2], 'XX', string.format('%d', now + ARGV[3]), ARGV[1])`,

  /** KEYS: progress, offers. ARGV: ledger, inbox prefix, names with spaces between. It answers with their places. */
  filled: `${READY}
if redis.call('EXISTS', KEYS[2]) == 0 then return false end
local reply, place = {}, 0
for name in string.gmatch(ARGV[3], '%S+') do
  if redis.call('EXISTS', ARGV[2] .. name) == 1 then reply[#reply + 1] = place end
  place = place + 1
end
return reply`,

  /** KEYS: progress, inbox. ARGV: ledger. */
  offers: `${READY}
return redis.call('ZRANGE', KEYS[2], 0, -1)`,
};

export type ScriptName = keyof typeof SCRIPTS;
