--- Adds lenses and the :Preadmit command to the language server. See :help preadmit.
local M = {}

--- Called by lsp/preadmit.lua, so nothing is loaded before vim.lsp.enable('preadmit').
--- It uses an autocommand because a user's own on_attach would replace ours.
function M.setup()
  vim.api.nvim_create_autocmd('LspAttach', {
    group = vim.api.nvim_create_augroup('preadmit', {}),
    callback = function(event)
      local client = vim.lsp.get_client_by_id(event.data.client_id)
      if client and client.name == 'preadmit' then
        require('preadmit.go').keep_to_markers(client)
        require('preadmit.server').take_commands(client)
        require('preadmit.lenses').attach(event.buf)
      end
    end,
  })
  vim.api.nvim_create_user_command('Preadmit', function(call)
    require('preadmit.command').run(call.fargs)
  end, {
    nargs = '+',
    desc = 'Run admission tests, show values, or switch the Kubernetes version',
    complete = function(lead, line)
      return require('preadmit.command').complete(lead, line)
    end,
  })
end

return M
