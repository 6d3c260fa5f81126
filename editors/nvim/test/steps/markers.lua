-- The steps about Go markers, beside a real gopls. scenario.lua runs them, with its helpers.

return function(s)
  local root = s.folder .. '/operator'
  assert(vim.system({ 'cp', '-R', s.plugin .. '/../../lsp/testdata/operator', root }):wait().code == 0)
  vim.lsp.config('gopls', { cmd = { 'gopls' }, cmd_env = { GOPROXY = 'off' }, filetypes = { 'go' }, root_markers = { 'go.mod' } })
  vim.lsp.enable('gopls')

  local function clients()
    local names = vim.tbl_map(function(client)
      return client.name
    end, vim.lsp.get_clients({ bufnr = 0 }))
    table.sort(names)
    return names
  end

  local function open(name, attached)
    vim.cmd('silent edit ' .. vim.fn.fnameescape(root .. '/' .. name))
    s.until_equal(clients, attached)
    return vim.api.nvim_get_current_buf()
  end

  -- The answers at the cursor, by the name of each server that has one.
  local function answers(method)
    local all = {}
    for _, client in ipairs(vim.lsp.get_clients({ bufnr = 0, method = method })) do
      local result = assert(client:request_sync(method, vim.lsp.util.make_position_params(0, client.offset_encoding), 60000, 0)).result
      all[client.name] = result and not vim.tbl_isempty(result.items or result) and vim.inspect(result) or nil
    end
    return all
  end

  s.step('a Go file is left to gopls until it has a marker', function()
    open('api/v1/colour.go', { 'gopls' })
    vim.fn.append(2, '// +kubebuilder:validation:XValidation:rule="self.oxide != \'lead\'"')
    vim.api.nvim_exec_autocmds('InsertLeave', { buffer = 0 })
    s.until_equal(clients, { 'gopls', 'preadmit' })
    vim.cmd('bdelete!')
  end)

  local types = open('api/v1/glaze_types.go', { 'gopls', 'preadmit' })
  local function underlined()
    return vim.tbl_filter(function(mark)
      return mark:match('^%l+%-%l+:')
    end, s.underlined(types)())
  end

  s.step("a typo in a marker is underlined exactly, and a quick fix fixes it", function()
    s.see(s.lenses, '✓ 2 passed')
    s.replace('self.coats', 'self.caots')
    s.until_equal(underlined, { 'unknown-field: caots' })
    s.go('caots')
    s.choose('Change to `coats`')
    vim.lsp.buf.code_action()
    s.until_equal(underlined, {})
  end)

  s.step('inside a marker we answer, and outside it gopls alone does', function()
    s.go('coats <=')
    assert(answers('textDocument/hover').preadmit:find('How often the pot is dipped', 1, true))
    assert(answers('textDocument/completion').preadmit:find('colours', 1, true))
    s.see(function()
      return vim.tbl_map(function(token)
        return token.type
      end, vim.lsp.semantic_tokens.get_at_pos() or {})
    end, 'property')
    vim.lsp.buf.definition()
    s.see(function()
      return { vim.api.nvim_get_current_line() }
    end, 'Coats int32')
    for _, method in ipairs({ 'hover', 'definition', 'documentSymbol' }) do
      s.until_equal(function()
        return vim.tbl_keys(answers('textDocument/' .. method))
      end, { 'gopls' })
    end
    assert(#vim.lsp.get_clients({ bufnr = 0, method = 'textDocument/rename' }) == 1)
  end)

  s.step("saving a weakened marker turns the CRD's test red", function()
    s.replace('<= 3', '<= 30')
    vim.cmd('silent write')
    s.see(s.lenses, '✗ 1 of 2 failed')
    s.see(underlined, 'test-failed')
  end)

  vim.lsp.enable('gopls', false)
end
