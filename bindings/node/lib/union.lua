-- PFCOUNT of several keys, and PFMERGE, for any reader: unites sketches only under a mark that they
-- all have, as their own or as their bridges'. It needs Redis 6.2, and no master key.
--
--   EVAL script NUMKEYS KEY... PLAN... count|merge [report]
--
-- The keys are the command's, with PFMERGE's destination first. Each is followed by its bridge, if
-- it can have one. If the destination has a witness or an archive, each is also followed by its
-- witness, its archive and the archive's bridge, in that order; leave out a source's archive that
-- stands for other keys too. Each key has one plan:
--
--   ROLE TTL MARK                such as: key 0 000000
--
--   ROLE  key, bridge, witness or archive.
--   TTL   the seconds for EXPIRE if the sketch is written, or 0 to leave the expiry alone. Under a
--         policy of one master key, give only the destination's bridges, as "bridge 0 none".
--   MARK  six hex digits. For a bridge, the mark that it is born with, or "none". Otherwise the mark
--         that an unmarked sketch stands for: 000000, or its scope's under a version 1 policy.
--         There an uncovered key may hold a stored union, so give "any", to take the others' mark.
--
-- The reply is the command's. If there is no common mark, it is an error that starts with HLLGUARD,
-- and nothing is written. The destination's companions follow it. One that cannot is lost: a bridge
-- or a witness is deleted, and an archive takes what it can. With "report", a merge that loses a
-- witness or an archive replies "OK lost".
--
-- Lines of comment and indentation may be left out of the text that is sent.
local call = redis.call
-- Lua passes at most 8,000 arguments at once.
local KEYS_MAX = 7900

local function seal(head)
  local sum, words = 1, {struct.unpack('>' .. ('I3'):rep(80), head .. ('\0'):rep(256), 17)}
  for i = 1, 80 do
    sum = (sum * 65599 + words[i]) % 16777213
  end
  return sum
end

local function stamp(key, mark)
  call('SETRANGE', key, '5', struct.pack('>I3', mark))
end

local function quoted(sketch)
  return '"' .. sketch.key:sub(1, 200):gsub('[^ -~]', '?') .. '"'
end

-- Only a sketch that is not empty gets a mark. One that cannot be read is damaged.
local function inspect(key, plan, owner)
  local role, ttl, given = plan:match('^(%a+) (%d+) (%w+)')
  local head = (role == 'key' and call or redis.pcall)('GETRANGE', key, '0', '255')
  head = head.err and '?' or head
  local sketch = {key = key, role = role, ttl = ttl, given = tonumber(given, 16), head = head}
  if not head:match('^HYLL[%z\1]...........') then
    sketch.damaged = head ~= ''
  elseif head:sub(17) ~= '\127\255' then
    local mark = struct.unpack('>I3', head, 6)
    if role == 'bridge' then
      sketch.mark = owner.mark and ttl ~= '0' and bit.bxor(mark, seal(owner.head))
    else
      sketch.mark = mark > 0 and mark or sketch.given or 0
      sketch.takes_any = mark == 0 and given == 'any'
    end
  end
  return sketch
end

-- A scope's mark has two spellings, which differ in the top bit. Neither is zero.
local function has(sketch, mark)
  local own = sketch and sketch.mark
  return own and (own == 0) == (mark == 0) and math.max(own % 2 ^ 23, 1) == math.max(mark % 2 ^ 23, 1)
end

-- Returns the keys that hold the members under a mark, or else nil and a member that lacks it.
local function under(members, mark)
  local keys = {}
  for i, member in ipairs(members) do
    keys[i] = has(member, mark) and member.key or has(member.bridge, mark) and member.bridge.key
    if not keys[i] then
      return nil, member
    end
  end
  return keys
end

-- A common mark is one of the first member's two, and some member's own: bridges alone would unite
-- keys of different scopes with no protection. Returns it and its keys, or nil and a misfit.
local function common(members)
  local first = members[1]
  local keys, misfit = under(members, first.mark)
  if keys then
    return first.mark, keys
  end
  local mark = first.bridge and first.bridge.mark
  for _, member in ipairs(mark and members or {}) do
    if has(member, mark) then
      keys = under(members, mark)
      break
    end
  end
  return keys and mark, keys or misfit
end

local function merge_keys(target, keys)
  for from = 1, #keys, KEYS_MAX do
    call('pFMERGe', target.key, unpack(keys, from, math.min(from + KEYS_MAX - 1, #keys)))
  end
  if target.ttl ~= '0' then
    call('EXPIRE', target.key, target.ttl)
  end
end

-- Runs a step for a companion. Returns false if it met a damaged sketch.
local function attempt(step, ...)
  local done, problem = pcall(step, ...)
  if not (done or problem:find('WRONGTYPE') or problem:find('INVALIDOBJ')) then
    error(problem, 0)
  end
  return done
end

-- `members` are the sketches that are not empty, with the target first if it is one of them.
local function merge(target, members, mark, keys)
  local bridge = target.bridge
  if not target.mark then
    -- The mark goes on before any token, so that no failure leaves tokens unmarked.
    call('pFMERGe', target.key)
    stamp(target.key, mark)
  elseif not has(target, mark) then
    -- The union is made in the bridge, so that the target is whole if a source is damaged.
    merge_keys(bridge, keys)
    local value = call('GETRANGE', bridge.key, '0', '-1')
    call('SET', target.key, value:sub(1, 5) .. struct.pack('>I3', mark) .. value:sub(9), 'KEEPTTL')
    keys = {}
  end
  merge_keys(target, keys)
  if bridge then
    local older = target.mark and bridge.mark or not target.mark and bridge.given
    local sources = older and not has({mark = older}, mark) and under(members, older)
    if not (sources and target.mark) then
      call('DEL', bridge.key)
    end
    if sources and attempt(merge_keys, bridge, sources) then
      stamp(bridge.key, bit.bxor(older, seal(call('GETRANGE', target.key, '0', '255'))))
    elseif sources then
      call('DEL', bridge.key)
    end
  end
end

-- Merges the members' witnesses or archives into the destination's. Returns true if that is lost.
local function follow(destination, members, role)
  local target, is_witness = destination[role], role == 'witness'
  if not target then
    return false
  end
  local existed = target.mark or target.damaged
  -- A witness stands for one life of its key, but an archive outlives the key.
  if is_witness and not destination.mark then
    call('DEL', target.key)
    target.mark, target.damaged, existed = nil, false, false
  end
  local found, whole = {target.mark and target}, true
  for _, member in ipairs(members) do
    local companion = member[role]
    if not (companion and companion.mark) then
      whole = whole and member == destination and not is_witness
    elseif member ~= destination then
      found[#found + 1] = companion
    end
  end
  if #found > 0 and (whole or not is_witness) then
    local mark, keys = common(found)
    whole = mark and not target.damaged and attempt(merge, target, found, mark, keys) and whole
  end
  if is_witness and not whole then
    call('DEL', target.key)
  end
  return not whole and (existed or not is_witness)
end

local function unite()
  local members, destination, member, owner = {}, nil, nil, nil
  for i, key in ipairs(KEYS) do
    local sketch = inspect(key, ARGV[i], owner)
    if sketch.role == 'key' then
      if sketch.damaged then
        -- This raises the server's own error, unless the encoding is one that only the server knows.
        call('pFCOUNt', key)
        error('HLLGUARD ' .. quoted(sketch) .. ' has an unknown encoding; upgrade hllguard', 0)
      end
      destination, member = destination or sketch, sketch
      members[#members + 1] = sketch.mark and sketch
    else
      (sketch.role == 'bridge' and owner or member)[sketch.role] = sketch
    end
    owner = sketch
  end
  local mark, keys = nil, {KEYS[1]}
  for _, sketch in ipairs(members) do
    mark = mark or not sketch.takes_any and sketch.mark or nil
  end
  for _, sketch in ipairs(members) do
    sketch.mark = sketch.takes_any and mark or sketch.mark
  end
  if #members > 0 then
    mark, keys = common(members)
    if not mark then
      local hint = ARGV[#KEYS + 1] == 'merge' and destination.mark and not destination.bridge
        and 'If the first holds an earlier union that you do not need, delete it. ' or ''
      error(('HLLGUARD %s and %s are marked %06x and %06x, and no bridge joins them, so their union '
        .. 'would count people twice. %sUnite their archives, or begin the keys under one "scope" and, '
        .. 'after a change of master key, keep the old one first in "previous" for a whole "window"')
        :format(quoted(members[1]), quoted(keys), members[1].mark, keys.mark, hint), 0)
    end
  end
  if ARGV[#KEYS + 1] == 'count' then
    if #keys > KEYS_MAX then
      error('HLLGUARD a script can count at most 7,900 keys at once; PFMERGE them, and count that', 0)
    end
    -- Given only one key, PFCOUNT would trust its cached count, and write to it.
    return call('pFCOUNt', keys[1], unpack(keys, math.min(2, #keys)))
  end
  local lost = false
  if mark then
    merge(destination, members, mark, keys)
    lost = follow(destination, members, 'witness')
    lost = follow(destination, members, 'archive') or lost
  else
    call('pFMERGe', KEYS[1])
    follow(destination, members, 'witness')
  end
  return {ok = lost and ARGV[#KEYS + 2] == 'report' and 'OK lost' or 'OK'}
end

-- Clients act on an error's first word, such as READONLY, so it must not be wrapped.
local done, reply = pcall(unite)
return done and reply or {err = reply:gsub('^@.-%d: %-?', '')}
