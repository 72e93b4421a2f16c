-- Every change to a Redis store, each as one atomic step. KEYS[1] is the prefix, and ARGV[1] names the operation.
--
--   entry:<id>          hash of the entry; Redis itself expires it
--   held                hash: id -> the entry's size and the sets that list it, which outlives the entry until a sweep
--   partition:<digest>  ids by write number
--   label:<label>       ids
--   expiry, used        ids by expiry time, and by last use
--   counters            hash
local prefix = KEYS[1]
local held, expiry, used, counters = prefix .. 'held', prefix .. 'expiry', prefix .. 'used', prefix .. 'counters'

-- Counted from the server's clock, so that readers' cursors stay good after the data is flushed.
local function tick()
  local time = redis.call('TIME')
  local last = tonumber(redis.call('GET', prefix .. 'tick') or 0)
  local number = string.format('%.0f', math.max(last + 1, time[1] * 1000000 + time[2]))
  redis.call('SET', prefix .. 'tick', number)
  return number
end

local function remove(id)
  redis.call('ZREM', expiry, id)
  redis.call('ZREM', used, id)
  local record = redis.call('HGET', held, id)
  if record then
    record = cjson.decode(record)
    redis.call('ZREM', prefix .. 'partition:' .. record.partition, id)
    for _, label in ipairs(record.labels) do redis.call('SREM', prefix .. 'label:' .. label, id) end
    redis.call('HINCRBY', counters, 'bytes', 0 - record.size)
    redis.call('HDEL', held, id)
  end
  return redis.call('DEL', prefix .. 'entry:' .. id)
end

local operations = {}

function operations.put(id, record, body, listing, vector, now, expires_at, ttl_ms, max_entries, max_bytes)
  local written = tick() -- the first write, so that a full server refuses before anything has changed
  for _, old in ipairs(redis.call('ZRANGEBYSCORE', expiry, '-inf', now, 'LIMIT', 0, 100)) do remove(old) end
  remove(id)
  redis.call('HSET', prefix .. 'entry:' .. id, 'body', body, 'listing', listing, 'vector', vector)
  if ttl_ms ~= '' then redis.call('PEXPIRE', prefix .. 'entry:' .. id, ttl_ms) end
  redis.call('HSET', held, id, record)
  record = cjson.decode(record)
  redis.call('ZADD', prefix .. 'partition:' .. record.partition, written, id)
  for _, label in ipairs(record.labels) do redis.call('SADD', prefix .. 'label:' .. label, id) end
  redis.call('ZADD', expiry, expires_at, id)
  redis.call('ZADD', used, written, id)
  redis.call('HINCRBY', counters, 'bytes', record.size)
  while true do
    local entries, bytes = redis.call('ZCARD', used), tonumber(redis.call('HGET', counters, 'bytes'))
    if entries <= 1 or (entries <= tonumber(max_entries) and bytes <= tonumber(max_bytes)) then return end
    remove(redis.call('ZRANGE', used, 0, 0)[1])
  end
end

function operations.delete(...)
  local removed = 0
  for _, id in ipairs({...}) do removed = removed + remove(id) end
  return removed
end

function operations.count(amounts, ...)
  for name, amount in pairs(cjson.decode(amounts)) do redis.call('HINCRBYFLOAT', counters, name, amount) end
  for _, id in ipairs({...}) do redis.call('ZADD', used, 'XX', tick(), id) end
end

return operations[ARGV[1]](unpack(ARGV, 2))
