--- Runs tests into the quickfix list.
local server = require('preadmit.server')

local M = {}

local title = 'preadmit'

--- One entry for the message's first line, and plain lines for the rest of it.
---@param items vim.quickfix.entry[]
---@param client vim.lsp.Client
---@param location lsp.Location
---@param kind 'E'|'I'
---@param message string
local function append(items, client, location, kind, message)
  local lines = vim.split(message, '\n', { plain = true, trimempty = true })
  local place = vim.lsp.util.locations_to_items({ location }, client.offset_encoding)[1]
  table.insert(items, vim.tbl_extend('force', place, { type = kind, text = lines[1] }))
  for i = 2, #lines do
    table.insert(items, { text = lines[i], valid = 0 })
  end
end

---@param items vim.quickfix.entry[]
---@param client vim.lsp.Client
---@param prefix string
---@param failures? preadmit.Failure[]
local function append_failures(items, client, prefix, failures)
  for _, failure in ipairs(failures or {}) do
    append(items, client, failure.location, 'E', prefix .. failure.message)
    for _, related in ipairs(failure.related or {}) do
      append(items, client, related.location, 'I', related.message)
    end
  end
end

---@param client vim.lsp.Client
---@param tests preadmit.Tests
local function show(client, tests)
  local items, passed, failed, broken = {}, 0, 0, ''
  for _, file in ipairs(tests.files) do
    broken = file.errors and ', and a test file cannot run' or broken
    append_failures(items, client, '', file.errors)
    for _, case in ipairs(file.cases) do
      if case.result and case.result.status == 'pass' then
        passed = passed + 1
      elseif case.result then
        failed = failed + 1
        append_failures(items, client, case.name .. ': ', case.result.failures)
      end
    end
  end

  local replace = vim.fn.getqflist({ title = 0 }).title == title
  vim.fn.setqflist({}, replace and 'r' or ' ', { title = title, items = items })
  local window = vim.api.nvim_get_current_win()
  vim.cmd('botright cwindow')
  if vim.api.nvim_win_is_valid(window) then
    vim.api.nvim_set_current_win(window)
  end

  if #tests.files == 0 then
    server.notify('no tests found', vim.log.levels.WARN)
  else
    local level = #items == 0 and vim.log.levels.INFO or vim.log.levels.WARN
    server.notify(('%d passed, %d failed%s'):format(passed, failed, broken), level)
  end
end

---@param client vim.lsp.Client
---@param selection? preadmit.Selection Without one, every test of the workspace runs.
function M.run(client, selection)
  local params = selection and { tests = { selection } } or vim.empty_dict()
  server.request(client, 'preadmit/runTests', params, function(tests)
    show(client, tests)
  end)
end

return M
