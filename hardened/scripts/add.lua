-- PFADD for any writer: feeds a key and its companions as their marks say. It needs Redis 6.2.
--
--   EVAL script NUMKEYS KEY... PLAN... N COLUMN...
--
-- The keys are the counter's key and then, where it has them, its bridge, its witness, its archive
-- and the archive's bridge, in that order. On a cluster, an archive in another slot comes first in
-- a call of its own. A column is N arguments: the N elements as they came, or their tokens under one
-- scope. Columns are numbered from 1. Each key has one plan:
--
--   ROLE TTL BIRTH FEED...       such as: key 0 1a2b3c 1a2b3c=2 plain=1
--
--   ROLE   key, bridge, witness or archive. A bridge or a witness is born only with its key; an
--          archive is born at any add, so a version 1 witness has that role too.
--   TTL    the seconds for EXPIRE after the add, or 0 to leave the expiry alone. Under a policy of
--          one master key a bridge has 0: it is not read, and is deleted when its key changes.
--   BIRTH  the mark that a new sketch gets, as six hex digits in lower case. Choose a new life for
--          each call. For a bridge or a witness, "none" means that none is born.
--   FEED   a mark that the sketch may have, BIRTH among them, and the column that it is then fed:
--            MARK=COLUMN                   this mark takes the column as it stands
--            plain=COLUMN                  an unmarked sketch takes these identifiers
--            life:COLOUR:A:B:FORM=COLUMN   any life of this master key and canonical form (four
--                                          decimal numbers) takes each token after its mark
--          A bridge has no feeds of its own, and uses its key's.
--
-- The reply is PFADD's. If the key's mark has no feed, it is an error that starts with HLLGUARD,
-- and nothing is written. A companion that cannot be fed is lost: a bridge or a witness is deleted,
-- and an archive is left as it is. Two more words may end the key's plan:
--
--   report   The reply is text: PFADD's reply and, for each key, its mark, "none" or "lost".
--   partial  The plans give only the marks that the writer has seen, to save columns. If a sketch
--            would be lost, or a key or an archive is new and its BIRTH is "none", the error is
--            "HLLGUARD STALE", and nothing is written.
--
-- Lines of comment and indentation may be left out of the text that is sent.

-- Returns a mark in hex and, if the plan has a feed for it, the column, what goes before each token,
-- and whether the column holds identifiers. Searches for fixed text cost far less than patterns.
local function choose(plan, mark, takes_lives)
  local find, name = string.find, bit.tohex(mark, 6)
  local _, at = find(plan, name .. '=', 1, true)
  if at then
    return name, plan:match('%d+', at + 1)
  elseif mark == 0 then
    _, at = find(plan, 'plain=', 1, true)
    return name, at and plan:match('%d+', at + 1), nil, true
  elseif mark >= 2 ^ 23 and takes_lives then
    local life = mark % 65536
    local top = (mark - life) / 65536
    -- The top three bits are 4 more than the colour, whose digit is 48 more.
    _, at = find(plan, 'life:' .. string.char(44 + top / 32 - top / 32 % 1), 1, true)
    if at then
      local a, b, form, column = plan:match('([^:]*):([^:]*):(%d+)=(%d+)', at + 2)
      local check = (a * life + b) % 2 ^ 32 / 2 ^ 27
      if (check - check % 1 + form - top) % 32 == 0 then
        return name, column, struct.pack('>I3', mark)
      end
    end
  end
  return name
end

local keys, args = KEYS, ARGV

-- Most calls give one element to one filled sketch. This shortcut halves their cost, and leaves
-- anything else, errors too, to the code below.
if args[#keys + 1] == '1' and args[1]:sub(1, 6) == 'key 0 '
  and (#keys == 1 or #keys == 2 and args[2] == 'bridge 0 none') then
  local head = redis.pcall('GETRANGE', keys[1], '0', '18')
  if #head == 19 then
    local magic, encoding, mark = struct.unpack('>c4BI3', head)
    local name, column, prefix, is_plain = choose(args[1], mark, true)
    if column and magic == 'HYLL' and encoding < 2 then
      local element = args[#keys + 1 + column]
      local changed = redis.pcall(is_plain and 'PFADD' or 'pFADd', keys[1], (prefix or '') .. element)
      if changed == 1 and keys[2] then
        redis.call('DEL', keys[2])
      end
      if changed == 0 or changed == 1 then
        return args[1]:find(' report', 1, true)
          and (changed == 1 and '1 ' or '0 ') .. name .. (keys[2] and ' none' or '') or changed
      end
    end
  end
end

local call, find, match = redis.call, string.find, string.match
local size = tonumber(args[#keys + 1])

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

-- Reads a sketch and decides what it is fed. It writes nothing.
local function inspect(key, plan, owner)
  local role, ttl, birth = match(plan, '^(.)%a* (%d+) (%w+)')
  local ended = role == 'b' and ttl == '0'
  local head = ended and '' or (role == 'k' and call or redis.pcall)('GETRANGE', key, '0', '255')
  head = head.err and '?' or head
  local born = head == '' or #head == 18 and match(head, '^HYLL\1.*\127\255$')
  local mark = not born and match(head, '^HYLL[%z\1]...........') and struct.unpack('>I3', head, 6)
  local name, column, prefix, is_plain
  if role == 'b' or role == 'w' then
    born = owner.born
  end
  if born then
    mark = tonumber(birth, 16)
  elseif mark and role == 'b' then
    mark = bit.bxor(mark, seal(owner.head))
  end
  if mark then
    -- A stale bridge has a random mark, which would pass for a life too often.
    name, column, prefix, is_plain = choose(role == 'b' and owner.plan or plan, mark, role ~= 'b')
  end
  return {key = key, plan = plan, role = role, ttl = ttl, head = head, owner = owner, mark = mark,
    name = name, born = born, column = column, prefix = prefix, is_plain = is_plain, changed = 0,
    ended = ended, lost = not column and not born and head ~= ''}
end

local function feed(sketch)
  local key, owner, command = sketch.key, sketch.owner, 'pFADd'
  -- The mark and the expiry come before any token, so that no failure leaves tokens without them.
  if sketch.born then
    sketch.changed = call(command, key)
    if sketch.mark > 0 or sketch.head ~= '' then
      stamp(key, sketch.mark)
    end
    if sketch.ttl ~= '0' then
      call('EXPIRE', key, sketch.ttl)
    end
  end
  local first = #keys + 2 + (sketch.column - 1) * size
  local last = first + size - 1
  -- Lua passes at most 8,000 arguments at once.
  for from = first, last, 4000 do
    local values, to = args, math.min(from + 3999, last)
    -- The server module takes pFADd for tokens, and refuses it on a key that holds identifiers.
    if sketch.is_plain and sketch.role == 'k' and (from > first or not sketch.born) then
      command = 'PFADD'
    end
    local start = from
    if sketch.prefix then
      values = {}
      for at = from, to do
        values[at - from + 1] = sketch.prefix .. args[at]
      end
      start, to = 1, #values
    end
    if call(command, key, unpack(values, start, to)) > 0 then
      sketch.changed = 1
    end
  end
  if sketch.role == 'b' and (sketch.born or owner.changed > 0) then
    stamp(key, bit.bxor(sketch.mark, seal(call('GETRANGE', owner.key, '0', '255'))))
  end
  if sketch.ttl ~= '0' and not sketch.born then
    call('EXPIRE', key, sketch.ttl)
  end
end

local function refuse(sketch)
  local key = 'HLLGUARD "' .. sketch.key:sub(1, 200):gsub('[^ -~]', '?')
  if not sketch.mark then
    -- This raises the server's own error, unless the encoding is one that only the server knows.
    call('pFADd', sketch.key)
    error(key .. '" has an unknown encoding; upgrade hllguard', 0)
  end
  error(key .. '" is marked ' .. sketch.name .. ', which is of another master key, scope or canonical '
    .. 'form, so an add could count someone twice. List the key file that made it in "previous", '
    .. 'restore its name or its counter, or delete it', 0)
end

local function feed_companion(sketch)
  if sketch.born or sketch.ended and sketch.owner.changed > 0 then
    call('DEL', sketch.key)
  end
  if sketch.column then
    local fed, problem = pcall(feed, sketch)
    sketch.lost = not fed and (find(problem, 'WRONGTYPE') or find(problem, 'INVALIDOBJ')
      or error(problem, 0))
  end
  if sketch.lost and sketch.role ~= 'a' then
    call('DEL', sketch.key)
  end
end

local function add()
  local sketches, owner, report = {}, nil, ''
  for i = 1, #keys do
    local sketch = inspect(keys[i], args[i], owner)
    sketches[i], owner = sketch, (i == 1 or sketch.role == 'a') and sketch or owner
    local unfed = sketch.lost or sketch == owner and not sketch.column
    if unfed and find(args[1], ' partial', 1, true) then
      error('HLLGUARD STALE', 0)
    end
  end
  for i = 1, #keys do
    local sketch = sketches[i]
    local step = sketch.role ~= 'k' and feed_companion or sketch.column and feed or refuse
    step(sketch)
    report = report .. ' ' .. (sketch.lost and 'lost' or sketch.column and sketch.name or 'none')
  end
  local changed = sketches[1].changed
  return find(args[1], ' report', 1, true) and (changed > 0 and '1' or '0') .. report or changed
end

-- Clients act on an error's first word, such as READONLY, so it must not be wrapped.
local done, reply = pcall(add)
return done and reply or {err = reply:gsub('^@.-%d: %-?', '')}
