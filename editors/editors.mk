# The editor clients. The including Makefile provides bin/preadmit and TOOLS.

VSCODE := editors/vscode
VSCODE_SOURCES := $(wildcard $(VSCODE)/src/*.ts) $(VSCODE)/package.json
VSCODE_ASSETS := $(VSCODE)/snippets.json $(VSCODE)/markers.tmLanguage.json
VSIX_PLATFORMS ?= linux_amd64 linux_arm64 darwin_amd64 darwin_arm64 windows_amd64 windows_arm64

.PHONY: lint-editors test-editors test-nvim test-vscode vsix

# $(call package-vsix,SERVER,OUTPUT,FLAGS) packs the extension with one server, in a folder of its own.
define package-vsix
	rm -rf $(2).d && mkdir -p $(2).d/dist
	cp LICENSE $(addprefix $(VSCODE)/,README.md package.json) $(VSCODE_ASSETS) $(2).d/
	cp $(1) $(VSCODE)/dist/extension.js $(2).d/dist/
	cd $(2).d && "$(CURDIR)/$(VSCODE)/node_modules/.bin/vsce" package --no-dependencies --allow-missing-repository $(3) -o ../$(notdir $(2))
	rm -rf $(2).d
endef

$(VSCODE)/node_modules/.package-lock.json: $(VSCODE)/package-lock.json
	cd $(VSCODE) && npm ci --no-audit --no-fund

$(VSCODE)/dist/extension.js: $(VSCODE_SOURCES) $(VSCODE)/node_modules/.package-lock.json
	cd $(VSCODE) && npm run --silent build

lint-editors: $(VSCODE)/node_modules/.package-lock.json ## Check the VS Code extension with tsc and ESLint
	cd $(VSCODE) && npm run --silent lint

test-editors: test-nvim test-vscode ## Drive real Neovim and VS Code

test-nvim: bin/preadmit
	PATH="$(CURDIR)/bin:$(abspath $(TOOLS))/bin:$$PATH" nvim --clean --headless -l editors/nvim/test/scenario.lua

# code-server runs on the first node on PATH, which must be the one installed beside it.
test-vscode: bin/preadmit.vsix
	cd $(VSCODE) && PATH="$(abspath $(TOOLS))/bin:$$PATH" VSIX="$(CURDIR)/$<" npm test --silent

# The extension for this machine.
bin/preadmit.vsix: bin/preadmit $(VSCODE)/dist/extension.js $(VSCODE_ASSETS)
	$(call package-vsix,$<,$@)

vsix: $(VSIX_PLATFORMS:%=dist/preadmit_%.vsix) ## Build a VSIX for each platform into dist/

vsix-target = $(subst _,-,$(subst amd64,x64,$(subst windows,win32,$(1))))

dist/preadmit_windows_%.vsix: dist/bin/windows_%/preadmit.exe $(VSCODE)/dist/extension.js $(VSCODE_ASSETS)
	$(call package-vsix,$<,$@,--target $(call vsix-target,windows_$*))

dist/preadmit_%.vsix: dist/bin/%/preadmit $(VSCODE)/dist/extension.js $(VSCODE_ASSETS)
	$(call package-vsix,$<,$@,--target $(call vsix-target,$*))
