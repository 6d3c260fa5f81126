--- The :Preadmit command.
local quickfix = require('preadmit.quickfix')
local server = require('preadmit.server')
local values = require('preadmit.values')

local M = {}

---@return vim.lsp.Client?
local function current_client()
  return vim.lsp.get_clients({ name = 'preadmit', bufnr = 0 })[1]
    or vim.lsp.get_clients({ name = 'preadmit' })[1]
end

--- Changes some settings until the server stops.
---@param client vim.lsp.Client
---@param settings table
local function configure(client, settings)
  client.settings = vim.tbl_deep_extend('force', client.settings, { preadmit = settings })
  client:notify('workspace/didChangeConfiguration', { settings = client.settings })
end

---@param client vim.lsp.Client
---@param version? string
local function target_version(client, version)
  ---@param status preadmit.Status
  server.request(client, 'preadmit/status', { uri = vim.uri_from_bufnr(0) }, function(status)
    local choices = table.concat(status.kubernetesVersions, ', ')
    local function known(one)
      return vim.list_contains(status.kubernetesVersions, one)
    end
    local first, last = (version or ''):match('^(.+)%-(.+)$')
    if not version then
      server.notify(('checking for Kubernetes %s (%s)'):format(status.kubernetesVersion, choices))
    elseif version == 'default' or known(version) or (known(first) and known(last)) then
      configure(client, { kubernetesVersion = version == 'default' and '' or version })
    else
      server.notify(('no version %s: use default, a range, %s'):format(version, choices), vim.log.levels.ERROR)
    end
  end)
end

---@type table<string, fun(client: vim.lsp.Client, argument?: string)>
local subcommands = {
  test = function(client)
    quickfix.run(client, { uri = vim.uri_from_bufnr(0) })
  end,
  ['test-all'] = function(client)
    quickfix.run(client)
  end,
  ['test-case'] = function(client)
    server.case_at_cursor(client, function(selection)
      quickfix.run(client, selection)
    end)
  end,
  values = function(client)
    server.case_at_cursor(client, function(selection)
      values.show(client, selection)
    end)
  end,
  ['hide-values'] = values.hide,
  init = function(client)
    server.request(client, 'workspace/executeCommand', {
      command = 'preadmit.writeTests',
      arguments = { { uri = vim.uri_from_bufnr(0) } },
    })
  end,
  trust = function(client)
    configure(client, { trustWorkspace = true })
    server.notify('files outside the workspace are read until the server stops')
  end,
  version = target_version,
}

---@return string[]
local function names()
  local list = vim.tbl_keys(subcommands)
  table.sort(list)
  return list
end

---@param words string[]
function M.run(words)
  local subcommand, client = subcommands[words[1]], current_client()
  if not subcommand then
    local message = ('no command %s: use %s'):format(words[1], table.concat(names(), ', '))
    server.notify(message, vim.log.levels.ERROR)
  elseif not client then
    server.notify('the server is not running: see :checkhealth preadmit', vim.log.levels.ERROR)
  else
    subcommand(client, words[2])
  end
end

---@param lead string The word being typed.
---@param line string The whole command line.
---@return string[]
function M.complete(lead, line)
  if line:match('Preadmit%s+%S+%s') then
    return {}
  end
  return vim.tbl_filter(function(name)
    return vim.startswith(name, lead)
  end, names())
end

return M
