require('preadmit').setup()

---@type vim.lsp.Config
return {
  cmd = { 'preadmit', 'lsp' },
  filetypes = { 'yaml', 'helm', 'json', 'go' },
  root_dir = require('preadmit.go').root_dir,
  root_markers = { '.preadmit.yaml', '.git' },
  capabilities = { workspace = { codeLens = { refreshSupport = true } } },
  handlers = {
    ['workspace/codeLens/refresh'] = require('preadmit.lenses').on_refresh,
    ['textDocument/rename'] = require('preadmit.server').on_rename,
  },
  commands = { ['preadmit.showValues'] = require('preadmit.values').on_command },
  -- Neovim draws hints of any length.
  settings = { preadmit = { inlayHints = { maximumLength = 0 } } },
  -- Sent at once, so that the first test run already obeys them.
  before_init = function(params, config)
    params.initializationOptions = config.settings and config.settings.preadmit
  end,
}
