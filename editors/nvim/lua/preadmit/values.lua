--- Shows one case's values beside a policy's expressions, as inlay hints.
local server = require('preadmit.server')

local M = {}

--- The buffers in which only this module turned inlay hints on.
---@type table<integer, true>
local turned_on = {}

---@param client vim.lsp.Client
---@param selection preadmit.Selection
function M.show(client, selection)
  local params = { command = 'preadmit.showValues', arguments = { selection } }
  ---@param uris string[] The files that have values.
  server.request(client, 'workspace/executeCommand', params, function(uris)
    for _, uri in ipairs(uris) do
      local bufnr = vim.uri_to_bufnr(uri)
      if not vim.lsp.inlay_hint.is_enabled({ bufnr = bufnr }) then
        turned_on[bufnr] = true
        vim.lsp.inlay_hint.enable(true, { bufnr = bufnr })
      end
    end
  end)
end

---@param client vim.lsp.Client
function M.hide(client)
  server.request(client, 'workspace/executeCommand', { command = 'preadmit.hideValues' })
  for bufnr in pairs(turned_on) do
    if vim.api.nvim_buf_is_valid(bufnr) then
      vim.lsp.inlay_hint.enable(false, { bufnr = bufnr })
    end
  end
  turned_on = {}
end

--- Runs the "show values" lens or code action.
---@param command lsp.Command
---@param context lsp.HandlerContext
function M.on_command(command, context)
  local selection = command.arguments[1] --[[@as preadmit.Selection]]
  M.show(assert(vim.lsp.get_client_by_id(context.client_id)), selection)
end

return M
