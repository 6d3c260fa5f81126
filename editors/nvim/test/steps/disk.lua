-- The steps about files that move, break, or lie outside the workspace. They have a repository, and so a server, of their own.

---@param s table The helpers of scenario.lua.
return function(s)
  local top = vim.fn.tempname()
  local folder = top .. '/stranger'
  local template = s.plugin .. '/../../lsp/testdata/'
  vim.fn.mkdir(folder, 'p')
  for name in vim.fs.dir(template .. 'workspace') do
    assert(vim.uv.fs_copyfile(template .. 'workspace/' .. name, folder .. '/' .. name))
  end

  ---@param command string
  local function git(command)
    local line = 'git -c user.name=test -c user.email=test@example.com ' .. command
    s.equal(vim.system(vim.split(line, ' '), { cwd = folder }):wait().code, 0)
  end

  ---@param name string
  ---@return integer bufnr
  local function open(name)
    vim.cmd('silent edit ' .. vim.fn.fnameescape(folder .. '/' .. name))
    s.until_equal(function()
      return #vim.lsp.get_clients({ bufnr = 0 })
    end, 1)
    return vim.api.nvim_get_current_buf()
  end

  ---@return string[]
  local function listed()
    local answer = assert(vim.lsp.get_clients({ bufnr = 0 })[1]:request_sync('preadmit/tests', vim.empty_dict(), 30000))
    return vim.tbl_map(function(file)
      return vim.fs.basename(file.uri)
    end, answer.result.files)
  end

  --- Gives a function that lists the messages since now.
  ---@return fun(): string[]
  local function said_since()
    local count = #s.messages
    return function()
      return vim.list_slice(s.messages, count + 1)
    end
  end

  git('init')
  git('add .')
  git('commit --no-gpg-sign -m test')
  open('web.yaml')
  local tests = open('replicas.test.yaml')
  local policy = open('replicas.yaml')
  s.see(s.lenses, '✓ 3 passed')

  s.step('an open fixture that git removes is gone, until it is restored', function()
    git('rm web.yaml')
    s.see(s.underlined(tests), 'invalid-test: web.yaml')
    s.see(s.lenses, '✗ 3 of 3 failed')
    git('stash')
    s.until_equal(s.underlined(tests), {})
    s.see(s.lenses, '✓ 3 passed')
  end)

  s.step('an open test that git moves is listed once', function()
    git('mv replicas.test.yaml moved.test.yaml')
    s.until_equal(listed, { 'moved.test.yaml' })
    git('reset --hard')
    s.until_equal(listed, { 'replicas.test.yaml' })
  end)

  s.step('a hidden buffer gives way to a change on disk that keeps size and time', function()
    local path = folder .. '/web.yaml'
    local time = assert(vim.uv.fs_stat(path)).mtime
    local text = table.concat(vim.fn.readfile(path), '\n'):gsub('replicas: 3', 'replicas: 9')
    vim.fn.writefile(vim.split(text, '\n'), path)
    assert(vim.uv.fs_utime(path, time.sec + time.nsec / 1e9, time.sec + time.nsec / 1e9))
    s.see(s.lenses, '✗ 1 of 3 failed')
  end)

  s.step("a stray brace in a test shows in its policy's lens, which leads to it", function()
    vim.api.nvim_buf_set_lines(tests, -1, -1, true, { '}' })
    local said = said_since()
    s.click('name: safe-deployments', '✗ a test file cannot run')
    s.see(said, 'preadmit: a test file cannot run: replicas.test.yaml:')
    s.until_equal(vim.api.nvim_get_current_buf, tests)
    s.equal(#said(), 1)
  end)

  s.step('a command that fails says so once, in plain words', function()
    local said = said_since()
    local command = { title = '', command = 'preadmit.writeTests', arguments = { { uri = vim.uri_from_bufnr(policy) } } }
    vim.lsp.get_clients({ bufnr = 0 })[1]:exec_cmd(command)
    s.until_equal(said, { 'preadmit: replicas.test.yaml exists already, and is left as it is' })
  end)

  s.step('so does a rename that is refused', function()
    open('replicas.yaml')
    s.go('containers.all')
    local said = said_since()
    vim.lsp.buf.rename('no name')
    s.see(said, 'preadmit: ')
    assert(#said() == 1 and not said()[1]:find('%-32%d+'), vim.inspect(said()))
  end)

  s.step('a CRD outside the workspace is read only after :Preadmit trust', function()
    assert(vim.uv.fs_copyfile(template .. 'manifests/kiln-crd.yaml', top .. '/kiln-crd.yaml'))
    assert(vim.uv.fs_copyfile(template .. 'manifests/studio.yaml', folder .. '/studio.yaml'))
    vim.fn.writefile({ 'schemas: [../kiln-crd.yaml]' }, folder .. '/.preadmit.yaml')
    local settings = open('.preadmit.yaml')
    s.until_equal(s.underlined(settings), { 'not-checked: ../kiln-crd.yaml' })
    open('studio.yaml')
    local answer = vim.lsp.buf_request_sync(0, 'textDocument/codeLens', { textDocument = { uri = vim.uri_from_bufnr(0) } }, 30000)
    s.equal(select(2, next(answer)).result or {}, {})
    vim.cmd('Preadmit trust')
    s.see(s.lenses, '✓ admitted by its CRD')
    s.until_equal(s.underlined(settings), {})
  end)

  local client = vim.lsp.get_clients({ bufnr = 0 })[1]
  for bufnr in pairs(vim.deepcopy(client.attached_buffers)) do
    vim.cmd.bwipeout({ args = { bufnr }, bang = true })
  end
  client:stop()
  s.until_equal(function()
    return vim.lsp.get_client_by_id(client.id) == nil
  end, true)
end
