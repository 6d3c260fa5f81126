-- The steps about an ordinary manifest. scenario.lua runs them, with its helpers.

return function(s)
  local template = s.plugin .. '/../../lsp/testdata/manifests'
  for name in vim.fs.dir(template) do
    assert(vim.uv.fs_copyfile(template .. '/' .. name, s.folder .. '/' .. name))
  end
  local kiln = s.open('studio.yaml')

  s.step("a custom resource's lens gives its verdict, and leads to the rule", function()
    s.see(s.lenses, '✓ admitted by its CRD')
    s.replace('cone: 6', 'cone: 99')
    s.click('apiVersion', '✗ refused: spec.cone: Invalid value: 99: too hot')
    s.see(function()
      return { vim.api.nvim_get_current_line() }
    end, 'self <= 12')
    s.until_equal(s.underlined(kiln), {})
  end)

  s.step('once the settings name it, the field is underlined', function()
    vim.fn.writefile({ 'manifests: [{paths: [studio.yaml]}]' }, s.folder .. '/.preadmit.yaml')
    s.open('studio.yaml')
    s.until_equal(s.underlined(kiln), { 'manifest-refused: 99' })
    s.replace('cone: 99', 'cone: 6')
    s.until_equal(s.underlined(kiln), {})
    vim.cmd('silent write')
  end)
end
