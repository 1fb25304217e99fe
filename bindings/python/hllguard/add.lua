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
local call, find, match = redis.call, string.find, string.match
local size = tonumber(ARGV[#KEYS + 1])

local function seal(head)
  local sum = 1
  head = head .. ('\0'):rep(64)
  for at = 17, 62, 3 do
    local a, b, c = head:byte(at, at + 2)
    sum = (sum * 65599 + a * 65536 + b * 256 + c) % 16777213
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
  local head = ended and '' or (role == 'k' and call or redis.pcall)('GETRANGE', key, '0', '63')
  head = head.err and '?' or head
  local born = head == '' or #head == 18 and match(head, '^HYLL\1.*\127\255$')
  local mark = not born and match(head, '^HYLL[%z\1]...........') and struct.unpack('>I3', head, 6)
  local column, prefix, name
  if role == 'b' or role == 'w' then
    born = owner.born
  end
  if born then
    mark = tonumber(birth, 16)
  elseif mark and role == 'b' then
    mark = bit.bxor(mark, seal(owner.head))
  end
  if mark then
    plan = role == 'b' and owner.plan or plan
    name = bit.tohex(mark, 6)
    local _, at = find(plan, name .. '=', 1, true)
    column = at and match(plan, '%d+', at) or mark == 0 and match(plan, 'plain=(%d+)')
    -- A stale bridge has a random mark, which would pass for a life too often.
    if not column and mark >= 2 ^ 23 and role ~= 'b' then
      local life, top = mark % 65536, bit.rshift(mark, 16)
      -- The top three bits are 4 more than the colour, whose digit is 48 more.
      at = find(plan, 'life:' .. string.char(44 + bit.rshift(top, 5)), 1, true)
      if at then
        local a, b, form, tokens = match(plan, '(%d+):(%d+):(%d+)=(%d+)', at + 7)
        if (bit.rshift((a * life + b) % 2 ^ 32, 27) + form) % 32 == top % 32 then
          column, prefix = tokens, struct.pack('>I3', mark)
        end
      end
    end
  end
  return {key = key, plan = plan, role = role, ttl = ttl, head = head, owner = owner, mark = mark,
    name = name, born = born, column = column, prefix = prefix, changed = 0, ended = ended,
    lost = not column and not born and head ~= ''}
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
  local first = #KEYS + 2 + (sketch.column - 1) * size
  local last = first + size - 1
  -- Lua passes at most 8,000 arguments at once.
  for from = first, last, 4000 do
    local values, to = ARGV, math.min(from + 3999, last)
    -- The server module takes pFADd for tokens, and refuses it on a key that holds identifiers.
    if sketch.mark == 0 and sketch.role == 'k' and (from > first or not sketch.born)
      and match(sketch.plan, 'plain=') then
      command = 'PFADD'
    end
    local start = from
    if sketch.prefix then
      values = {}
      for at = from, to do
        values[at - from + 1] = sketch.prefix .. ARGV[at]
      end
      start, to = 1, #values
    end
    if call(command, key, unpack(values, start, to)) > 0 then
      sketch.changed = 1
    end
  end
  if sketch.role == 'b' and (sketch.born or owner.changed > 0) then
    stamp(key, bit.bxor(sketch.mark, seal(call('GETRANGE', owner.key, '0', '63'))))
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
  for i = 1, #KEYS do
    local sketch = inspect(KEYS[i], ARGV[i], owner)
    sketches[i], owner = sketch, (i == 1 or sketch.role == 'a') and sketch or owner
    local unfed = sketch.lost or sketch == owner and not sketch.column
    if unfed and find(ARGV[1], ' partial', 1, true) then
      error('HLLGUARD STALE', 0)
    end
  end
  for i = 1, #KEYS do
    local sketch = sketches[i]
    local step = sketch.role ~= 'k' and feed_companion or sketch.column and feed or refuse
    step(sketch)
    report = report .. ' ' .. (sketch.lost and 'lost' or sketch.column and sketch.name or 'none')
  end
  local changed = sketches[1].changed
  return find(ARGV[1], ' report', 1, true) and (changed > 0 and '1' or '0') .. report or changed
end

-- Clients act on an error's first word, such as READONLY, so it must not be wrapped.
local done, reply = pcall(add)
return done and reply or {err = reply:gsub('^@.-%d: %-?', '')}
