--- :checkhealth preadmit
local M = {}

local health = vim.health

---@param config vim.lsp.Config
local function check_program(config)
  local cmd = config.cmd
  if type(cmd) ~= 'table' then
    return health.info('cmd is a function, so the program was not checked')
  end
  if vim.fn.executable(cmd[1]) == 0 then
    return health.error(cmd[1] .. ' was not found', {
      'Put preadmit on your PATH, or name it:',
      "vim.lsp.config('preadmit', { cmd = { '/path/to/preadmit', 'lsp' } })",
    })
  end
  local run = vim.system({ cmd[1], 'version' }, { text = true }):wait(10000)
  if run.code == 0 then
    health.ok(('%s: %s'):format(vim.fn.exepath(cmd[1]), vim.trim(run.stdout)))
  else
    health.error(('%s does not run: %s'):format(cmd[1], vim.trim(run.stderr)))
  end
end

local function check_clients()
  local clients = vim.lsp.get_clients({ name = 'preadmit' })
  if #clients == 0 then
    health.warn('the server is not running', "Call vim.lsp.enable('preadmit') and open a YAML file.")
  end
  for _, client in ipairs(clients) do
    health.ok('the server is running in ' .. (client.root_dir or 'no workspace folder'))
  end
end

function M.check()
  health.start('preadmit')
  if vim.fn.has('nvim-0.11') == 0 then
    return health.error('Neovim 0.11 or later is needed')
  end
  local config = vim.lsp.config.preadmit
  check_program(config)
  check_clients()
  if vim.tbl_get(config, 'settings', 'preadmit', 'allowPrograms') then
    health.info('the server may start git, helm and kustomize')
  else
    health.info('the server may not start git, helm or kustomize (:help preadmit-settings)')
  end
end

return M
