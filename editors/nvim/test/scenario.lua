-- Drives Neovim through a session with the preadmit on PATH.
-- From the repository's root: nvim --clean --headless -l editors/nvim/test/scenario.lua

local plugin = vim.fn.fnamemodify(arg[0], ':p:h:h')
local template = plugin .. '/../../lsp/testdata/workspace'
local folder = vim.fn.tempname() .. ' café'
vim.fn.mkdir(folder .. '/.git', 'p')
for name in vim.fs.dir(template) do
  assert(vim.uv.fs_copyfile(template .. '/' .. name, folder .. '/' .. name))
end

local messages = {}
vim.notify = function(message)
  table.insert(messages, message)
end
vim.lsp.handlers['window/showMessage'] = function(_, params)
  table.insert(messages, params.message)
end
vim.o.swapfile = false
vim.opt.runtimepath:prepend(plugin)
vim.lsp.enable('preadmit')

local function step(name, run)
  run()
  io.stdout:write('ok  ', name, '\n')
end

local function equal(got, want)
  assert(vim.deep_equal(got, want), ('got %s, want %s'):format(vim.inspect(got), vim.inspect(want)))
end

-- Waits until one of the strings that get() returns contains the text.
local function see(get, text)
  local found = vim.wait(30000, function()
    return table.concat(get(), '\n'):find(text, 1, true) ~= nil
  end, 10)
  assert(found, ('no %q in %s'):format(text, vim.inspect(get())))
end

local function until_equal(get, want)
  vim.wait(30000, function()
    return vim.deep_equal(get(), want)
  end, 10)
  equal(get(), want)
end

local function open(name)
  vim.cmd('silent edit ' .. vim.fn.fnameescape(folder .. '/' .. name))
  assert(vim.wait(30000, function()
    return #vim.lsp.get_clients({ bufnr = 0 }) == 1
  end, 10))
  return vim.api.nvim_get_current_buf()
end

-- Puts the cursor at the start of the text, and returns its place.
local function go(text)
  for row, line in ipairs(vim.api.nvim_buf_get_lines(0, 0, -1, true)) do
    local column = line:find(text, 1, true)
    if column then
      vim.api.nvim_win_set_cursor(0, { row, column - 1 })
      return row - 1, column - 1
    end
  end
  error('the buffer has no ' .. text)
end

local function replace(old, new)
  local row, column = go(old)
  vim.api.nvim_buf_set_text(0, row, column, row, column + #old, { new })
  -- A script has no main loop to fire this.
  vim.api.nvim_exec_autocmds('TextChanged', { buffer = 0 })
end

-- Errors and warnings, each as its code and the text that it underlines.
local function underlined(bufnr)
  return function()
    return vim.tbl_map(function(d)
      return d.code .. ': ' .. vim.api.nvim_buf_get_text(bufnr, d.lnum, d.col, d.end_lnum, d.end_col, {})[1]
    end, vim.diagnostic.get(bufnr, { severity = { min = vim.diagnostic.severity.WARN } }))
  end
end

local function lenses()
  local shown = vim.lsp.codelens.enable and vim.lsp.codelens.get({ bufnr = 0 }) or vim.lsp.codelens.get(0)
  return vim.tbl_map(function(item)
    return (item.lens or item).command.title
  end, shown)
end

local function choose(title)
  vim.ui.select = function(items, options, on_choice)
    for _, item in ipairs(items) do
      if options.format_item(item):find(title, 1, true) then
        return on_choice(item)
      end
    end
    error(('no %q in %s'):format(title, vim.inspect(vim.tbl_map(options.format_item, items))))
  end
end

local function click(line, title)
  see(lenses, title)
  go(line)
  choose(title)
  vim.lsp.codelens.run()
end

local function lines()
  return vim.api.nvim_buf_get_lines(0, 0, -1, true)
end

local function said()
  return messages
end

local function quickfix()
  return vim.tbl_map(function(item)
    return ('%s:%d %s'):format(vim.fs.basename(vim.fn.bufname(item.bufnr)), item.lnum, item.text)
  end, vim.fn.getqflist())
end

local function hints()
  return vim.tbl_map(function(item)
    return item.inlay_hint.label
  end, vim.lsp.inlay_hint.get({ bufnr = 0 }))
end

local tests = open('replicas.test.yaml')
local policy = open('replicas.yaml')

step('a policy shows its results, coverage and cost', function()
  see(lenses, '✓ 3 passed')
  see(lenses, 'coverage 100%')
  see(lenses, 'cost ')
  equal(underlined(policy)(), {})
end)

step('a typo in a folded block, after an emoji, is underlined exactly', function()
  replace('object.spec.replicas', "object.kind == '🚀' || object.spec.replcas")
  until_equal(underlined(policy), { 'unknown-field: replcas' })
end)

step('a quick fix fixes it', function()
  go('replcas')
  choose('replicas')
  vim.lsp.buf.code_action()
  see(lines, "'🚀' || object.spec.replicas <= 5")
  until_equal(underlined(policy), {})
  replace("object.kind == '🚀' || ", '')
end)

step('completion offers the fields of a Deployment', function()
  go('replicas <=')
  local params = vim.lsp.util.make_position_params(0, 'utf-8')
  local _, answer = next(vim.lsp.buf_request_sync(0, 'textDocument/completion', params, 30000))
  local labels = vim.tbl_map(function(item)
    return item.label
  end, answer.result.items)
  assert(vim.list_contains(labels, 'minReadySeconds'), vim.inspect(labels))
end)

step('hover documents a field', function()
  go('replicas <=')
  vim.lsp.buf.hover()
  see(function()
    local window = vim.b[policy].lsp_floating_preview
    return window and vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, true) or {}
  end, 'Number of desired pods')
  vim.cmd('fclose!')
end)

step('saving a weakened policy turns its test red', function()
  replace('<= 5', '<= 50')
  vim.cmd('silent write')
  see(underlined(tests), 'test-failed')
  see(underlined(policy), 'test-failed')
  see(lenses, '✗ 1 of 3 failed')
end)

step(':Preadmit test fills the quickfix list', function()
  vim.cmd('Preadmit test')
  see(said, '2 passed, 1 failed')
  see(quickfix, 'replicas.test.yaml:')
  see(quickfix, 'six replicas are too many')
end)

step("a case's values show beside the expressions", function()
  open('replicas.test.yaml')
  click('name: six replicas', 'Show values')
  until_equal(vim.api.nvim_get_current_buf, policy)
  see(hints, '(6)')
  vim.cmd('Preadmit hide-values')
  until_equal(hints, {})
end)

step('a lens runs the tests on unsaved text, and they turn green', function()
  replace('<= 50', '<= 5')
  see(lenses, 'edited since')
  click('name: safe-deployments', '✗ 1 of 3 failed')
  see(lenses, '✓ 3 passed')
  until_equal(underlined(tests), {})
  vim.cmd('silent write')
end)

step(':Preadmit test-case runs one case and empties the quickfix list', function()
  open('replicas.test.yaml')
  go('replicas: 6')
  vim.cmd('Preadmit test-case')
  see(said, '1 passed, 0 failed')
  equal(quickfix(), {})
end)

step('a fixture that changes on disk is noticed', function()
  local path = folder .. '/web.yaml'
  local text = table.concat(vim.fn.readfile(path), '\n'):gsub('replicas: 3', 'replicas: 30')
  vim.fn.writefile(vim.split(text, '\n'), path)
  see(lenses, '✗ 1 of 3 failed')
end)

step('a code action accepts the result', function()
  see(underlined(tests), 'test-failed')
  go('expect: allow')
  choose('Expect the actual result')
  vim.lsp.buf.code_action()
  until_equal(function()
    return vim.list_contains(lines(), '    expect: allow')
  end, false)
  vim.cmd('silent write')
  see(lenses, '✓ 3 passed')
end)

step(':Preadmit version switches the target', function()
  open('replicas.yaml')
  replace('object.spec.replicas <= 5', '[1].all(i, n, object.spec.replicas <= 5)')
  vim.cmd('Preadmit version 1.30')
  see(underlined(policy), 'needs-version')
  vim.cmd('Preadmit version 1.33-1.37')
  until_equal(underlined(policy), {})
  vim.cmd('Preadmit version 1.32-1.37')
  see(underlined(policy), 'needs-version')
  vim.cmd('Preadmit version default')
  until_equal(underlined(policy), {})
  vim.cmd('edit!')
end)

step('a lens writes a first test file', function()
  assert(os.remove(folder .. '/replicas.test.yaml'))
  vim.cmd.bwipeout({ args = { tests }, bang = true })
  click('name: safe-deployments', 'Write a first test')
  see(lines, 'kind: AdmissionTest')
  see(lenses, 'passed')
end)

step('a lens adds the cases that a new rule needs', function()
  vim.cmd.edit(folder .. '/replicas.yaml')
  see(lenses, 'coverage 100%') -- and no longer the lenses of the deleted test
  local line = vim.fn.search('^  validations:', 'w')
  vim.fn.append(line, "    - expression: object.metadata.name != 'reserved'")
  vim.cmd.write()
  click('name: safe-deployments', 'Add missing cases')
  see(lines, 'metadata.name reserved')
  vim.cmd.write()
end)

step('a lens says how a saved policy differs from HEAD, and shows the request', function()
  for _, command in ipairs({ 'init', 'add .', '-c user.name=test -c user.email=test@example.com commit --no-gpg-sign -m test' }) do
    equal(vim.system(vim.split('git ' .. command, ' '), { cwd = folder }):wait().code, 0)
  end
  open('replicas.yaml')
  local client = vim.lsp.get_clients({ bufnr = 0 })[1]
  client.settings = vim.tbl_deep_extend('force', client.settings, { preadmit = { allowPrograms = true } })
  client:notify('workspace/didChangeConfiguration', { settings = client.settings })
  replace('object.spec.replicas <= 5', 'object.spec.replicas <= 3')
  vim.cmd.write()
  click('name: safe-deployments', 'stricter than HEAD')
  see(lines, 'replicas: 4')
end)

local helpers = {
  plugin = plugin, folder = folder, step = step, open = open, go = go, replace = replace, choose = choose, click = click,
  see = see, until_equal = until_equal, lenses = lenses, underlined = underlined, equal = equal, lines = lines, messages = messages,
}
for name in vim.fs.dir(plugin .. '/test/steps') do
  dofile(plugin .. '/test/steps/' .. name)(helpers)
end

step(':checkhealth and :help work', function()
  vim.cmd('silent checkhealth preadmit')
  see(lines, 'the server is running in ' .. folder)
  assert(not table.concat(lines()):find('ERROR'), table.concat(lines(), '\n'))
  vim.cmd.helptags(plugin .. '/doc')
  vim.cmd.help(':Preadmit')
  see(lines, 'test-all')
end)
