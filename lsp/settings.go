package lsp

import (
	"context"
	"encoding/json"
	"fmt"

	"go.lsp.dev/protocol"

	"github.com/preadmit/preadmit/analysis"
)

const settingsSection = "preadmit"

// settings are the client's. What the editor shares with the command line is in .preadmit.yaml.
type settings struct {
	KubernetesVersion string `json:"kubernetesVersion"`
	TestOnSave        bool   `json:"testOnSave"`
	AllowPrograms     bool   `json:"allowPrograms"`
	InlayHints        struct {
		Cost  bool `json:"cost"`
		Types bool `json:"types"`
	} `json:"inlayHints"`
}

func defaultSettings() settings {
	defaults := settings{TestOnSave: true}
	defaults.InlayHints.Cost, defaults.InlayHints.Types = true, true
	return defaults
}

// section returns our part of a client's settings, and whether it was named as
// ours: some clients send the section under its name, and some its content.
// It is nil where the client sent no object.
func section(raw []byte) (content []byte, named bool) {
	var sections map[string]json.RawMessage
	if json.Unmarshal(raw, &sections) != nil || len(sections) == 0 {
		return nil, false
	}
	if content, ok := sections[settingsSection]; ok {
		return content, true
	}
	return raw, false
}

// configure replaces the settings. Bad ones are shown to the user and change nothing.
func (s *server) configure(content []byte) {
	if content == nil {
		return
	}
	next := defaultSettings()
	err := json.Unmarshal(content, &next)
	if err == nil && next.KubernetesVersion != "" {
		err = analysis.CheckKubernetesVersion(next.KubernetesVersion)
	}
	if err != nil {
		s.show(protocol.MessageTypeError, "preadmit: the settings were not applied: %v", err)
	} else if next != s.current().settings {
		s.changeOptions(func(st *state) { st.settings = next })
	}
}

func (s *server) didChangeConfiguration(params *protocol.DidChangeConfigurationParams) error {
	if content, named := section(params.Settings); named || !s.client.configuration {
		s.configure(content)
	} else {
		s.settingsJob.restart(0)
	}
	return nil
}

func (s *server) pullSettings(ctx context.Context) error {
	var answers []protocol.LSPAny
	params := &protocol.ConfigurationParams{Items: []protocol.ConfigurationItem{{Section: new(settingsSection)}}}
	if err := s.ask(ctx, protocol.MethodWorkspaceConfiguration, params, &answers); err != nil {
		return fmt.Errorf("asking for the settings: %w", err)
	}
	if len(answers) == 1 {
		content, _ := section(answers[0])
		s.configure(content)
	}
	return nil
}
