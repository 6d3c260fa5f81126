--- The server's custom protocol, as docs/protocol.md describes it.
local M = {}

---@class preadmit.Failure
---@field message string
---@field location lsp.Location
---@field related? lsp.DiagnosticRelatedInformation[]

---@class preadmit.Result
---@field status 'pass'|'fail'|'invalid'
---@field failures? preadmit.Failure[]

---@class preadmit.Case
---@field name string
---@field range lsp.Range
---@field result? preadmit.Result

---@class preadmit.TestFile
---@field uri string
---@field cases preadmit.Case[]
---@field errors? preadmit.Failure[]

---@class preadmit.Tests
---@field files preadmit.TestFile[]

---@class preadmit.Selection
---@field uri string
---@field cases? string[]

---@class preadmit.Status
---@field kubernetesVersion string
---@field kubernetesVersions string[]

---@param message string
---@param level? integer One of vim.log.levels.
function M.notify(message, level)
  vim.notify('preadmit: ' .. message, level or vim.log.levels.INFO)
end

--- Shows the server's own sentence. Neovim's handlers put the protocol's error code before it.
---@param err lsp.ResponseError
local function show_failure(err)
  if err.code ~= vim.lsp.protocol.ErrorCodes.RequestCancelled then
    M.notify(err.message, vim.log.levels.ERROR)
  end
end

--- Sends a request and hands its result to `on_result`. An error is shown to the user.
---@param client vim.lsp.Client
---@param method string
---@param params table
---@param on_result? fun(result: any)
function M.request(client, method, params, on_result)
  client:request(method, params, function(err, result)
    if err then
      show_failure(err)
    elseif on_result then
      on_result(result)
    end
  end)
end

--- Sends the commands of lenses and code actions through `request`, but for those that have a function already.
---@param client vim.lsp.Client
function M.take_commands(client)
  ---@param command lsp.Command
  local function execute(command)
    M.request(client, 'workspace/executeCommand', { command = command.command, arguments = command.arguments })
  end
  for _, name in ipairs(client.server_capabilities.executeCommandProvider.commands) do
    client.commands[name] = client.commands[name] or vim.lsp.commands[name] or execute
  end
end

--- Makes a rename, or says why the server refuses it.
---@type lsp.Handler
function M.on_rename(err, result, context)
  if err then
    return show_failure(err)
  end
  return vim.lsp.handlers['textDocument/rename'](err, result, context)
end

--- Calls `on_case` with the test case under the cursor.
---@param client vim.lsp.Client
---@param on_case fun(selection: preadmit.Selection)
function M.case_at_cursor(client, on_case)
  local uri, line = vim.uri_from_bufnr(0), vim.fn.line('.') - 1
  ---@param tests preadmit.Tests
  M.request(client, 'preadmit/tests', { uri = uri }, function(tests)
    for _, file in ipairs(tests.files) do
      for _, case in ipairs(file.cases) do
        if case.range.start.line <= line and line <= case.range['end'].line then
          return on_case({ uri = uri, cases = { case.name } })
        end
      end
    end
    M.notify('the cursor is not in a test case', vim.log.levels.WARN)
  end)
end

return M
