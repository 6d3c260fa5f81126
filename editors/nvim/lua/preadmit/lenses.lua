--- Keeps code lenses on the screen and up to date.
local M = {}

local codelens = vim.lsp.codelens

--- Neovim 0.12 follows edits by itself; 0.11 must be told each time.
local follows_edits = codelens.enable ~= nil

---@param bufnr integer
function M.attach(bufnr)
  if follows_edits then
    codelens.enable(true, { bufnr = bufnr })
    return
  end
  local group = vim.api.nvim_create_augroup('preadmit.lenses.' .. bufnr, {})
  vim.api.nvim_create_autocmd({ 'TextChanged', 'InsertLeave' }, {
    group = group,
    buffer = bufnr,
    callback = function()
      codelens.refresh({ bufnr = bufnr })
    end,
  })
  codelens.refresh({ bufnr = bufnr })
end

--- Answers the server's word that test results have changed.
---@type lsp.Handler
function M.on_refresh(_, _, context)
  local client = assert(vim.lsp.get_client_by_id(context.client_id))
  for bufnr in pairs(client.attached_buffers) do
    if not follows_edits then
      codelens.refresh({ bufnr = bufnr })
    elseif codelens.is_enabled({ bufnr = bufnr }) then
      -- Neovim 0.12's own handler ignores a refresh once the buffer has been edited.
      codelens.enable(false, { bufnr = bufnr })
      codelens.enable(true, { bufnr = bufnr })
    end
  end
  return vim.NIL
end

return M
