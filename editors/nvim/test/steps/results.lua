-- The steps about the results of tests. scenario.lua runs them, with its helpers.

return function(s)
  local template = s.plugin .. '/../../lsp/testdata/results'
  for name in vim.fs.dir(template) do
    assert(vim.uv.fs_copyfile(template .. '/' .. name, s.folder .. '/' .. name))
  end
  local policy = s.open('quota.yaml')

  ---@return string[]
  local function said()
    return s.messages
  end

  ---@return string[]
  local function failures()
    return vim.tbl_map(function(d)
      return d.message
    end, vim.diagnostic.get(policy, { severity = vim.diagnostic.severity.ERROR }))
  end

  s.step('the coverage lens goes from gap to gap', function()
    for i, line in ipairs({ 11, 13 }) do
      s.click('name: quota', 'coverage 66.67%')
      s.see(said, ('the rule on line %d was never false (%d of 2)'):format(line, i))
      s.until_equal(function()
        return vim.fn.line('.')
      end, line)
    end
  end)

  s.step('values are shown whole, with what was compared', function()
    s.open('quota.test.yaml')
    s.click('name: over the quota', 'Show values')
    s.until_equal(vim.api.nvim_get_current_buf, policy)
    s.see(function()
      return vim.tbl_map(function(item)
        return item.inlay_hint.label
      end, vim.lsp.inlay_hint.get({ bufnr = 0 }))
    end, '{name: "checkout", ... 5 more}])\n(= 2)\n→ true\n(171)\n(= 513)\n→ false')
    vim.cmd('Preadmit hide-values')
  end)

  s.step('the weakened rule is blamed, through several saves, and none once it is deleted', function()
    s.replace('<= 500', '<= 5000')
    vim.cmd('silent write')
    s.until_equal(s.underlined(policy), { 'test-failed: object.spec.replicas * 3 <= 5000' })
    s.replace('<= 5000', '< 600')
    vim.cmd('silent move -2 | silent write')
    s.see(failures, '(171) * 3 (= 513) < 600 is true')
    s.until_equal(s.underlined(policy), { 'test-failed: object.spec.replicas * 3 < 600' })
    vim.cmd('silent delete | silent write')
    s.see(failures, 'is gone')
    s.until_equal(s.underlined(policy), { 'test-failed: quota' })
  end)

  s.step('the actual result is accepted after an unsaved edit, with no defaults and no stray comment', function()
    local tests = s.open('proxy.test.yaml')
    s.see(s.underlined(tests), 'test-failed')
    s.replace('cases:', 'cases: # not saved')
    s.go('a pod gets')
    s.choose('Expect the actual result')
    vim.lsp.buf.code_action()
    s.until_equal(function()
      return vim.list_slice(s.lines(), 11)
    end, {
      '        spec:',
      '          containers:',
      '            - name: app # as it was sent',
      '              image: app:1',
      '            - {name: proxy, image: "envoy:1"}',
    })
    vim.cmd('silent write')
    s.see(s.lenses, '✓ 1 passed')
  end)
end
