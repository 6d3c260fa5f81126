--- Keeps the server to the markers of Go buffers, and out of the way of gopls.
local M = {}

---@param line string
---@return boolean
local function is_marker(line)
  return vim.iter({ '+kubebuilder:validation:', '+kubebuilder:object:root', 'XValidation', '+k8s:immutable' }):any(function(word)
    return line:lower():find(word:lower(), 1, true) ~= nil
  end)
end

---@param bufnr integer
---@return boolean
local function has_marker(bufnr)
  return is_marker(table.concat(vim.api.nvim_buf_get_lines(bufnr, 0, -1, true), '\n'))
end

--- Attaches to a Go buffer only once it has a marker. The root is left to `root_markers`.
---@param bufnr integer
---@param attach fun(root_dir?: string)
function M.root_dir(bufnr, attach)
  if vim.bo[bufnr].filetype ~= 'go' or has_marker(bufnr) then
    return attach()
  end
  vim.api.nvim_create_autocmd({ 'InsertLeave', 'BufWritePost' }, {
    group = vim.api.nvim_create_augroup('preadmit.go.' .. bufnr, {}),
    buffer = bufnr,
    callback = function()
      if has_marker(bufnr) then
        vim.api.nvim_del_augroup_by_name('preadmit.go.' .. bufnr)
        attach()
      end
    end,
  })
end

--- Neovim asks each client in turn for these, and tells the user of every one that has no answer.
local asked_in_turn = { 'textDocument/rename', 'textDocument/prepareRename', 'textDocument/documentSymbol' }

--- Makes a client decline those in Go, but for a rename on a marker's line.
---@param client vim.lsp.Client
function M.keep_to_markers(client)
  local supports = require('vim.lsp.client').supports_method
  ---@param method string
  ---@param bufnr? integer
  function client:supports_method(method, bufnr)
    local is_go = vim.list_contains(asked_in_turn, method) and vim.bo[type(bufnr) == 'number' and bufnr or 0].filetype == 'go'
    if is_go and (method == 'textDocument/documentSymbol' or not is_marker(vim.api.nvim_get_current_line())) then
      return false
    end
    return supports(self, method, bufnr)
  end
end

return M
