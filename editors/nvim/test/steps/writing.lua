-- The steps about a policy's own keys, and about renaming. scenario.lua runs them, with its helpers.

return function(s)
  local template = s.plugin .. '/../../lsp/testdata/writing'
  vim.fn.mkdir(s.folder .. '/templates', 'p')
  for _, name in ipairs({ 'aliased.yaml', 'templates/built.yaml' }) do
    assert(vim.uv.fs_copyfile(template .. '/' .. name, s.folder .. '/' .. name))
  end

  ---Asks the server about the place after some text.
  ---@param method string
  ---@param text string
  ---@return {result: any, err: lsp.ResponseError?}
  local function ask(method, text)
    local row, column = s.go(text)
    local params = { textDocument = vim.lsp.util.make_text_document_params(), position = { line = row, character = column + #text } }
    return assert(vim.lsp.get_clients({ bufnr = 0 })[1]:request_sync(method, params, 30000, vim.api.nvim_get_current_buf()))
  end

  ---@param text string
  ---@return string[]
  local function offered(text)
    return vim.tbl_map(function(item)
      return item.label
    end, ask('textDocument/completion', text).result.items)
  end

  s.step("a policy's own keys and values are completed", function()
    s.open('aliased.yaml')
    s.replace('>= 2}', '>= 2, }')
    s.equal(offered('>= 2, '), { 'message', 'messageExpression', 'reason' })
    s.replace('>= 2, }', '>= 2, reason: }')
    s.equal(offered('reason: '), { 'Invalid', 'Forbidden', 'RequestEntityTooLarge' })
    s.replace(', reason: }', '}')
  end)

  s.step('a typo hides no warning in the rest of its expression', function()
    local mistakes = 'object.spec.replcas > 0 && size(object.spec.template.spec.volumes) > 0 && '
    s.replace('variables.count >= 2', mistakes .. 'variables.count >= 2')
    s.until_equal(function()
      return vim.fn.sort(s.underlined(0)())
    end, { 'unguarded-field: volumes', 'unknown-field: replcas' })
    s.replace(mistakes, '')
  end)

  s.step('a rename reaches the policy that shares its variables through an alias', function()
    s.go('count >= 2')
    vim.lsp.buf.rename('replicas')
    s.see(s.lines, 'variables.replicas <= 9')
    assert(not table.concat(s.lines()):find('count'))
    vim.cmd('silent write')
  end)

  s.step('a rename is refused where an action writes a use, and references shows it', function()
    s.open('templates/built.yaml')
    s.equal(
      ask('textDocument/prepareRename', 'name: cou').err.message,
      "line 9 may use `count`, inside a template's action: rename it by hand"
    )
    s.equal(vim.tbl_map(function(location)
      return location.range.start.line + 1
    end, ask('textDocument/references', 'name: cou').result), { 9 })
  end)
end
